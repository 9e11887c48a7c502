// Brings a caller's array into the library's layout and into a range where its squares neither overflow nor vanish.
#pragma once

#include <optional>

#include "sparsight/parallel/thread_pool.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight {

template <class Real>
struct Loaded {
  Tensor<Real> tensor;
  int exponent;  // The caller's values are those of the tensor times 2^exponent, exactly.
};

template <class Real>
struct Loading {
  using Mask = std::optional<TensorView<bool>>;

  // Copies `source` into a tall tensor. Entries that are `missing` become `filler`.
  static Tensor<Real> copy(TensorView<Real> source, Mask missing, Real filler, ThreadPool& pool);

  // Copies and scales `source`, whose entries must be finite unless missing. Missing ones become zero.
  static Loaded<Real> load(TensorView<Real> source, Mask missing, ThreadPool& pool);

  static void multiply_by_power_of_two(Tensor<Real>& tensor, int exponent, ThreadPool& pool);
};

}  // namespace sparsight
