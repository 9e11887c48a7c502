#include "sparsight/image/peaks.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "sparsight/require.h"

namespace sparsight {
namespace {

using Image = ImageView<const float>;

constexpr int kDirections = 16;
constexpr float kFootRadii[] = {3.4f, 5};  // Just past the filter's spot, and at the end of its surround.
constexpr Index kFitReach = 4;
constexpr float kUsualShift = 1;  // Pixels of the scale. With a gain of the same size, it is the fit's prior.
constexpr float kLuck = 3;        // What the best of the velocities adds to a sum of unit noise by chance.
constexpr float kMostInSum = 6;   // In units of the noise.

float at(Image image, Index y, Index x) {
  const bool inside = y >= 0 && x >= 0 && y < image.height && x < image.width;
  return inside && !std::isnan(image.row(y)[x]) ? image.row(y)[x] : 0;
}

// The third highest of the directions: a line or an edge fills at least three, and one neighbouring spot fewer.
float foot_level(Image image, Index y, Index x, float sign) {
  static const auto offsets = [] {
    std::array<std::array<long, 4>, kDirections> table{};
    for (int k = 0; k < kDirections; ++k) {
      const double dy = std::sin(6.283185307179586 * k / kDirections),
                   dx = std::cos(6.283185307179586 * k / kDirections);
      const auto [near, far] = kFootRadii;
      table[k] = {std::lround(near * dy), std::lround(near * dx), std::lround(far * dy), std::lround(far * dx)};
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

// Background that has moved leaves its gradient times the shift, and background that was relit or has gone leaves
// itself times a gain. A target is an addition, and like neither. This gives the share of the peak that they explain.
float displaced_share(Image response, Image background, Index y, Index x) {
  const auto terms = [&](Index row, Index col) {
    return Eigen::Vector3f((at(background, row, col + 1) - at(background, row, col - 1)) / 2,
                           (at(background, row + 1, col) - at(background, row - 1, col)) / 2, at(background, row, col));
  };
  const float value = response.row(y)[x];
  Eigen::Matrix3f normal = Eigen::Matrix3f::Identity() * (value * value / (4 * kUsualShift * kUsualShift));
  Eigen::Vector3f moments = Eigen::Vector3f::Zero();
  for (Index row = y - kFitReach; row <= y + kFitReach; ++row) {
    for (Index col = x - kFitReach; col <= x + kFitReach; ++col) {
      const Eigen::Vector3f own = terms(row, col);
      normal += own * own.transpose();
      moments += own * at(response, row, col);
    }
  }
  return std::clamp(terms(y, x).dot(normal.llt().solve(moments)) / value, 0.f, 1.f);
}

// The vertex of the parabola through three values.
float vertex(float before, float centre, float after) {
  const float curvature = 2 * centre - before - after;
  return curvature == 0 ? 0 : std::clamp((after - before) / (2 * curvature), -0.5f, 0.5f);
}

std::optional<Peak> peak_at(const Scale& scale, Index y, Index x, float sigma, float threshold) {
  const Image response = scale.response;
  const float value = response.row(y)[x], height = std::abs(value), sign = std::copysign(1.f, value);
  // Of equal neighbours, the first.
  for (Index near = 0; near < 9; ++near) {
    const float other = sign * at(response, y + near / 3 - 1, x + near % 3 - 1);
    if (near < 4 ? other >= height : other > height) return {};
  }
  const float ridge = std::max(foot_level(response, y, x, sign) - sigma, 0.f);
  if (height - ridge <= threshold * sigma) return {};
  const float displaced = scale.background ? displaced_share(response, *scale.background, y, x) : 0;
  const float score = (height - ridge) * (1 - displaced) / sigma, step = float(scale.step);
  if (!(score > threshold)) return {};
  return Peak{step * (float(x) + vertex(at(response, y, x - 1), value, at(response, y, x + 1))),
              step * (float(y) + vertex(at(response, y - 1, x), value, at(response, y + 1, x))),
              value,
              score,
              displaced,
              scale.step};
}

}  // namespace

float noise_scale(Image response, Image noise) {
  require(noise.height == response.height && noise.width == response.width, "the images must have one size");
  const Index step = 1 + Index(std::sqrt(double(response.size()) / 4000));
  double sum = 0, count = 0;
  for (Index y = 0; y < response.height; y += step) {
    for (Index x = 0; x < response.width; x += step) {
      const float size = std::abs(response.row(y)[x] / noise.row(y)[x]);
      if (size >= 0) sum += std::min(size, 3.f), ++count;
    }
  }
  return static_cast<float>(count ? std::max(1.25 * sum / count, 1.0) : 1);
}

std::vector<Peak> find_peaks(const Scale& scale, float threshold) {
  const auto& [response, noise, background, _] = scale;
  const float factor = noise_scale(response, noise);
  std::vector<Peak> peaks;
  std::vector<char> is_high(response.width);
  for (Index y = 0; y < response.height; ++y) {
    std::transform(response.row(y), response.row(y + 1), noise.row(y), is_high.begin(),
                   [=](float value, float sigma) { return std::abs(value) > threshold * (sigma * factor); });
    const std::string_view row(is_high.data(), is_high.size());
    for (auto x = row.find(char(1)); x != row.npos; x = row.find(char(1), x + 1)) {
      if (const auto peak = peak_at(scale, y, x, noise.row(y)[x] * factor, threshold)) peaks.push_back(*peak);
    }
  }
  return peaks;
}

void sum_along_velocities(PlanesView<const float> responses, Index middle, Image noise, ImageView<float> result) {
  require(responses.size() == noise.size() && result.size() == noise.size(), "the images must have one size");
  constexpr Index kShift = 2, kRows = 2 * kShift + 1;
  const Index width = noise.width, stride = width + 2 * kShift;
  // The last few rows of the sums over the three frames before, round and after the middle one.
  std::vector<float> thirds(3 * kRows * stride, 0.f), inverse(width), low(width), high(width);
  const auto row_of = [&](Index third, Index y) {
    return &thirds[(third * kRows + (y + kRows) % kRows) * stride + kShift];
  };
  const Index first = std::max<Index>(middle - kSumReach, 0), end = std::min(middle + kSumReach + 1, responses.count);
  const float scale = 1 / std::sqrt(float(end - first));
  for (Index y = 0; y < noise.height + kShift; ++y) {
    for (Index third = 0; third < 3; ++third) std::fill_n(row_of(third, y), width, 0.f);
    for (Index x = 0; x < width && y < noise.height; ++x) inverse[x] = 1 / noise.row(y)[x];
    for (Index t = first; t < end && y < noise.height; ++t) {
      float* __restrict sum = row_of((t - middle + kSumReach) / ((2 * kSumReach + 1) / 3), y);
      const float* __restrict values = responses.plane(t) + y * width;
      for (Index x = 0; x < width; ++x) {
        const float z = values[x] * inverse[x], known = z == z ? z : 0.f;
        sum[x] += std::min(std::max(known, -kMostInSum), kMostInSum);
      }
    }
    const Index row = y - kShift;
    if (row < 0) continue;
    std::fill(low.begin(), low.end(), INFINITY);
    std::fill(high.begin(), high.end(), -INFINITY);
    for (Index down = -kShift; down <= kShift; ++down) {
      const float* __restrict before = row_of(0, row - down), * __restrict after = row_of(2, row + down);
      float* __restrict least = low.data(), * __restrict most = high.data();
      for (Index x = 0; x < width; ++x) {
        float a = least[x], b = most[x];
#pragma GCC unroll 5
        for (Index right = -kShift; right <= kShift; ++right) {
          const float sum = before[x - right] + after[x + right];
          a = std::min(a, sum);
          b = std::max(b, sum);
        }
        least[x] = a;
        most[x] = b;
      }
    }
    // The others may add at most four times the middle's own part, or they would place a target where it is not.
    const float *before = row_of(0, row), *own = row_of(1, row), *after = row_of(2, row);
    const float* known = responses.plane(middle) + row * width;  // NaN stays NaN.
    float* out = result.row(row);
    for (Index x = 0; x < width; ++x) {
      const float still = before[x] + after[x];
      out[x] = 0 * known[x] + scale * (own[x] + (own[x] > 0 ? std::min(std::max(high[x] - kLuck, still), 4 * own[x])
                                                            : std::max(std::min(low[x] + kLuck, still), 4 * own[x])));
    }
  }
}

}  // namespace sparsight
