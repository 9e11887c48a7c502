#include "sparsight/background/planes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace sparsight {
namespace {

struct Level {
  float gain, offset;

  // Rounded to a fine grid, so that the same levels come out the same from any type.
  float operator()(float value) const { return std::nearbyint((value - offset) * (gain * 256)) / 256; }
};

// channel(x, c) gives a value. The weights are those of BT.601.
template <bool WithChroma, class Channel>
void mix(const Channel& channel, Level level, Index width, float* __restrict luma, float* __restrict red_chroma,
         float* __restrict blue_chroma) {
  for (Index x = 0; x < width; ++x) {
    // As differences from green, so that equal channels cancel exactly.
    const float green = level(channel(x, 1)), red = level(channel(x, 0)) - green, blue = level(channel(x, 2)) - green;
    const float excess = 0.299f * red + 0.114f * blue;
    luma[x] = green + excess;
    if constexpr (WithChroma) red_chroma[x] = 0.713f * (red - excess), blue_chroma[x] = 0.564f * (blue - excess);
  }
}

// A word for each pixel, as vector registers are slow to part bytes in threes. The fourth byte is the next pixel's.
void as_words(const std::uint8_t* pixels, Index step, Index width, std::uint32_t* __restrict words) {
#pragma GCC unroll 8
  for (Index x = 0; x < width - 1; ++x) std::memcpy(words + x, pixels + x * step, 4);
  std::memcpy(words + width - 1, pixels + (width - 1) * step, 3);
}

}  // namespace

template <class Value>
void to_planes(TensorView<Value> pixels, float gain, float offset, PlanesView<float> planes) {
  const Index width = planes.width, step = pixels.strides[1], apart = pixels.strides[2];
  const Level level{gain, offset};
  std::vector<std::uint32_t> words(width);
  for (Index y = 0; y < planes.height && width > 0; ++y) {
    const Value* row = &pixels(y, 0, 0);
    float* __restrict luma = planes.plane(0) + y * width;
    const auto from = [&](const auto& channel) {
      planes.count == 3 ? mix<true>(channel, level, width, luma, luma + planes.stride, luma + 2 * planes.stride)
                        : mix<false>(channel, level, width, luma, nullptr, nullptr);
    };
    if (pixels.shape[2] == 1 && step == 1) {  // Apart, so that it is vectorised.
      std::transform(row, row + width, luma, level);
    } else if (pixels.shape[2] == 1) {
      for (Index x = 0; x < width; ++x) luma[x] = level(float(row[x * step]));
    } else if (sizeof(Value) == 1 && apart == 1 && step >= 3) {
      as_words(reinterpret_cast<const std::uint8_t*>(row), step, width, words.data());
      from([own = words.data()](Index x, int c) {
        return float(std::int32_t(own[x] >> 8 * c & 255));
      });  // Little-endian.
    } else {
      from([=](Index x, int c) { return float(row[x * step + c * apart]); });
    }
  }
  if (pixels.shape[2] == 1) std::fill(planes.plane(1), planes.plane(planes.count), 0.f);
}

template void to_planes(TensorView<std::uint8_t>, float, float, PlanesView<float>);
template void to_planes(TensorView<std::uint16_t>, float, float, PlanesView<float>);
template void to_planes(TensorView<float>, float, float, PlanesView<float>);

}  // namespace sparsight
