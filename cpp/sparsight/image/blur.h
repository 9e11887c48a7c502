// Separable, symmetric blurs, a row at a time so that whatever follows finds that row in the cache.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

// From the middle outwards.
template <int Radius>
using Taps = std::array<float, Radius + 1>;

template <int Radius>
Taps<Radius> box_taps() {
  Taps<Radius> taps;
  taps.fill(1.f / (2 * Radius + 1));
  return taps;
}

template <int Radius>
Taps<Radius> gaussian_taps(float sigma) {
  Taps<Radius> taps;
  float sum = -1;
  for (int k = 0; k <= Radius; ++k) sum += 2 * (taps[k] = std::exp(-float(k * k) / (2 * sigma * sigma)));
  for (float& tap : taps) tap /= sum;
  return taps;
}

inline Index mirrored(Index at, Index size) {
  while (size > 1 && (at < 0 || at >= size)) at = at < 0 ? -at : 2 * (size - 1) - at;
  return size > 1 ? at : 0;
}

// The image is mirrored about its outermost pixels.
template <int Radius>
class Blur {
 public:
  Blur(ImageView<const float> image, const Taps<Radius>& taps)
      : image_(image), taps_(taps), line_(image.width + 2 * Radius), result_(image.width) {}

  // It lasts until the next call.
  const float* row(Index y) {
    const Index width = image_.width;
    float* line = &line_[Radius];
    Lines lines;
    for (int k = -Radius; k <= Radius; ++k) lines[Radius + k] = image_.row(mirrored(y + k, image_.height));
    combine(lines, taps_, width, line);
    for (Index k = 1; k <= Radius; ++k)
      line[-k] = line[mirrored(-k, width)], line[width - 1 + k] = line[mirrored(width - 1 + k, width)];
    for (int k = -Radius; k <= Radius; ++k) lines[Radius + k] = line + k;
    combine(lines, taps_, width, result_.data());
    return result_.data();
  }

 private:
  using Lines = std::array<const float*, 2 * Radius + 1>;

  static void combine(Lines lines, Taps<Radius> taps, Index width, float* __restrict out) {
    for (Index x = 0; x < width; ++x) {
      float sum = taps[0] * lines[Radius][x];
#pragma GCC unroll 8
      for (int k = 1; k <= Radius; ++k) sum += taps[k] * (lines[Radius - k][x] + lines[Radius + k][x]);
      out[x] = sum;
    }
  }

  ImageView<const float> image_;
  Taps<Radius> taps_;
  std::vector<float> line_, result_;
};

}  // namespace sparsight
