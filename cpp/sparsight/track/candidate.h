// Something in one frame that may be a target. Python sees the same fields, by name, as a structured array.
#pragma once

#include <cstdint>

namespace sparsight {

struct Candidate {
  std::int64_t frame;
  double x, y;
  double variance;  // Of its position.
  double evidence;  // Minus the log of the density, per square pixel, of clutter that is as strong.
  double strength;  // Signed. It should change little along a track.
  // The linker reads none of the rest.
  double score;      // In units of the noise, less whatever a ridge through the spot explains.
  double isolation;  // The strength over the largest in the surroundings, at most 1.
  double ridge;      // How high the image stays at the spot's foot, over the strength.
  double area, width, height;
};

}  // namespace sparsight
