// Sub-pixel alignment of an image to sample points of a reference, from a start within a pixel or two.
//
// Inverse compositional Gauss-Newton (Baker and Matthews) with an unknown gain. Points that disagree, such as those on
// moving objects, lose their weight. Both images must be band-pass filtered, so that they have no offset.
#pragma once

#include <array>

#include "sparsight/image/image.h"

namespace sparsight {

// The value is the number of parameters.
enum class Motion { kTranslation = 2, kAffine = 6, kHomography = 8 };

// Row by row. It maps (x, y, 1) in the reference to the image.
using Homography = std::array<double, 9>;

struct Alignment {
  Homography transform;
  double quality;  // A correlation in which no point counts for more than one: 1 is a perfect match, 0 is none.
  double overlap;  // The share of the points that fall inside the image.
};

// The five rows of `points` hold x, y, the value, and its derivatives by x and by y.
Alignment align(ImageView<const float> points, ImageView<const float> image, Motion motion, const Homography& start,
                int max_iterations);

// How well the points match where they stand. This image is not yet filtered, and fine_detail is found only at them.
Alignment match_in_place(ImageView<const float> points, ImageView<const float> unfiltered);

}  // namespace sparsight
