// The Dirichlet-process mixture of Haines and Xiang (2014): each pixel's model, and the mask from its chances.
#pragma once

#include <array>
#include <cstdint>

#include "sparsight/image/image.h"

namespace sparsight {

constexpr Index kSlots = 8;

struct MixtureStep {
  float concentration, gain, least_weight;
  float light;  // The factor on each mean's first channel.
  std::array<float, 3> prior_mean, prior_variance;
};

// `state` has, for each slot, a plane of counts, then the channels' means, and then their scatters. `draws` lie in
// [0, 1). It gives each pixel's chance of being background, and the mean of its heaviest slot.
void update_mixture(PlanesView<const float> x, const float* draws, const MixtureStep& step, float* state,
                    float* chances, float* heaviest);

// By min-sum belief propagation over a pyramid, in which like neighbours hold together.
void propagate_beliefs(PlanesView<const float> x, const float* chances, std::uint8_t* foreground);

}  // namespace sparsight
