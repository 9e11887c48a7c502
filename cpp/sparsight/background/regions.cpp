#include "sparsight/background/regions.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

#include "sparsight/require.h"
#include "sparsight/search.h"

namespace sparsight {
namespace {

constexpr Index kSway = 3;      // Pixels by which the background may be displaced.
constexpr double kSharp = 0.7;  // The root of the squared slopes across a clean step of 1.

constexpr Index kLanes = 8;
using Lanes = Eigen::Array<float, kLanes, 1>;
constexpr float kLaneNumbers[kLanes] = {0, 1, 2, 3, 4, 5, 6, 7};

struct Sums {
  Lanes area = Lanes::Zero(), contrast = area, distance = area, undisplaced = area;  // Over its inside.
  Lanes outline = area;
  Lanes own = area, theirs = area, shared = area, new_edges = area;  // Products of the two images' gradients.
};

// The measures of a run of pixels in one row, which must not touch the edge of the frame.
class Runs {
 public:
  Runs(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
       ImageView<const std::int32_t> labels)
      : frame_(frame),
        background_(background),
        noise_(noise),
        labels_(labels),
        lines_(Eigen::ArrayXXf::Zero(frame.width + 2 * kLanes, kLines)) {}

  void add(Index y, Index left, Index length, Sums& sums) {
    const Index width = frame_.width, at = y * width + left;
    // Runs are short, so loops go on to the end of a vector register wherever the row does.
    const Index whole = round_up(length, kLanes), count = std::min(whole, width - 1 - left);
    for (int name = 0; name < kLow; ++name) std::fill_n(line(Name(name)), whole, 0.f);
    for (Index plane = 0; plane < frame_.count; ++plane) {
      find_sway({background_.plane(plane), frame_.height, width}, y, left, count);
      add_slopes(frame_.plane(plane) + at, background_.plane(plane) + at, count, line(kOwn), line(kTheirs),
                 line(kShared));
      add_gaps(frame_.plane(plane) + at, background_.plane(plane) + at, noise_.plane(plane) + at, count,
               line(kContrast), line(kDistance), line(kUndisplaced));
    }
    const std::int32_t* labels = labels_.data + at;
    float* __restrict inside = line(kLow);
    for (Index x = 0; x < count; ++x)
      inside[x] =
          float((labels[x - 1] != 0) & (labels[x + 1] != 0) & (labels[x - width] != 0) & (labels[x + width] != 0));
    for (Index x = 0; x < length; x += kLanes) {
      const Lanes in_run = (float(length - x) - Lanes(kLaneNumbers)).min(1).max(0);
      const auto of = [&](Name name) -> Lanes { return in_run * Lanes(line(name) + x); };
      const Lanes is_inside = of(kLow), own = of(kOwn), theirs = of(kTheirs), shared = of(kShared);
      sums.area += is_inside, sums.outline += in_run - is_inside;
      sums.contrast += is_inside * of(kContrast).sqrt(), sums.distance += is_inside * of(kDistance).sqrt();
      sums.undisplaced += is_inside * of(kUndisplaced).sqrt();
      sums.own += own, sums.theirs += theirs, sums.shared += shared;
      // What is left of the frame's gradient when the background's, in any light, is taken off.
      const Lanes gain = (shared / (theirs + 1)).max(0).min(3);
      sums.new_edges += (own - 2 * gain * shared + gain.square() * theirs).max(0);
    }
  }

 private:
  enum Name { kOwn, kTheirs, kShared, kContrast, kDistance, kUndisplaced, kLow, kHigh, kLines };

  float* line(Name name) { return &lines_(0, name); }

  // The extremes of the background down each column that the run may have come from.
  void find_sway(ImageView<const float> background, Index y, Index left, Index count) {
    std::array<const float*, 2 * kSway + 1> rows;
    for (Index k = 0; k <= 2 * kSway; ++k)
      rows[k] = background.row(std::clamp<Index>(y + k - kSway, 0, background.height - 1));
    const Index first = left - kSway, before = std::max<Index>(-first, 0),
                end = std::min(count + kLanes, background.width - first);
    float* __restrict low = line(kLow), * __restrict high = line(kHigh);
    for (Index x = before; x < end; ++x) {
      float least = INFINITY, most = -INFINITY;
      for (const float* row : rows) least = std::min(least, row[first + x]), most = std::max(most, row[first + x]);
      low[x] = least, high[x] = most;
    }
    for (float* each : {line(kLow), line(kHigh)}) {
      std::fill_n(each, before, each[before]);
      std::fill(each + end, each + count + kLanes, each[end - 1]);
    }
  }

  EIGEN_DONT_INLINE void add_slopes(const float* a, const float* b, Index count, float* __restrict own,
                                    float* __restrict theirs, float* __restrict shared) const {
    for (const Index step : {Index(1), frame_.width}) {
      for (Index x = 0; x < count; ++x) {
        const float ours = (a[x + step] - a[x - step]) / 2, behind = (b[x + step] - b[x - step]) / 2;
        own[x] += ours * ours, theirs[x] += behind * behind, shared[x] += ours * behind;
      }
    }
  }

  EIGEN_DONT_INLINE void add_gaps(const float* a, const float* b, const float* noise, Index count,
                                  float* __restrict contrast, float* __restrict distance,
                                  float* __restrict undisplaced) {
    const float *low = line(kLow), *high = line(kHigh);
    for (Index x = 0; x < count; ++x) {
      float least = low[x], most = high[x];
      for (Index k = 1; k <= 2 * kSway; ++k) {
        const float lower = low[x + k], higher = high[x + k];
        least = lower < least ? lower : least, most = higher > most ? higher : most;
      }
      const float change = a[x] - b[x], beyond = std::max(std::max(least - a[x], a[x] - most), 0.f),
                  precision = 1 / (noise[x] * noise[x]);
      contrast[x] += change * change, distance[x] += change * change * precision,
          undisplaced[x] += beyond * beyond * precision;
    }
  }

  PlanesView<const float> frame_, background_, noise_;
  ImageView<const std::int32_t> labels_;
  Eigen::ArrayXXf lines_;
};

}  // namespace

std::vector<float> region_strengths(PlanesView<const float> frame, PlanesView<const float> background,
                                    PlanesView<const float> noise, ImageView<const std::int32_t> labels, Index count) {
  for (const auto& other : {background, noise})
    require(other.count == frame.count && other.size() == frame.size(),
            "the frame must have the size of the background");
  require(labels.height == frame.height && labels.width == frame.width, "the labels must have the size of the frame");
  std::vector<Sums> regions(count);
  Runs runs(frame, background, noise, labels);
  for (Index y = 1, last = frame.width - 1; y < frame.height - 1; ++y) {
    const std::int32_t* row = labels.row(y);
    for_each_where(
        1, last, [=](Index x) { return (row[x] > 0) & ((row[x] != row[x - 1]) | (x == 1)); },
        [&](Index x) {
          const Index end =
              std::find_if(row + x, row + last, [&](std::int32_t other) { return other != row[x]; }) - row;
          if (row[x] < count) runs.add(y, x, end - x, regions[row[x]]);
        });
  }
  std::vector<float> strengths;
  for (const Sums& sums : regions) {
    const double area = sums.area.sum(), outline = sums.outline.sum(), new_edges = sums.new_edges.sum();
    const double contrast = sums.contrast.sum(), distance = sums.distance.sum(), undisplaced = sums.undisplaced.sum();
    const double own = sums.own.sum(), theirs = sums.theirs.sum(), shared = sums.shared.sum();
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
