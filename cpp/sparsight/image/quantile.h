// A quantile over time at every pixel, with NaN as missing.
#pragma once

#include "sparsight/image/image.h"

namespace sparsight {

// Interpolates linearly between order statistics. A pixel with fewer than `least_count` values becomes NaN.
void temporal_quantile(PlanesView<const float> stack, float share, int least_count, ImageView<float> result);

}  // namespace sparsight
