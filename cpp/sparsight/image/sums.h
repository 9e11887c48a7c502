// Sums over time, for targets that are too faint for one frame.
#pragma once

#include <cstdint>
#include <vector>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

constexpr Index kSumReach = 7;  // Frames on either side.

// A frame's terms for the sums: its response in steps of the noise, clipped so that one bright speck is not spread over
// its neighbours. NaN is missing.
void sum_terms(ImageView<const Half> response, ImageView<const float> noise, ImageView<std::int8_t> terms);

// Sums up to fifteen frames along every velocity up to 0.4 px a frame, and gives the best sum, scaled to unit noise.
// It is NaN where the middle frame's term is missing.
void sum_along_velocities(const std::vector<ImageView<const std::int8_t>>& terms, Index middle, ImageView<Half> result);

}  // namespace sparsight
