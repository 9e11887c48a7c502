// Partial singular value thresholding of one tall matrix, real or planar complex (LSTT Eq. 13).
//
// The result is M V g V', where V holds the surviving right singular vectors and g their gains. No left vector is
// formed.
#pragma once

#include "sparsight/linalg/singular_search.h"

namespace sparsight {

template <class Real>
class PartialSvt {
 public:
  // Results are right to 1e-5 (float) or 1e-11 (double) of the largest singular value. A larger `allowed_error`, in the
  // same terms, can save a pass over the matrix.
  explicit PartialSvt(double allowed_error);

  // Keeps the `protected_rank` largest singular values and lowers the others by `threshold`, in place.
  void apply(MatrixMap<Real> matrix, bool is_complex, double threshold, Index protected_rank, ThreadPool& pool);

  double largest_singular_value(MatrixMap<Real> matrix, bool is_complex, ThreadPool& pool);

 private:
  Real reliable_fraction_;
  SingularSearch<Real> search_;
};

}  // namespace sparsight
