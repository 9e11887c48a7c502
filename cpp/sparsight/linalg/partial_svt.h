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
  // Keeps the `protected_rank` largest singular values and lowers the others by `threshold`, in place.
  void apply(MatrixMap<Real> matrix, bool is_complex, double threshold, Index protected_rank, ThreadPool& pool);

  double largest_singular_value(MatrixMap<Real> matrix, bool is_complex, ThreadPool& pool);

 private:
  SingularSearch<Real> search_;
};

}  // namespace sparsight
