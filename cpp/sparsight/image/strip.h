// A few rows of an image with a margin round them, so that a chain of filters runs in the cache and without edge cases.
#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "sparsight/image/image.h"

namespace sparsight {

// The rows lie end to end in one flat array. A filter is then a sum of shifted copies of it, and spoils only margins.
class Strip {
 public:
  using Values = Eigen::ArrayXf;

  Strip(Index width, Index rows, Index margin)
      : width_(width), rows_(rows), margin_(margin), stride_(width + 2 * margin), across_(size()) {}

  Index size() const { return stride_ * (rows_ + 2 * margin_); }

  // From -margin to rows + margin - 1.
  float* row(Values& values, Index y) const { return &values[(y + margin_) * stride_ + margin_]; }

  void repeat_edges(Values& values, Index y) const {
    float* inside = row(values, y);
    std::fill_n(inside - margin_, margin_, inside[0]);
    std::fill_n(inside + width_, margin_, inside[width_ - 1]);
  }

  // Both in place, over a square of 2 Radius + 1.
  template <int Radius>
  void mean(Values& values) {
    filter<Radius>(values, [](float a, float b) { return a + b; }, 1.f / (2 * Radius + 1));
  }
  template <int Radius>
  void largest(Values& values) {
    filter<Radius>(values, [](float a, float b) { return std::max(a, b); }, 1);
  }

 private:
  template <int Radius, class Combine>
  void filter(Values& values, Combine combine, float scale) {
    const auto pass = [&](const float* __restrict in, float* __restrict out, Index step, Index end) {
      for (Index i = Radius * step; i < end - Radius * step; ++i) {
        float result = in[i - Radius * step];
        for (int offset = 1 - Radius; offset <= Radius; ++offset) result = combine(result, in[i + offset * step]);
        out[i] = result * scale;
      }
    };
    across_.head(Radius) = across_.tail(Radius) = 0;
    pass(values.data(), across_.data(), 1, size());
    pass(across_.data(), values.data(), stride_, size());
  }

  const Index width_, rows_, margin_, stride_;
  Values across_;
};

}  // namespace sparsight
