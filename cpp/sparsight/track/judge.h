// Whether a track is a target: its log likelihood ratio against clutter, summed over the new places that it reaches.
//
// Clutter lasts where it is: a twig sways, a lamp flickers, a flaw stays on the sensor. So a sighting is a fresh look,
// and fresh evidence, only as far as the track has gone somewhere new, both on the ground and on the sensor.
#pragma once

#include <vector>

#include "sparsight/track/tracker.h"

namespace sparsight {

// What explains a strong track better than a target does.
enum class Reason { kNone, kPartOfSomethingStronger, kBackgroundDisplaced, kDoesNotMove, kFixedToSensor, kLikeClutter };

struct TargetJudge {
  double sensitivity;    // The factor on every score.
  double width, height;  // Of a frame.

  // The confidence does not depend on the sensitivity, and is 0.5 at the limit of a sensitivity of 1.
  Verdict operator()(const std::vector<PastPoint>& past) const;
};

}  // namespace sparsight
