// The whole thin singular value decomposition of one tall matrix, real or planar complex. The solver never needs it.
//
// It rests on the solver's search rather than on Eigen's BDCSVD, which cannot be interrupted and takes as long to
// compile as all the rest.
#pragma once

#include "sparsight/linalg/singular_search.h"

namespace sparsight {

template <class Real>
class Svd {
 public:
  // The matrix must outlive this.
  Svd(MatrixMap<Real> matrix, bool is_complex, ThreadPool& pool);

  Vector<double> values() const;

  // Planar if the matrix is.
  Matrix<Real> left_vectors() const;
  Matrix<Real> right_vectors() const;

 private:
  Matrix<Real> complete(const Matrix<Real>& stacked) const;

  MatrixMap<Real> matrix_;
  Index parts_, count_;
  ThreadPool& pool_;
  SingularSearch<Real> search_;
};

}  // namespace sparsight
