#include "sparsight/background/planes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace sparsight {

template <class Value>
void to_planes(const Value* __restrict pixels, Index channels, float gain, float offset, PlanesView<float> planes) {
  const Index size = planes.size();
  float* __restrict luma = planes.plane(0);
  // Rounded to a fine grid, so that the same levels come out the same from any type.
  const auto level = [=](Index at) { return std::nearbyint((float(pixels[at]) - offset) * gain * 256) / 256; };
  if (channels == 1) {
    for (Index i = 0; i < size; ++i) luma[i] = level(i);
    std::fill(planes.plane(1), planes.plane(planes.count), 0.f);
    return;
  }
  const bool with_chroma = planes.count == 3;
  float* __restrict red_chroma = planes.plane(with_chroma), * __restrict blue_chroma = planes.plane(2 * with_chroma);
  for (Index i = 0; i < size; ++i) {
    // As differences from green, so that equal channels cancel exactly. The weights are those of BT.601.
    const float green = level(3 * i + 1), red = level(3 * i) - green, blue = level(3 * i + 2) - green;
    const float excess = 0.299f * red + 0.114f * blue;
    luma[i] = green + excess;
    if (!with_chroma) continue;
    red_chroma[i] = 0.713f * (red - excess);
    blue_chroma[i] = 0.564f * (blue - excess);
  }
}

template void to_planes(const std::uint8_t*, Index, float, float, PlanesView<float>);
template void to_planes(const std::uint16_t*, Index, float, float, PlanesView<float>);
template void to_planes(const float*, Index, float, float, PlanesView<float>);

}  // namespace sparsight
