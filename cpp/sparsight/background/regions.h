// How much of a changed region only an object explains: not the background displaced, relit, or softly veiled.
#pragma once

#include <cstdint>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

// For each of `count` labels: that share, the mean distance from the background in units of the noise, and that noise.
// Label 0 is no region. Each region must have been
// grown by a pixel, so that it holds its own edges.
std::vector<float> region_strengths(PlanesView<const float> frame, PlanesView<const float> background,
                                    PlanesView<const float> noise, ImageView<const std::int32_t> labels, Index count);

}  // namespace sparsight
