#include "sparsight/image/peaks.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>

#include "sparsight/require.h"
#include "sparsight/search.h"

namespace sparsight {
namespace {

using Image = ImageView<const float>;

constexpr int kDirections = 16;
constexpr float kFootRadii[] = {3.4f, 5};  // Just past the filter's spot, and at the end of its surround.
constexpr Index kFitReach = 4;
constexpr float kUsualShift = 1;  // Pixels of the scale. With a gain of the same size, it is the fit's prior.

// The pixels round one, with zeros for what is missing or outside the image.
class Patch {
 public:
  static constexpr int kReach = 5, kSide = 2 * kReach + 1, kRow = 16;
  using Row = Eigen::Array<float, kRow, 1>;

  Patch(Image image, Index y, Index x) {
    const bool fits = x >= kReach && x - kReach + kRow <= image.width;
    for (Index down = -kReach; down <= kReach; ++down) {
      Eigen::Map<Row> own(&values_[(down + kReach) * kRow]);
      const Index row = y + down;
      own.setZero();
      if (row < 0 || row >= image.height) continue;
      if (fits) own = Eigen::Map<const Row>(image.row(row) + x - kReach);
      for (Index col = std::max<Index>(x - kReach, 0); !fits && col < std::min(x + kReach + 1, image.width); ++col)
        own[col - x + kReach] = image.row(row)[col];
    }
    for (float& value : values_) value = value == value ? value : 0;
  }

  float operator()(Index down, Index right) const { return values_[(down + kReach) * kRow + right + kReach]; }

  // From this far to the right. Past the patch it holds other values, all finite.
  Row row(Index down, Index right) const { return Row(&values_[(down + kReach) * kRow + right + kReach]); }

 private:
  std::array<float, (kSide + 1) * kRow> values_{};
};

// The third highest of the directions: a line or an edge fills at least three, and one neighbouring spot fewer.
float foot_level(const Patch& patch, float sign) {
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
    const float level = std::max(sign * patch(o[0], o[1]), sign * patch(o[2], o[3]));
    third = std::max(third, std::min(second, level));
    second = std::max(second, std::min(first, level));
    first = std::max(first, level);
  }
  return third;
}

// Background that has moved leaves its gradient times the shift, and background that was relit or has gone leaves
// itself times a gain. A target is an addition, and like neither. This gives the share of the peak that they explain.
float displaced_share(const Patch& response, const Patch& background) {
  using Row = Patch::Row;
  const auto terms = [&](Index down) {
    const auto at = [&](Index dy, Index dx) { return background.row(down + dy, dx - kFitReach); };
    return std::array<Row, 3>{(at(0, 1) - at(0, -1)) / 2, (at(1, 0) - at(-1, 0)) / 2, at(0, 0)};
  };
  std::array<std::array<Row, 4>, 3> sums;  // Of each term times the terms up to it, and times the response.
  for (auto& each : sums) each.fill(Row::Zero());
  for (Index down = -kFitReach; down <= kFitReach; ++down) {
    const auto own = terms(down);
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) sums[i][j] += own[i] * own[j];
      sums[i][3] += own[i] * response.row(down, -kFitReach);
    }
  }
  const float value = response(0, 0);
  Eigen::Matrix3f normal = Eigen::Matrix3f::Identity() * (value * value / (4 * kUsualShift * kUsualShift));
  Eigen::Vector3f moments, centre;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) normal(i, j) += sums[i][j].head<2 * kFitReach + 1>().sum();
    moments[i] = sums[i][3].head<2 * kFitReach + 1>().sum();
    centre[i] = terms(0)[i][kFitReach];
  }
  return std::clamp(centre.dot(normal.llt().solve(moments)) / value, 0.f, 1.f);
}

// The vertex of the parabola through three values.
float vertex(float before, float centre, float after) {
  const float curvature = 2 * centre - before - after;
  return curvature == 0 ? 0 : std::clamp((after - before) / (2 * curvature), -0.5f, 0.5f);
}

std::optional<Peak> peak_at(const Scale& scale, Index y, Index x, float sigma, float threshold) {
  const Patch response(scale.response, y, x);
  const float value = response(0, 0), height = std::abs(value), sign = std::copysign(1.f, value);
  // Of equal neighbours, the first.
  for (Index near = 0; near < 9; ++near) {
    const float other = sign * response(near / 3 - 1, near % 3 - 1);
    if (near < 4 ? other >= height : other > height) return {};
  }
  const float ridge = std::max(foot_level(response, sign) - sigma, 0.f);
  if (height - ridge <= threshold * sigma) return {};
  const float displaced = scale.background ? displaced_share(response, {*scale.background, y, x}) : 0;
  const float score = (height - ridge) * (1 - displaced) / sigma, step = float(scale.step);
  if (!(score > threshold)) return {};
  return Peak{step * (float(x) + vertex(response(0, -1), value, response(0, 1))),
              step * (float(y) + vertex(response(-1, 0), value, response(1, 0))),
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
  const Image response = scale.response;
  const float factor = noise_scale(response, scale.noise);
  std::vector<Peak> peaks;
  for (Index y = 0; y < response.height; ++y) {
    const float *own = response.row(y), *noise = scale.noise.row(y);
    const float *above = response.row(y - (y > 0)), *below = response.row(y + (y + 1 < response.height));
    const auto is_high = [=](Index x) { return std::abs(own[x]) > threshold * (noise[x] * factor); };
    const auto may_be_peak = [=](Index x) {
      const float sign = std::copysign(1.f, own[x]), height = std::abs(own[x]);
      const auto tops = [=](const float* row) {
        return int(sign * row[x - 1] > height) | int(sign * row[x] > height) | int(sign * row[x + 1] > height);
      };
      return is_high(x) > (tops(above) | tops(own) | tops(below));
    };
    const auto look = [&](Index x) {
      if (const auto peak = peak_at(scale, y, x, noise[x] * factor, threshold)) peaks.push_back(*peak);
    };
    for_each_where(0, 1, is_high, look);
    for_each_where(1, response.width - 1, may_be_peak, look);
    for_each_where(std::max<Index>(response.width - 1, 1), response.width, is_high, look);
  }
  return peaks;
}

}  // namespace sparsight
