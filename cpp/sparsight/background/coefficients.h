// A frame's place in the span of the background's basis, with its foreground treated as missing.
//
// Iteratively reweighted least squares on sample pixels. The weights are scaled by the lower quartile of the errors,
// so the fit holds when most of the frame is covered.
#pragma once

#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct Coefficients {
  std::vector<float> values;
  float error;  // The lower quartile of the pixels' squared errors.
};

// `design` has one plane for each basis vector, and `target` is like one plane: a row for each channel and a column
// for each sample pixel. Both are in units of the noise.
Coefficients fit_coefficients(PlanesView<const float> design, ImageView<const float> target);

}  // namespace sparsight
