#include "sparsight/image/peaks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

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

struct Extremes {
  float low, high;  // Each is zero if the image has no value of its sign there.

  float magnitude() const { return std::max(-low, high); }
};

template <int Reach>
Extremes extremes_near(Image image, Index y, Index x) {
  // Column by column, and over a whole number of vector registers where the row has room.
  constexpr int kColumns = round_up(2 * Reach + 1, 16);
  const Index left = std::max<Index>(x - Reach, 0), columns = std::min(x + Reach + 1, image.width) - left;
  float lows[kColumns] = {}, highs[kColumns] = {};
  const auto scan = [&](auto count) {
    for (Index row = std::max<Index>(y - Reach, 0); row < std::min(y + Reach + 1, image.height); ++row) {
      const float* values = image.row(row) + left;
      for (Index i = 0; i < count; ++i) {
        lows[i] = values[i] < lows[i] ? values[i] : lows[i];
        highs[i] = values[i] > highs[i] ? values[i] : highs[i];
      }
    }
  };
  left + kColumns <= image.width ? scan(std::integral_constant<Index, kColumns>()) : scan(columns);
  Extremes result{0, 0};
  for (Index i = 0; i < columns; ++i) result = {std::min(result.low, lows[i]), std::max(result.high, highs[i])};
  return result;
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
  float first = -INFINITY, second = first, third = first;
  for (const auto& o : offsets) {
    const float level = std::max(sign * at(image, y + o[0], x + o[1]), sign * at(image, y + o[2], x + o[3]));
    third = std::max(third, std::min(second, level));
    second = std::max(second, std::min(first, level));
    first = std::max(first, level);
  }
  return third;
}

// The vertex of the parabola through three values.
float vertex(float before, float centre, float after) {
  const float curvature = 2 * centre - before - after;
  return curvature == 0 ? 0 : std::clamp((after - before) / (2 * curvature), -0.5f, 0.5f);
}

std::optional<Candidate> peak_at(Image response, Image context, Index y, Index x, float sigma, float threshold) {
  const float value = response.row(y)[x], height = std::abs(value);
  bool is_exceeded = false;
  for_each_near(response, y, x, 1, [&](float near) { is_exceeded |= std::abs(near) > height; });
  // Of equal neighbours, the first.
  if (is_exceeded || value == at(response, y, x - 1) || value == at(response, y - 1, x)) return {};
  const float foot = foot_level(response, y, x, std::copysign(1.f, value));
  const float score = (height - std::max(foot - sigma, 0.f)) / sigma;
  if (score <= threshold || height <= kLobeShare * extremes_near<kLobeReach>(context, y, x).magnitude()) return {};
  const auto [low, high] = extremes_near<kSurroundings>(context, y, x);
  const float rival = std::max({height, value > 0 ? -low : high, kEchoShare * (value > 0 ? high : -low)});
  int area = 0;
  for_each_near(response, y, x, 3, [&](float near) { area += near * std::copysign(2.f, value) > height; });
  Candidate peak{};
  peak.x = float(x) + vertex(at(response, y, x - 1), value, at(response, y, x + 1));
  peak.y = float(y) + vertex(at(response, y - 1, x), value, at(response, y + 1, x));
  peak.score = score;
  peak.strength = value;
  peak.isolation = height / rival;
  peak.ridge = foot / height;
  peak.area = area;
  return peak;
}

std::vector<Candidate> peaks_in(Image response, Image noise, Image context, float threshold) {
  const float scale = noise_scale(response, noise);
  std::vector<Candidate> peaks;
  std::vector<char> is_high(response.width);
  for (Index y = 0; y < response.height; ++y) {
    std::transform(response.row(y), response.row(y + 1), noise.row(y), is_high.begin(),
                   [=](float value, float sigma) { return std::abs(value) > threshold * (sigma * scale); });
    const std::string_view row(is_high.data(), is_high.size());
    for (auto x = row.find(char(1)); x != row.npos; x = row.find(char(1), x + 1)) {
      if (const auto peak = peak_at(response, context, y, x, noise.row(y)[x] * scale, threshold))
        peaks.push_back(*peak);
    }
  }
  return peaks;
}

}  // namespace

float noise_scale(Image response, Image noise) {
  require(noise.height == response.height && noise.width == response.width, "the images must have one size");
  constexpr Index kStep = 5;
  double sum = 0, count = 0;
  for (Index y = 0; y < response.height; y += kStep) {
    for (Index x = 0; x < response.width; x += kStep) {
      const float size = std::abs(response.row(y)[x] / noise.row(y)[x]);
      if (size >= 0) sum += std::min(size, 4.f), ++count;
    }
  }
  return static_cast<float>(count ? std::max(1.25 * sum / count, 1.0) : 1);
}

std::vector<Candidate> find_peaks(const PeakSearch& search) {
  const Index count = search.responses.count, size = search.responses.size();
  require(!search.contexts || (search.contexts->count == count && search.contexts->size() == size),
          "the stacks must have one shape");
  require(!search.added || search.added->size() == size, "the images must have one size");
  std::vector<Candidate> peaks;
  std::vector<float> sum(search.added ? size : 0);
  for (Index t = 0; t < count; ++t) {
    Image response{search.responses.plane(t), search.responses.height, search.responses.width}, context = response;
    if (search.added) {
      std::transform(response.data, response.data + size, search.added->data, sum.begin(), std::plus<>());
      response.data = sum.data();
    }
    context.data = search.contexts ? search.contexts->plane(t) : response.data;
    for (const Candidate& peak : peaks_in(response, search.noise, context, search.threshold)) {
      peaks.emplace_back(peak).frame = t;
    }
  }
  return peaks;
}

}  // namespace sparsight
