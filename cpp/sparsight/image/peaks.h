// The spots in band-passed images: their extremes of either sign, and how well each stands out.
#pragma once

#include <optional>
#include <vector>

#include "sparsight/image/image.h"
#include "sparsight/track/candidate.h"

namespace sparsight {

struct PeakSearch {
  PlanesView<const float> responses;  // NaN where there is no data.
  ImageView<const float> noise;
  std::optional<PlanesView<const float>> contexts;  // Where the surroundings are judged, if not in the responses.
  std::optional<ImageView<const float>> added;      // To each response, first.
  float threshold;                                  // On the score.
};

// Image by image, and row by row. `frame` is the position in the stack, and `area` the pixels above half the strength.
std::vector<Candidate> find_peaks(const PeakSearch& search);

// The factor on `noise` in this image: above 1 if it is noisy throughout, as a key frame or a blurred one is.
float noise_scale(ImageView<const float> response, ImageView<const float> noise);

}  // namespace sparsight
