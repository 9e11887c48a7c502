// What a thermal sensor adds to one frame: drift in gain and offset, and stripes.
#pragma once

#include <cstdint>

#include "sparsight/image/image.h"

namespace sparsight {

// Gives the image the base's gain and offset, in place. Either may hold NaN.
void match_light(ImageView<float> image, ImageView<const float> base);

// In place. Where either is NaN, the image becomes 0 and so does `seen`.
void subtract_base(ImageView<float> image, ImageView<const float> base, ImageView<std::uint8_t> seen);

// Takes each column's and row's mean from the remainder, in place. It is 0 where `seen` is. No pixel counts for more
// than `limit`.
void remove_stripes(ImageView<float> remainder, ImageView<const std::uint8_t> seen, float limit);

}  // namespace sparsight
