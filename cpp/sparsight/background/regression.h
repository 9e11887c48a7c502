// The sums of a weighted least-squares fit at every pixel, over samples that come one at a time.
#pragma once

#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct Observation {
  PlanesView<const float> frame, background, noise;
  ImageView<const float> weight;
  std::vector<float> regressors;
  float limit;         // In units of the noise: how far from the background the frame is believed.
  float gain, offset;  // Of its light, which is taken out.
};

// With V regressors and P planes, the sums are: the V (V + 1) / 2 of the normal matrix's upper triangle, V P moments,
// P squares of the values, and P squares of their departures from the background.
void add_observation(const Observation& observation, PlanesView<float> sums);

}  // namespace sparsight
