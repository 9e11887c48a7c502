// The sums of a weighted least-squares fit at every pixel, over samples that come one at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct Observation {
  PlanesView<const float> frame, background, noise;
  ImageView<const std::uint8_t> weights;  // In hundredths. 0 counts for a trace, to settle what nothing else shows.
  std::vector<float> regressors;
  float limit;         // In units of the noise: how far from the background the frame is believed.
  float gain, offset;  // Of its light, which is taken out.
};

// With V regressors and P planes, the sums are: the V (V + 1) / 2 of the normal matrix's upper triangle, V P moments,
// P squares of the values, and P squares of their departures from the background.
void add_observation(const Observation& observation, PlanesView<float> sums);

// Moves running means of the frame and of its squared error by `step`, where `limits` is not 0. That is the most that
// an error counts for, in halves of the noise.
void learn_frame(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                 ImageView<const std::uint8_t> limits, float step, PlanesView<float> mean, PlanesView<float> variance);

}  // namespace sparsight
