// A sharp warp for transforms near a shift, with NaN where the source has nothing.
//
// The kernel is the six-tap cubic spline that approximates Lanczos-3. Neighbouring pixels nearly always lie the same
// whole number of pixels from their sources, so a vector of them is filtered with plain loads.
#pragma once

#include "sparsight/image/align.h"

namespace sparsight {

// result(p) = source(to_source(p)), or NaN if that is less than `margin` inside the source's outermost pixel centres.
void resample(ImageView<const float> source, const Homography& to_source, float margin, ImageView<float> result);

}  // namespace sparsight
