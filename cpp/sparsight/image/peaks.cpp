#include "sparsight/image/peaks.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>

#include "sparsight/require.h"

namespace sparsight {
namespace {

using Image = ImageView<const float>;

constexpr int kDirections = 16;
constexpr float kFootRadii[] = {3.4f, 5};  // Just past the filter's spot, and at the end of its surround.
constexpr Index kFitReach = 4;
constexpr float kUsualShift = 1;  // Pixels of the scale. With a gain of the same size, it is the fit's prior.

constexpr Index kBlock = 32;  // Pixels that are dismissed at once.
constexpr auto kBits = [] {
  std::array<std::uint32_t, kBlock> bits{};
  for (Index i = 0; i < kBlock; ++i) bits[i] = 1u << i;
  return bits;
}();

// The pixels round one, with zeros for what is missing or outside the image.
class Patch {
 public:
  static constexpr int kReach = 5, kSide = 2 * kReach + 1, kRow = 16;
  using Row = Eigen::Array<float, kRow, 1>;

  template <class Value>
  Patch(ImageView<const Value> image, Index y, Index x) {
    const bool fits = x >= kReach && x - kReach + kRow <= image.width;
    for (Index down = -kReach; down <= kReach + 1; ++down) {
      float* own = &values_[(down + kReach) * kRow];
      const Index row = y + down;
      const bool has_row = down <= kReach && row >= 0 && row < image.height;
      if (has_row && fits) {
#pragma GCC unroll 1  // Or it would be unrolled, and not vectorised.
        for (Index col = 0; col < kRow; ++col) own[col] = known(image.row(row)[x - kReach + col]);
        continue;
      }
      std::fill_n(own, kRow, 0.f);
      for (Index col = std::max<Index>(x - kReach, 0); has_row && col < std::min(x + kReach + 1, image.width); ++col)
        own[col - x + kReach] = known(image.row(row)[col]);
    }
  }

  float operator()(Index down, Index right) const { return values_[(down + kReach) * kRow + right + kReach]; }

  // From this far to the right. Past the patch it holds other values, all finite.
  Row row(Index down, Index right) const { return Row(&values_[(down + kReach) * kRow + right + kReach]); }

 private:
  alignas(64) std::array<float, (kSide + 1) * kRow> values_;
};

// The third highest of the directions: a line or an edge fills at least three, and one neighbouring spot fewer.
float foot_level(const Patch& patch, float sign) {
  static const auto offsets = [] {
    std::array<std::array<Index, 2>, kDirections> table{};
    for (int k = 0; k < kDirections; ++k) {
      const double angle = 6.283185307179586 * k / kDirections;
      for (int ring = 0; ring < 2; ++ring)
        table[k][ring] = std::lround(kFootRadii[ring] * std::sin(angle)) * Patch::kRow +
                         std::lround(kFootRadii[ring] * std::cos(angle));
    }
    return table;
  }();
  float first = -INFINITY, second = first, third = first;
  for (const auto& o : offsets) {
    const float level = std::max(sign * patch(0, o[0]), sign * patch(0, o[1]));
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

float noise_scale(ImageView<const Half> response, Image noise) {
  require(noise.height == response.height && noise.width == response.width, "the images must have one size");
  const Index step = 1 + Index(std::sqrt(double(response.size()) / 4000));
  double sum = 0, count = 0;
  for (Index y = 0; y < response.height; y += step) {
    for (Index x = 0; x < response.width; x += step) {
      const float size = std::abs(widened(response.row(y)[x]) / noise.row(y)[x]);
      if (size >= 0) sum += std::min(size, 3.f), ++count;
    }
  }
  return static_cast<float>(count ? std::max(1.25 * sum / count, 1.0) : 1);
}

std::vector<Peak> find_peaks(const Scale& scale, float threshold) {
  const Index height = scale.response.height, width = scale.response.width;
  const float factor = noise_scale(scale.response, scale.noise);
  std::vector<Peak> peaks;
  // Three rows in turn, with a zero on either side.
  std::vector<float> lines(3 * (width + 2), 0);
  const auto line = [&](Index y) { return &lines[(y + 3) % 3 * (width + 2) + 1]; };
  widen(scale.response.row(0), width, line(0));
  for (Index y = 0; y < height; ++y) {
    y + 1 < height ? widen(scale.response.row(y + 1), width, line(y + 1)) : void(std::fill_n(line(y + 1), width, 0.f));
    const float *above = line(y - 1), *own = line(y), *below = line(y + 1), *noise = scale.noise.row(y);
    const auto is_high = [=](Index x) { return std::abs(own[x]) > threshold * (noise[x] * factor); };
    // Of equal neighbours, the first.
    const auto is_extreme = [=](Index x) {
      const float sign = std::copysign(1.f, own[x]), size = std::abs(own[x]);
      const auto reaches = [=](float other) { return int(sign * other >= size); };
      const auto passes = [=](float other) { return int(sign * other > size); };
      return is_high(x) > (reaches(above[x - 1]) | reaches(above[x]) | reaches(above[x + 1]) | reaches(own[x - 1]) |
                           passes(own[x + 1]) | passes(below[x - 1]) | passes(below[x]) | passes(below[x + 1]));
    };
    for (Index first = 0; first < width; first += kBlock) {
      const Index count = std::min(kBlock, width - first);
      // A bit for each pixel of the block.
      const auto passing = [=](const auto& test) {
        std::uint32_t bits = 0;
        for (Index i = 0; i < count; ++i) bits |= -std::uint32_t(test(first + i)) & kBits[i];
        return bits;
      };
      if (!passing(is_high)) continue;
      for (std::uint32_t bits = passing(is_extreme); bits; bits &= bits - 1) {
        const Index x = first + Index(std::bitset<kBlock>((bits - 1) & ~bits).count());
        if (const auto peak = peak_at(scale, y, x, noise[x] * factor, threshold)) peaks.push_back(*peak);
      }
    }
  }
  return peaks;
}

}  // namespace sparsight
