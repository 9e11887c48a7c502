#include "sparsight/linalg/svd.h"

#include <algorithm>

namespace sparsight {

template <class Real>
Svd<Real>::Svd(MatrixMap<Real> matrix, bool is_complex, ThreadPool& pool)
    : matrix_(matrix), parts_(is_complex ? 2 : 1), count_(matrix.cols() / parts_), pool_(pool) {
  search_.find(matrix, is_complex, {0, count_, sizeof(Real) == sizeof(float) ? Real(1e-3) : Real(1e-5)}, pool);
}

template <class Real>
Vector<double> Svd<Real>::values() const {
  Vector<double> values = Vector<double>::Zero(count_);
  values.head(search_.values().size()) = search_.values();
  // Equal values may differ in their last digits.
  std::sort(values.begin(), values.end(), std::greater<>());
  return values;
}

template <class Real>
Matrix<Real> Svd<Real>::left_vectors() const {
  const Matrix<Real>& basis = search_.basis();
  Matrix<Real> images(matrix_.rows(), basis.cols());
  for (Index first = 0, step = 1024; first < images.rows(); first += step) {
    pool_.check_interrupt();
    const Index rows = std::min(step, images.rows() - first);
    Products<Real>::multiply(matrix_.middleRows(first, rows), basis, images.middleRows(first, rows));
  }
  return complete(images.reshaped(parts_ * images.rows(), basis.cols() / parts_));
}

template <class Real>
Matrix<Real> Svd<Real>::right_vectors() const {
  Matrix<Real> stacked = search_.basis()(Eigen::placeholders::all, Eigen::seqN(0, search_.values().size(), parts_));
  stacked.bottomRows(stacked.rows() - count_) *= -1;
  return complete(stacked);
}

// Makes the nearly orthogonal columns [Re; Im] orthonormal by Gram-Schmidt, adds vectors for the null space, and
// returns them all planar.
template <class Real>
Matrix<Real> Svd<Real>::complete(const Matrix<Real>& stacked) const {
  const Index length = stacked.rows() / parts_;
  // A complex vector q stands here with i q, so that real projections do the complex one.
  Matrix<Real> span(stacked.rows(), parts_ * count_), planar(length, parts_ * count_);
  Vector<Real> q, overlap, covered = Vector<Real>::Zero(length);
  const auto project_out_span = [&](Index columns) {
    overlap.noalias() = span.leftCols(columns).transpose() * q;
    q.noalias() -= span.leftCols(columns) * overlap;
    const Real norm = q.norm();
    q /= norm;
    return norm;
  };
  for (Index j = 0; j < count_; ++j) {
    pool_.check_interrupt();
    if (j < stacked.cols()) q = stacked.col(j).normalized();
    if (j >= stacked.cols() || !(project_out_span(parts_ * j) > Real(0.7))) {
      Index least_covered = 0;
      covered.minCoeff(&least_covered);
      q = Vector<Real>::Unit(stacked.rows(), least_covered);
      for (int pass = 0; pass < 2; ++pass) project_out_span(parts_ * j);
    }
    span.col(parts_ * j) = q;
    if (parts_ == 2) span.col(2 * j + 1) << -q.tail(length), q.head(length);
    for (Index p = 0; p < parts_; ++p) {
      planar.col(p * count_ + j) = q.segment(p * length, length);
      covered += q.segment(p * length, length).cwiseAbs2();
    }
  }
  return planar;
}

template class Svd<float>;
template class Svd<double>;

}  // namespace sparsight
