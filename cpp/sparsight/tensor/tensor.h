// Three-way arrays: a caller's, with any strides, and the library's own.
#pragma once

#include <array>
#include <memory>

#include "sparsight/index.h"
#include "sparsight/require.h"
#include "sparsight/tensor/memory.h"

namespace sparsight {

template <class Value>
struct TensorView {
  const Value* data = nullptr;
  std::array<Index, 3> shape{}, strides{};  // Strides count values, not bytes.

  const Value& operator()(Index row, Index col, Index slice) const {
    return data[row * strides[0] + col * strides[1] + slice * strides[2]];
  }
  TensorView transposed() const { return {data, {shape[1], shape[0], shape[2]}, {strides[1], strides[0], strides[2]}}; }
};

// Frontal slices one after another, each column by column. Columns are padded, and the padding must be kept zero:
// zero rows change no singular value, and they let every kernel run over whole vector registers.
template <class Real>
class Tensor {
 public:
  // The values start undefined. With `tall`, a wide tensor is stored transposed, as rows() and cols() then describe it.
  Tensor(std::array<Index, 3> shape, bool tall)
      : transposed_(tall && shape[0] < shape[1]),
        rows_(shape[transposed_]),
        // Always even, for the transform along tubes takes them in pairs.
        padded_rows_(round_up(rows_, rows_ < 64 ? 2 : kCacheLine / sizeof(Real))),
        cols_(shape[!transposed_]),
        slices_(shape[2]),
        values_(static_cast<Real*>(acquire_memory(sizeof(Real) * slice_size() * slices_)), release_memory) {
    require(rows_ > 0 && cols_ > 0 && slices_ > 0, "x must have at least one entry along each axis");
  }

  Tensor of_same_shape() const { return Tensor(view().shape, transposed_); }

  Index rows() const { return rows_; }
  Index padded_rows() const { return padded_rows_; }
  Index cols() const { return cols_; }
  Index slices() const { return slices_; }
  Index slice_size() const { return padded_rows_ * cols_; }
  bool is_transposed() const { return transposed_; }

  Real* slice(Index index) { return values_.get() + index * slice_size(); }
  const Real* slice(Index index) const { return values_.get() + index * slice_size(); }

  // In the caller's orientation.
  TensorView<Real> view() const {
    const TensorView<Real> stored{values_.get(), {rows_, cols_, slices_}, {1, padded_rows_, slice_size()}};
    return transposed_ ? stored.transposed() : stored;
  }

 private:
  bool transposed_;
  Index rows_, padded_rows_, cols_, slices_;
  std::unique_ptr<Real[], void (*)(void*)> values_;
};

}  // namespace sparsight
