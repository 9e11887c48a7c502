// Something in one frame that may be a target. Python sees the same fields, by name, as a structured array.
#pragma once

#include <cstdint>

namespace sparsight {

constexpr float kClearScore = 6;  // From here up, a peak's outline shows above the noise.

struct Candidate {
  std::int64_t frame;
  double x, y;
  double variance;  // Of its position.
  double strength;  // Signed. It should change little along a track.
  double score;     // In units of the noise, less what the background or a ridge through it explains.
  // The tracker reads none of the rest.
  double displaced;                       // The share of it that a shift or a relighting of the background explains.
  double beside_x, beside_y;              // The way to something stronger that it touches. Zero if there is none.
  bool is_clipped;                        // It touches the edge of what was seen, so its centre is in doubt.
  double core_area;                       // The pixels above half its peak.
  double area, left, top, width, height;  // Of its outline. The box is relative to x and y.
};

}  // namespace sparsight
