// The spots in a band-passed image: its extremes of either sign, and how well each stands out.
#pragma once

#include <optional>
#include <vector>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

// One size of spot. Its pixels are `step` of the frame's apart.
struct Scale {
  ImageView<const Half> response;  // NaN where there is no data.
  ImageView<const float> noise;
  std::optional<ImageView<const float>> background;  // Through the same filter.
  Index step;
};

struct Peak {
  float x, y;       // In the frame's pixels.
  float amplitude;  // Signed.
  float score;      // In units of the noise, less what the background or a ridge through it explains.
  float displaced;  // The share that the background explains.
  Index step;
};

// Those whose score passes the threshold, row by row.
std::vector<Peak> find_peaks(const Scale& scale, float threshold);

// The factor on `noise` in this image: above 1 if it is noisy throughout, as a key frame or a blurred one is.
float noise_scale(ImageView<const Half> response, ImageView<const float> noise);

}  // namespace sparsight
