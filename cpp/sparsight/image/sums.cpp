#include "sparsight/image/sums.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sparsight/require.h"

namespace sparsight {
namespace {

using Sum = std::int16_t;

constexpr float kSteps = 21, kMostTerm = 6 * kSteps;  // The first are in a unit of noise.
constexpr Sum kLuck = 3 * Sum(kSteps);                // What the best of the velocities adds to a sum by chance.
constexpr std::int8_t kMissing = -128;
constexpr Index kShift = 2, kRows = 2 * kShift + 1, kThird = (2 * kSumReach + 1) / 3;

void add_terms(const std::int8_t* __restrict terms, Index width, Sum* __restrict sums) {
  for (Index x = 0; x < width; ++x) sums[x] += terms[x] == kMissing ? std::int8_t(0) : terms[x];
}

using Rows = std::array<const Sum*, kRows>;

// Of the sums along all velocities, from the rows round one in the runs before and after it.
void find_extremes(Rows before, Rows after, Index width, Sum* __restrict least, Sum* __restrict most) {
  for (Index x = 0; x < width; ++x) {
    Sum low = INT16_MAX, high = INT16_MIN;
#pragma GCC unroll 25
    for (Index way = 0; way < kRows * kRows; ++way) {
      const Index down = way / kRows, right = way % kRows - kShift;
      const Sum sum = before[kRows - 1 - down][x - right] + after[down][x + right];
      low = sum < low ? sum : low, high = sum > high ? sum : high;
    }
    least[x] = low, most[x] = high;
  }
}

}  // namespace

void sum_terms(ImageView<const float> response, ImageView<const float> noise, ImageView<std::int8_t> terms) {
  require(response.size() == noise.size(), "the images must have one size");
  std::transform(response.data, response.data + response.size(), noise.data, terms.data, [](float value, float sigma) {
    const float steps = kSteps * value / sigma, clipped = std::min(std::max(steps, -kMostTerm), kMostTerm);
    return std::int8_t(int(std::nearbyint(steps == steps ? clipped : float(kMissing))));
  });
}

void sum_along_velocities(const std::vector<ImageView<const std::int8_t>>& terms, Index middle,
                          ImageView<float> result) {
  const Index count = Index(terms.size()), width = result.width, stride = width + 2 * kShift;
  require(middle >= 0 && middle < count && std::max(middle, count - 1 - middle) <= kSumReach, "too many frames");
  for (const auto& each : terms) require(each.size() == result.size(), "the images must have one size");
  // The last few rows of the sums over the three runs of frames: before, round and after the middle one.
  std::vector<Sum> thirds(3 * kRows * stride, 0), low(width), high(width);
  const auto row_of = [&](Index third, Index y) {
    return &thirds[(third * kRows + (y + kRows) % kRows) * stride + kShift];
  };
  const float scale = 1 / (kSteps * std::sqrt(float(count)));
  for (Index y = 0; y < result.height + kShift; ++y) {
    for (Index third = 0; third < 3; ++third) std::fill_n(row_of(third, y), width, 0);
    for (Index t = 0; t < count && y < result.height; ++t)
      add_terms(terms[t].row(y), width, row_of((t - middle + kSumReach) / kThird, y));
    const Index row = y - kShift;
    if (row < 0) continue;
    Rows earlier, later;
    for (Index down = 0; down < kRows; ++down)
      earlier[down] = row_of(0, row + down - kShift), later[down] = row_of(2, row + down - kShift);
    find_extremes(earlier, later, width, low.data(), high.data());
    // The others may add at most four times the middle's own part, or they would place a target where it is not.
    const Sum *before = row_of(0, row), *own = row_of(1, row), *after = row_of(2, row);
    const Sum *least = low.data(), *most = high.data();
    const std::int8_t* known = terms[middle].row(row);
    float* __restrict out = result.row(row);
    for (Index x = 0; x < width; ++x) {
      const Sum still = before[x] + after[x], limit = 4 * own[x];
      const Sum up = std::min(std::max(Sum(most[x] - kLuck), still), limit);
      const Sum down = std::max(std::min(Sum(least[x] + kLuck), still), limit);
      const float sum = scale * float(Sum(own[x] + (own[x] > 0 ? up : down)));
      out[x] = sum + (known[x] == kMissing ? NAN : 0.f);
    }
  }
}

}  // namespace sparsight
