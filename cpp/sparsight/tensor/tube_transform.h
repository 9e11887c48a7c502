// The unnormalised discrete Fourier transform along the tubes of a real tensor, in place.
//
// Of the r Fourier slices only r/2 + 1 are distinct, and they fit the tensor itself: slice 0 is real, slices 2k-1 and
// 2k are the real and imaginary parts of frequency k, and for even r the last slice is real. Each Fourier slice is
// thus a planar matrix. tube_transform_fftw.cpp and tube_transform_dense.cpp implement this; a build takes one.
#pragma once

#include <memory>

#include "sparsight/tensor/runs.h"

namespace sparsight {

template <class Real>
class TubeTransform {
 public:
  // For tensors of the shape of `like`, and a pool of `workers` threads.
  TubeTransform(const Tensor<Real>& like, int workers);
  ~TubeTransform();

  void forward(Tensor<Real>& tensor, const Run& run);
  void inverse(Tensor<Real>& tensor, const Run& run);

  void forward(Tensor<Real>& tensor, ThreadPool& pool) {
    Runs(tensor).for_each(pool, [&](const Run& run) { forward(tensor, run); });
  }
  void inverse(Tensor<Real>& tensor, ThreadPool& pool) {
    Runs(tensor).for_each(pool, [&](const Run& run) { inverse(tensor, run); });
  }

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

template <class Real>
struct FourierSlice {
  MatrixMap<Real> planar;
  bool is_complex;
};

inline Index fourier_slice_count(Index slices) { return slices / 2 + 1; }

// Padding rows included.
template <class Real>
FourierSlice<Real> fourier_slice(Tensor<Real>& spectrum, Index frequency) {
  const bool is_complex = frequency > 0 && 2 * frequency < spectrum.slices();
  const Index rows = spectrum.padded_rows(), cols = spectrum.cols() * (is_complex ? 2 : 1);
  return {{spectrum.slice(std::max<Index>(2 * frequency - 1, 0)), rows, cols, {rows}}, is_complex};
}

}  // namespace sparsight
