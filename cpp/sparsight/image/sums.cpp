#include "sparsight/image/sums.h"

#include <Eigen/Core>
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

void add_terms(std::array<const std::int8_t*, kThird> terms, Index width, Sum* __restrict sums) {
  for (Index x = 0; x < width; ++x) {
    Sum sum = 0;
    for (const std::int8_t* each : terms) sum += std::int8_t(each[x] == kMissing ? 0 : each[x]);
    sums[x] = sum;
  }
}

// Over the sums along the velocities that lead from one row to another. Inlined, GCC would not vectorise it.
EIGEN_DONT_INLINE void widen_extremes(const Sum* before, const Sum* after, Index width, Sum* __restrict least,
                                      Sum* __restrict most) {
  for (Index x = 0; x < width; ++x) {
    Sum low = least[x], high = most[x];
    for (Index right = -kShift; right <= kShift; ++right) {
      const Sum sum = before[x - right] + after[x + right];
      low = sum < low ? sum : low, high = sum > high ? sum : high;
    }
    least[x] = low, most[x] = high;
  }
}

}  // namespace

void sum_terms(ImageView<const Half> response, ImageView<const float> noise, ImageView<std::int8_t> terms) {
  require(response.size() == noise.size(), "the images must have one size");
  std::transform(response.data, response.data + response.size(), noise.data, terms.data, [](Half value, float sigma) {
    const float steps = kSteps * widened(value) / sigma, clipped = std::min(std::max(steps, -kMostTerm), kMostTerm);
    return std::int8_t(int(std::nearbyint(steps == steps ? clipped : float(kMissing))));
  });
}

void sum_along_velocities(const std::vector<ImageView<const std::int8_t>>& terms, Index middle,
                          ImageView<Half> result) {
  const Index count = Index(terms.size()), width = result.width, stride = width + 2 * kShift;
  require(middle >= 0 && middle < count && std::max(middle, count - 1 - middle) <= kSumReach, "too many frames");
  for (const auto& each : terms) require(each.size() == result.size(), "the images must have one size");
  // The last few rows of the sums over the three runs of frames: before, round and after the middle one.
  std::vector<Sum> thirds(3 * kRows * stride, 0), low(width), high(width);
  const std::vector<std::int8_t> zeros(width, 0);
  const auto row_of = [&](Index third, Index y) {
    return &thirds[(third * kRows + (y + kRows) % kRows) * stride + kShift];
  };
  const float scale = 1 / (kSteps * std::sqrt(float(count)));
  for (Index y = 0; y < result.height + kShift; ++y) {
    for (Index third = 0; third < 3; ++third) {
      std::array<const std::int8_t*, kThird> rows;
      for (Index k = 0, t = middle - kSumReach + third * kThird; k < kThird; ++k, ++t)
        rows[k] = t >= 0 && t < count && y < result.height ? terms[t].row(y) : zeros.data();
      add_terms(rows, width, row_of(third, y));
    }
    const Index row = y - kShift;
    if (row < 0) continue;
    std::fill(low.begin(), low.end(), INT16_MAX);
    std::fill(high.begin(), high.end(), INT16_MIN);
    for (Index down = -kShift; down <= kShift; ++down)
      widen_extremes(row_of(0, row - down), row_of(2, row + down), width, low.data(), high.data());
    // The others may add at most four times the middle's own part, or they would place a target where it is not.
    const Sum *before = row_of(0, row), *own = row_of(1, row), *after = row_of(2, row);
    const Sum *least = low.data(), *most = high.data();
    const std::int8_t* known = terms[middle].row(row);
    Half* __restrict out = result.row(row);
    for (Index x = 0; x < width; ++x) {
      const Sum still = before[x] + after[x], limit = 4 * own[x];
      const Sum up = std::min(std::max(Sum(most[x] - kLuck), still), limit);
      const Sum down = std::max(std::min(Sum(least[x] + kLuck), still), limit);
      const float sum = scale * float(Sum(own[x] + (own[x] > 0 ? up : down)));
      out[x] = narrowed(sum + (known[x] == kMissing ? NAN : 0.f));
    }
  }
}

}  // namespace sparsight
