#include "sparsight/image/peaks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sparsight/require.h"

namespace sparsight {
namespace {

using Image = ImageView<const float>;

constexpr int kDirections = 16;
// The band-pass and the lens ring round a strong spot. What is this near and this much weaker is its ringing.
constexpr Index kLobeReach = 5, kSurroundings = 12;
constexpr float kLobeShare = 0.35f;
constexpr float kEchoShare = 0.4f;  // Ringing of the same sign is weaker, so such a neighbour counts for less.

float at(Image image, Index y, Index x) {
  const bool inside = y >= 0 && x >= 0 && y < image.height && x < image.width;
  return inside && !std::isnan(image.row(y)[x]) ? image.row(y)[x] : 0;
}

template <class Visit>
void for_each_near(Image image, Index y, Index x, Index reach, const Visit& visit) {
  for (Index row = std::max<Index>(y - reach, 0); row < std::min(y + reach + 1, image.height); ++row) {
    for (Index col = std::max<Index>(x - reach, 0); col < std::min(x + reach + 1, image.width); ++col)
      visit(image.row(row)[col]);
  }
}

float largest_near(Image image, Index y, Index x, Index reach) {
  float largest = 0;
  for_each_near(image, y, x, reach, [&](float value) { largest = std::max(largest, std::abs(value)); });
  return largest;
}

// The third highest of the directions: a line or an edge fills at least three, and one neighbouring spot fewer.
float foot_level(Image image, Index y, Index x, float sign) {
  static const auto offsets = [] {
    std::array<std::array<long, 4>, kDirections> table{};
    for (int k = 0; k < kDirections; ++k) {
      const double dy = std::sin(6.283185307179586 * k / kDirections),
                   dx = std::cos(6.283185307179586 * k / kDirections);
      table[k] = {std::lround(3.4 * dy), std::lround(3.4 * dx), std::lround(5 * dy), std::lround(5 * dx)};
    }
    return table;
  }();
  std::array<float, kDirections> levels;
  std::transform(offsets.begin(), offsets.end(), levels.begin(), [&](const auto& o) {
    return std::max(sign * at(image, y + o[0], x + o[1]), sign * at(image, y + o[2], x + o[3]));
  });
  std::nth_element(levels.begin(), levels.end() - 3, levels.end());
  return levels[kDirections - 3];
}

// The vertex of the parabola through three values.
float vertex(float before, float centre, float after) {
  const float curvature = 2 * centre - before - after;
  return curvature == 0 ? 0 : std::clamp((after - before) / (2 * curvature), -0.5f, 0.5f);
}

}  // namespace

std::vector<Peak> find_peaks(Image response, Image noise, Image context, float noise_scale, float threshold) {
  for (const Image& other : {noise, context}) {
    require(other.height == response.height && other.width == response.width, "the images must have one size");
  }
  std::vector<Peak> peaks;
  for (Index y = 0; y < response.height; ++y) {
    for (Index x = 0; x < response.width; ++x) {
      const float value = response.row(y)[x], height = std::abs(value), sigma = noise.row(y)[x] * noise_scale;
      if (!(height > threshold * sigma) || height < largest_near(response, y, x, 1)) continue;
      // Of equal neighbours, the first.
      if (value == at(response, y, x - 1) || value == at(response, y - 1, x)) continue;
      const float foot = foot_level(response, y, x, std::copysign(1.f, value));
      const float score = (height - std::max(foot - sigma, 0.f)) / sigma;
      if (score <= threshold || height <= kLobeShare * largest_near(context, y, x, kLobeReach)) continue;
      float rival = height;
      for_each_near(context, y, x, kSurroundings, [&, sign = std::copysign(1.f, value)](float near) {
        rival = std::max({rival, -sign * near, kEchoShare * sign * near});
      });
      float area = 0;
      for_each_near(response, y, x, 3, [&](float near) { area += near / value > 0.5f; });
      peaks.push_back({float(x) + vertex(at(response, y, x - 1), value, at(response, y, x + 1)),
                       float(y) + vertex(at(response, y - 1, x), value, at(response, y + 1, x)), score, value,
                       height / rival, foot / height, area});
    }
  }
  return peaks;
}

}  // namespace sparsight
