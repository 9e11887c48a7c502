// The tensor operations of the LSTT paper, each on its own. All refuse values that are not finite.
#pragma once

#include "sparsight/parallel/thread_pool.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight {

// x = u * s * v' under the t-product, with min(n, L) lateral slices in u and v.
template <class Real>
struct TSvd {
  Tensor<Real> u;
  Tensor<Real> s;  // The diagonal tubes alone: min(n, L) x 1 x r.
  Tensor<Real> v;
};

template <class Real>
struct TensorAlgebra {
  // To or from the packed spectrum that tube_transform.h describes.
  static Tensor<Real> transform_tubes(TensorView<Real> x, bool inverse, ThreadPool& pool);

  // Eq. 13 on each Fourier slice.
  static Tensor<Real> psvt(TensorView<Real> x, double threshold, Index protected_rank, ThreadPool& pool);

  static TSvd<Real> t_svd(TensorView<Real> x, ThreadPool& pool);

  // Eq. 6: over all r Fourier slices, the sum of the singular values after the first `protected_rank`.
  static double partial_nuclear_norm(TensorView<Real> x, Index protected_rank, ThreadPool& pool);
};

}  // namespace sparsight
