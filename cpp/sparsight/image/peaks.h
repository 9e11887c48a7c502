// The spots in a band-passed image: its extremes of either sign, and how well each stands out.
#pragma once

#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct Peak {
  float x, y;
  float score;      // In units of the noise, less whatever a ridge through the spot explains.
  float amplitude;  // Signed.
  float isolation;  // The amplitude over the largest in the surroundings, at most 1.
  float ridge;      // How high the image stays at the spot's foot, over the amplitude.
  float area;       // Pixels above half the amplitude.
};

// `response` is NaN where there is no data. `context` is where the surroundings are judged; often it is the response.
std::vector<Peak> find_peaks(ImageView<const float> response, ImageView<const float> noise,
                             ImageView<const float> context, float noise_scale, float threshold);

}  // namespace sparsight
