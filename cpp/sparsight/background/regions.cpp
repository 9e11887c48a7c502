#include "sparsight/background/regions.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "sparsight/require.h"
#include "sparsight/search.h"

namespace sparsight {
namespace {

constexpr Index kSway = 3;      // Pixels by which the background may be displaced.
constexpr double kSharp = 0.7;  // The root of the squared slopes across a clean step of 1.

struct Sums {
  double area = 0, contrast = 0, distance = 0, undisplaced = 0;  // Over its inside.
  double outline = 0;
  double own = 0, theirs = 0, shared = 0, new_edges = 0;  // Products of the two images' gradients.
};

// How far the value lies outside those of the background round a pixel.
float beyond_sway(ImageView<const float> background, Index y, Index x, float value) {
  constexpr Index kSide = 2 * kSway + 1;
  if (y >= kSway && x >= kSway && y + kSway < background.height && x + kSway < background.width) {
    using Half = Eigen::Array<float, kSway + 1, 1>;  // Two overlap to make a row.
    Half low = Half::Constant(INFINITY), high = -low;
    for (Index row = 0; row < kSide; ++row) {
      const float* middle = background.row(y - kSway + row) + x;
      const Half left(middle - kSway), right(middle);
      low = low.min(left.min(right)), high = high.max(left.max(right));
    }
    return std::max({low.minCoeff() - value, value - high.maxCoeff(), 0.f});
  }
  float low = INFINITY, high = -INFINITY;
  for (Index row = std::max<Index>(y - kSway, 0); row <= std::min(y + kSway, background.height - 1); ++row) {
    for (Index col = std::max<Index>(x - kSway, 0); col <= std::min(x + kSway, background.width - 1); ++col)
      low = std::min(low, background.row(row)[col]), high = std::max(high, background.row(row)[col]);
  }
  return std::max({low - value, value - high, 0.f});
}

}  // namespace

std::vector<float> region_strengths(PlanesView<const float> frame, PlanesView<const float> background,
                                    PlanesView<const float> noise, ImageView<const std::int32_t> labels, Index count) {
  for (const auto& other : {background, noise})
    require(other.count == frame.count && other.size() == frame.size(),
            "the frame must have the size of the background");
  require(labels.height == frame.height && labels.width == frame.width, "the labels must have the size of the frame");
  std::vector<Sums> regions(count);
  const Index width = frame.width;
  for (Index y = 1; y < frame.height - 1; ++y) {
    const auto is_marked = [row = labels.row(y)](Index x) { return row[x] > 0; };
    for_each_where(1, width - 1, is_marked, [&](Index x) {
      const Index at = y * width + x, label = labels.data[at];
      if (label >= count) return;
      const bool is_inside =
          labels.data[at - 1] && labels.data[at + 1] && labels.data[at - width] && labels.data[at + width];
      float own = 0, theirs = 0, shared = 0, contrast = 0, distance = 0, undisplaced = 0;
      for (Index plane = 0; plane < frame.count; ++plane) {
        const float *a = frame.plane(plane) + at, *b = background.plane(plane) + at;
        for (const Index step : {Index(1), width}) {
          const float ours = (a[step] - a[-step]) / 2, behind = (b[step] - b[-step]) / 2;
          own += ours * ours, theirs += behind * behind, shared += ours * behind;
        }
        if (!is_inside) continue;
        const float gap =
            beyond_sway({background.plane(plane), frame.height, width}, y, x, *a) / noise.plane(plane)[at];
        contrast += (*a - *b) * (*a - *b), undisplaced += gap * gap;
        distance += std::pow((*a - *b) / noise.plane(plane)[at], 2.f);
      }
      Sums& sums = regions[label];
      sums.own += own, sums.theirs += theirs, sums.shared += shared;
      sums.area += is_inside, sums.contrast += std::sqrt(contrast), sums.distance += std::sqrt(distance),
          sums.undisplaced += std::sqrt(undisplaced);
      // What is left of the frame's gradient when the background's, in any light, is taken off.
      const float gain = std::clamp(shared / (theirs + 1), 0.f, 3.f);
      sums.new_edges += std::max(own - 2 * gain * shared + gain * gain * theirs, 0.f), sums.outline += !is_inside;
    });
  }
  std::vector<float> strengths;
  for (const auto& [area, contrast, distance, undisplaced, outline, own, theirs, shared, new_edges] : regions) {
    const double sharpness = std::min(std::sqrt(new_edges / (outline + 1)) * area / (contrast + 1e-9) / kSharp, 1.0);
    const double new_texture = 1 - std::pow(std::max(shared, 0.0), 2) / (own * theirs + 1e-9);
    const double share = undisplaced / (distance + 1e-9) * sharpness * new_texture * new_texture;
    strengths.push_back(float(share));
    strengths.push_back(float(distance / std::max(area, 1.0)));
    strengths.push_back(float(contrast / (distance + 1e-9)));
  }
  return strengths;
}

}  // namespace sparsight
