// A background in one frame's light.
#pragma once

#include <optional>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

constexpr float kFlare = 8;  // Levels. Added to both sides of a ratio of light, so that black gives no wild one.

struct Light {
  std::vector<float> weights;  // Of the basis images.
  float offset;                // On the luma.
  // A gain by place, in cells that are spread evenly over the basis.
  std::optional<ImageView<const float>> field;
};

// `basis` holds the planes of each image in turn, luma first. The result is of the part that begins at `top`, `left`.
void light_background(PlanesView<const float> basis, const Light& light, Index top, Index left,
                      PlanesView<float> result);

}  // namespace sparsight
