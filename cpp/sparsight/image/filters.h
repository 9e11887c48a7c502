// The filters that every frame passes through. Each result has the size of the image, unless it is said otherwise.
#pragma once

#include <cstdint>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

constexpr float kSurroundSigma = 2.5f;  // Pixels.

// For registration: without noise and the sensor's finest pattern at one end, and shading and light at the other.
void fine_detail(ImageView<const float> image, ImageView<float> result);

// The same at one pixel.
float fine_detail_at(ImageView<const float> image, Index y, Index x);

// The difference of two Gaussians, for a spot and for its surround. The second is drawn from `halved`, the next level
// of the image's pyramid.
void spot_response(ImageView<const float> image, ImageView<const float> halved, ImageView<float> result);

// The same less an `offset`, and NaN where `known` is. That has `step` pixels along each side of one of the image's.
void spot_response(ImageView<const float> image, ImageView<const float> halved, ImageView<const float> offset,
                   ImageView<const Half> known, Index step, ImageView<Half> result);

// 1 within a pixel of where smoothed_size passes the limit, and elsewhere 0.
void mark_spots(ImageView<const float> image, ImageView<const float> limit, ImageView<std::uint8_t> result);

// The size of the image, once a Gaussian of one pixel has smoothed it.
void smoothed_size(ImageView<const float> image, ImageView<float> result);

// Over a square of 5 or 15.
void box_mean(ImageView<const float> image, int side, ImageView<float> result);

// Each pixel of the result, which may be of any smaller size, is the mean over its share of the image.
void shrink(ImageView<const float> image, ImageView<float> result);

}  // namespace sparsight
