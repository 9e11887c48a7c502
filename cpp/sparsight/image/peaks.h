// The spots in band-passed images: their extremes of either sign, and how well each stands out.
#pragma once

#include <optional>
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
  float image;      // Its position in the stack.
};

struct PeakSearch {
  PlanesView<const float> responses;  // NaN where there is no data.
  ImageView<const float> noise;
  std::optional<PlanesView<const float>> contexts;  // Where the surroundings are judged, if not in the responses.
  std::optional<ImageView<const float>> added;      // To each response, first.
  float threshold;                                  // On the score.
};

// Image by image, and row by row.
std::vector<Peak> find_peaks(const PeakSearch& search);

// The factor on `noise` in this image: above 1 if it is noisy throughout, as a key frame or a blurred one is.
float noise_scale(ImageView<const float> response, ImageView<const float> noise);

}  // namespace sparsight
