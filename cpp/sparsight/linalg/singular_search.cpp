#include "sparsight/linalg/singular_search.h"

#include <limits>

namespace sparsight {

// Sets gram_ from what the basis does not yet explain, and returns that remainder's squared norm.
template <class Real>
double SingularSearch<Real>::form_remainder_gram(MatrixMap<Real>& matrix, ThreadPool& pool) {
  for (Share& share : shares_) share.gram.setZero(matrix.cols(), matrix.cols());
  for_each_row_block(matrix, pool, [&](auto rows, Share& share) {
    if (basis_.cols() == 0) return Products<Real>::add_gram(rows, share.gram);
    share.coefficients.resize(rows.rows(), basis_.cols());
    share.rows.resize(rows.rows(), rows.cols());
    Products<Real>::multiply(rows, basis_, share.coefficients);
    Products<Real>::multiply_transposed(share.coefficients, basis_, share.rows);
    share.rows -= rows;
    Products<Real>::add_gram(share.rows, share.gram);
  });
  Matrix<Real>& sum = shares_[0].gram;
  for (std::size_t share = 1; share < shares_.size(); ++share) sum += shares_[share].gram;
  const Real energy = sum.trace();
  if (energy < std::numeric_limits<Real>::min()) return 0;

  const Index n = matrix.cols() / parts_;
  const Real scale = 1 / energy;
  gram_.resize(n, parts_ * n);
  if (parts_ == 2) {
    sum.topLeftCorner(n, n) += sum.bottomRightCorner(n, n);
    gram_.rightCols(n) = (sum.bottomLeftCorner(n, n).transpose() - sum.bottomLeftCorner(n, n)) * scale;
  }
  for (Index col = 0; col < n; ++col) {
    for (Index row = col; row < n; ++row) gram_(col, row) = gram_(row, col) = sum(row, col) * scale;
  }
  return energy;
}

template <class Real>
void SingularSearch<Real>::extend_basis(const Matrix<Real>& planar_rows) {
  const Index known = basis_.cols(), n = planar_rows.cols() / parts_;
  basis_.conservativeResize(Eigen::NoChange, known + parts_ * planar_rows.rows());
  auto added = basis_.rightCols(basis_.cols() - known);
  for (Index j = 0; j < planar_rows.rows(); ++j) {
    auto first = added.col(parts_ * j);
    first = planar_rows.row(j).transpose();
    if (parts_ == 1) continue;
    added.col(2 * j + 1) << first.tail(n), first.head(n);
    first.tail(n) *= -1;
  }
  if (known == 0) return;
  // The least trace of an earlier vector would bring its far larger singular value back in.
  Matrix<Real> overlap(known, added.cols()), explained(added.rows(), added.cols());
  Products<Real>::multiply(Matrix<Real>(basis_.leftCols(known).transpose()), added, overlap);
  Products<Real>::multiply(basis_.leftCols(known), overlap, explained);
  added -= explained;
}

template <class Real>
void SingularSearch<Real>::find(MatrixMap<Real> matrix, bool is_complex, const Goal& goal, ThreadPool& pool) {
  parts_ = is_complex ? 2 : 1;
  // The shares' Gram matrices together stay well below the size of the matrix.
  shares_.resize(std::clamp<Index>(matrix.rows() / std::max(kBlockRows, 4 * matrix.cols()), 1, kMostShares));
  basis_.resize(matrix.cols(), 0);
  values_.resize(0);
  const Index n = matrix.cols() / parts_;
  double rounding_energy = 0;
  for (Index found = 0; found < n; found = values_.size()) {
    const double energy = form_remainder_gram(matrix, pool);
    if (energy <= rounding_energy) return;
    if (found == 0) rounding_energy = energy * std::pow(32 * std::numeric_limits<Real>::epsilon(), 2);
    // The threshold as an eigenvalue of gram_, whose eigenvalues are at most 1.
    const Real cut = static_cast<Real>(std::min(goal.threshold * goal.threshold / energy, 2.0));
    if (found >= goal.least_count && gram_.norm() <= cut) return;

    const Tridiagonal<Real> tridiagonal =
        is_complex ? complex_reduction_.reduce(gram_, pool) : real_reduction_.reduce(gram_, pool);
    const Real reliable = tridiagonal.bound() * goal.reliable_fraction;
    const Index wanted = std::max(tridiagonal.count_above(std::max(cut, reliable)), goal.least_count - found);
    const Index count = std::min({wanted, tridiagonal.count_above(reliable), n - found});
    if (count == 0) return;
    const Eigenpairs<Real> pairs = tridiagonal.largest(count, reliable, pool);
    values_.conservativeResize(found + count);
    values_.tail(count) = (pairs.values * energy).cwiseSqrt();
    extend_basis(is_complex ? complex_reduction_.transform_back(pairs.vectors, pool)
                            : real_reduction_.transform_back(pairs.vectors, pool));
    if (cut >= reliable && count == wanted) return;
  }
}

template class SingularSearch<float>;
template class SingularSearch<double>;

}  // namespace sparsight
