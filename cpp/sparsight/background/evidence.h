// How far each pixel of a frame lies from the background, in units of the noise.
#pragma once

#include "sparsight/image/image.h"

namespace sparsight {

struct EvidenceOptions {
  // Discount what a soft shadow explains: less light, with the same colour and texture.
  bool shadows;
  // Ignore a difference that is small beside the largest in its patch: blur, glow and colour that bleeds.
  bool outline;
};

// Its square, before anything is discounted.
void squared_distance(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                      ImageView<float> result);

// The three inputs have the same planes, luma first, on a scale of 0 to 255.
void weigh_evidence(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                    const EvidenceOptions& options, ImageView<float> evidence);

}  // namespace sparsight
