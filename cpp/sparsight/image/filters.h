// The filters that every frame passes through. Each result has the size of the image, unless it is said otherwise.
#pragma once

#include <cstdint>
#include <optional>

#include "sparsight/image/image.h"

namespace sparsight {

constexpr float kSurroundSigma = 2.5f;  // Pixels.

// For registration: without noise and the sensor's finest pattern at one end, and shading and light at the other.
void fine_detail(ImageView<const float> image, ImageView<float> result);

// The difference of two Gaussians, for a spot and for its surround, less an `offset`.
void spot_response(ImageView<const float> image, std::optional<ImageView<const float>> offset, ImageView<float> result);

// The size of the image, once a Gaussian of one pixel has smoothed it.
void smoothed_size(ImageView<const float> image, ImageView<float> result);

// Over a square of 5 or 15.
void box_mean(ImageView<const float> image, int side, ImageView<float> result);

// Each pixel of the result, which may be of any smaller size, is the mean over its share of the image.
void shrink(ImageView<const float> image, ImageView<float> result);

}  // namespace sparsight
