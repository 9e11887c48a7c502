// The objects in a frame's remainder: one candidate for each, whatever its size, with its outline.
//
// The peaks of all scales are taken in order of amplitude. Each clear one floods its outline, and takes in the later
// peaks that lie there or that are only its halo.
#pragma once

#include <cstdint>

#include "sparsight/image/peaks.h"
#include "sparsight/track/candidate.h"

namespace sparsight {

struct ObjectSearch {
  ImageView<const float> remainder;
  std::optional<ImageView<const float>> held_out;  // What of it is there in every frame.
  std::vector<Scale> scales;                       // The first is at full size.
  std::optional<Scale> sums;                       // Over time, for what is too faint for one frame.
  float threshold;                                 // On the score.
};

// `labels` must be zero. Each outline's pixels get 1 + the position of its candidate; a faint one has none.
std::vector<Candidate> find_objects(const ObjectSearch& search, ImageView<std::int32_t> labels);

}  // namespace sparsight
