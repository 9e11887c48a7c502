#include "sparsight/linalg/partial_svt.h"

#include <limits>

namespace sparsight {

template <class Real>
PartialSvt<Real>::PartialSvt(double allowed_error) {
  constexpr double kEpsilon = std::numeric_limits<Real>::epsilon(), kUsual = sizeof(Real) == 4 ? 5e-5 : 1e-10;
  const double allowed = allowed_error > 0 ? std::pow(kEpsilon / allowed_error, 2) : kUsual;
  reliable_fraction_ = static_cast<Real>(std::clamp(allowed, 100 * kEpsilon, kUsual));
}

template <class Real>
void PartialSvt<Real>::apply(MatrixMap<Real> matrix, bool is_complex, double threshold, Index protected_rank,
                             ThreadPool& pool) {
  const Index parts = is_complex ? 2 : 1, width = matrix.cols(), n = width / parts;
  if (threshold == 0 || protected_rank >= n) return;
  search_.find(matrix, is_complex, {threshold, protected_rank, reliable_fraction_}, pool);

  const Matrix<Real>& basis = search_.basis();
  const Index rank = basis.cols();
  Matrix<Real> scaled = basis;
  for (Index j = protected_rank; j < search_.values().size(); ++j) {
    scaled.middleCols(parts * j, parts) *= static_cast<Real>(std::max(1 - threshold / search_.values()[j], 0.0));
  }

  // Two thin products or one square one, whichever is less work.
  if (2 * matrix.rows() * rank <= matrix.rows() * width + n * rank) {
    search_.for_each_row_block(matrix, pool, [&](auto rows, auto& share) {
      share.coefficients.resize(rows.rows(), rank);
      Products<Real>::multiply(rows, scaled, share.coefficients);
      Products<Real>::multiply_transposed(share.coefficients, basis, rows);
    });
    return;
  }
  Matrix<Real> filter(width, width);
  Products<Real>::multiply_transposed(scaled.topRows(n), basis, filter.topRows(n));
  if (is_complex) filter.bottomRows(n) << -filter.topRightCorner(n, n), filter.topLeftCorner(n, n);
  search_.for_each_row_block(matrix, pool, [&](auto rows, auto& share) {
    share.rows = rows;
    Products<Real>::multiply(share.rows, filter, rows);
  });
}

template <class Real>
double PartialSvt<Real>::largest_singular_value(MatrixMap<Real> matrix, bool is_complex, ThreadPool& pool) {
  search_.find(matrix, is_complex, {std::numeric_limits<double>::infinity(), 1, reliable_fraction_}, pool);
  return search_.values().size() ? search_.values()[0] : 0;
}

template class PartialSvt<float>;
template class PartialSvt<double>;

}  // namespace sparsight
