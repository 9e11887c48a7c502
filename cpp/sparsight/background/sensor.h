// What a thermal sensor adds to one frame: drift in gain and offset, and stripes.
#pragma once

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

// Gives the image the base's gain and offset, in place. Either may hold NaN.
void match_light(ImageView<float> image, ImageView<const float> base);

// The image less the base, and less each column's and row's mean, in which no pixel counts for more than `limit`.
// It is NaN where either is. The image is spoilt.
void subtract_base(ImageView<float> image, ImageView<const float> base, float limit, ImageView<Half> remainder);

}  // namespace sparsight
