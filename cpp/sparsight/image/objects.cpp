#include "sparsight/image/objects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "sparsight/image/outlines.h"
#include "sparsight/image/sums.h"
#include "sparsight/middle.h"
#include "sparsight/require.h"
#include "sparsight/search.h"

namespace sparsight {
namespace {

constexpr float kOutlineShare = 0.12f;  // Of its height.
constexpr Index kReach = 12;            // Pixels of a scale. What spreads further is no spot of that size.
constexpr float kHaloShare = 0.7f;   // Of an object's amplitude, at its outline: ringing, loose parts and codec trails.
constexpr Index kBlur = 2;           // Pixels.
constexpr double kCrowdRadius = 64;  // Pixels.
constexpr int kCrowd = 8;  // With this many equals within that radius, two peaks that touch are likely two objects.

constexpr Index kBandRows = 64;

Index nearest(double place) { return Index(std::floor(place + 0.5)); }

struct Object : Outline {  // A faint one has no spans.
  Peak peak;
  float score;
  std::vector<Peak> twins;  // Other fine peaks in its outline that are about as high.

  double size() const { return std::sqrt(double((right - left + 1) * (bottom - top + 1))); }
};

// The objects with an outline that lie near a band of rows, strongest first. They lie in columns, for quick searches.
struct Outlined {
  std::vector<std::size_t> objects;
  std::vector<float> left, top, right, bottom, amplitude, change;

  float most_change = 0;

  void add(std::size_t index, const Object& object, float own_change) {
    objects.push_back(index);
    left.push_back(float(object.left)), top.push_back(float(object.top));
    right.push_back(float(object.right)), bottom.push_back(float(object.bottom));
    amplitude.push_back(std::abs(object.peak.amplitude)), change.push_back(own_change);
    most_change = std::max(most_change, own_change);
  }

  // How many come before the first that is no stronger than this.
  Index count_above(float least) const {
    return std::partition_point(amplitude.begin(), amplitude.end(), [=](float each) { return each > least; }) -
           amplitude.begin();
  }
};

class Finder {
 public:
  Finder(const ObjectSearch& search, ImageView<std::int32_t> labels, std::size_t peaks)
      : image_(search.remainder),
        fine_(search.scales[0].response),
        noise_(search.scales[0].noise),
        held_out_(search.held_out),
        labels_(labels),
        outliner_(image_, labels),
        bands_(ceil_div(labels.height, kBandRows)) {
    objects_.reserve(peaks);
  }

  void take(const Peak& peak) {
    const Index seed = seed_of(peak);
    if (const auto label = labels_.data[seed]; label && objects_[label - 1].peak.amplitude * peak.amplitude > 0) {
      Object& owner = objects_[label - 1];
      owner.score = std::max(owner.score, peak.score);
      if (peak.step == 1 && peak.amplitude / owner.peak.amplitude > 0.5f) owner.twins.push_back(peak);
      return;
    }
    if (labels_.data[seed] || is_halo(peak)) return;
    Object object = as_spot(peak);
    if (peak.score >= kClearScore) {
      if (!outline(object, seed)) return;
      const float held = held_out_ ? held_out_->data[seed] / image_.data[seed] : 0;
      // Only what is new in it can have a halo.
      const float change = std::abs(peak.amplitude) * std::min(std::abs(1 - held), 1.f);
      for (auto [band, last] = bands_round(object); band <= last; ++band)
        bands_[band].add(objects_.size(), object, change);
      most_change_ = std::max(most_change_, change);
    }
    objects_.push_back(std::move(object));
  }

  // A sum stands in for the faint peak at its place, if it is the surer.
  void take_sums(const std::vector<Peak>& sums) {
    std::vector<std::pair<float, std::size_t>> by_row;
    for (std::size_t i = 0; i < objects_.size(); ++i) by_row.emplace_back(objects_[i].peak.y, i);
    std::sort(by_row.begin(), by_row.end());
    for (Peak sum : sums) {
      const Index pixel = seed_of(sum);
      if (labels_.data[pixel]) continue;
      sum.amplitude *= noise_.data[pixel] / std::sqrt(float(2 * kSumReach + 1));
      if (is_halo(sum)) continue;
      auto near = std::lower_bound(by_row.begin(), by_row.end(), std::pair(sum.y - 2, std::size_t(0)));
      const auto is_same = [&](const Peak& peak) {
        return std::abs(peak.x - sum.x) < 2 && peak.amplitude * sum.amplitude > 0;
      };
      while (near != by_row.end() && near->first < sum.y + 2 && !is_same(objects_[near->second].peak)) ++near;
      if (near == by_row.end() || near->first >= sum.y + 2) {
        objects_.push_back(as_spot(sum));
      } else if (Object& same = objects_[near->second]; same.spans.empty() && same.score < sum.score) {
        sum.amplitude = same.peak.amplitude;
        same = as_spot(sum);
      }
    }
  }

  std::vector<Candidate> candidates() const {
    std::vector<Candidate> result, twins;
    result.reserve(objects_.size());
    for (const Object& object : objects_) {
      const bool splits = !object.twins.empty() && object.peak.step <= 2 && is_in_a_crowd(object);
      const std::vector<Object> parts = splits ? split(object) : std::vector<Object>();
      result.push_back(candidate_of(splits ? parts[0] : object));
      for (std::size_t i = 1; i < parts.size(); ++i) twins.push_back(candidate_of(parts[i]));
    }
    result.insert(result.end(), twins.begin(), twins.end());
    return result;
  }

 private:
  float smoothed(Index y, Index x) const { return outliner_.smoothed(y, x); }

  Index band_of(double y) const { return Index(std::clamp(y, 0.0, double(image_.height - 1))) / kBandRows; }

  // The first and the last in which it may have a companion.
  std::pair<Index, Index> bands_round(const Object& object) const {
    const Index reach = kBlur + object.length() / 2 + 1;
    return {band_of(double(object.top - reach)), band_of(double(object.bottom + reach))};
  }

  bool holds(Index y, Index x) const { return y >= 0 && x >= 0 && y < image_.height && x < image_.width; }

  // The most extreme pixel under the peak. A large object may be hollow at its centre.
  Index seed_of(const Peak& peak) const {
    const Index x = std::clamp<Index>(nearest(peak.x), 0, image_.width - 1), stride = (peak.step + 3) / 4;
    const Index y = std::clamp<Index>(nearest(peak.y), 0, image_.height - 1), reach = peak.step > 1 ? peak.step : 0;
    Index best = y * image_.width + x;
    float highest = -INFINITY;
    for (Index row = y - reach; row <= y + reach; row += stride) {
      for (Index col = x - reach; col <= x + reach; col += stride) {
        const float value = holds(row, col) ? smoothed(row, col) * peak.amplitude : -INFINITY;
        if (value > highest) highest = value, best = row * image_.width + col;
      }
    }
    return best;
  }

  bool is_halo(const Peak& peak) const {
    const float size = std::abs(peak.amplitude), x = peak.x, y = peak.y;
    const float fading = size / float(9 * peak.step * peak.step);
    if (size >= kHaloShare * most_change_) return false;
    const float reach = std::sqrt((kHaloShare * most_change_ - size) / fading);
    for (Index band = band_of(y - reach), last = band_of(y + reach); band <= last; ++band) {
      const Outlined& near = bands_[band];
      const float gap = std::max({float(band * kBandRows) - y, y - float((band + 1) * kBandRows), 0.f});
      const float least = (size + fading * gap * gap) / kHaloShare;
      if (near.most_change < least) continue;
      const Index count = near.count_above(least),
                  first = first_where(0, count, [&](Index i) {
                    const float dx = std::max(std::max(near.left[i] - x, x - near.right[i]), 0.f);
                    const float dy = std::max(std::max(near.top[i] - y, y - near.bottom[i]), 0.f);
                    return size + fading * (dx * dx + dy * dy) < kHaloShare * near.change[i];
                  });
      if (first < count) return true;
    }
    return false;
  }

  static Object as_spot(const Peak& peak) {
    const Index x = nearest(peak.x), y = nearest(peak.y), reach = peak.step;
    return {{{}, peak.x, peak.y, x - reach, y - reach, x + reach, y + reach}, peak, peak.score, {}};
  }

  // The remainder's level round a peak.
  float floor_round(const Peak& peak) const {
    static const auto ways = [] {
      std::array<std::complex<double>, 16> table;
      for (int k = 0; k < 16; ++k) table[k] = std::polar(6.0, 6.283185307179586 * k / 16);
      return table;
    }();
    std::vector<float> ring;
    ring.reserve(ways.size());
    for (const auto& way : ways) {
      const Index y = nearest(peak.y + double(peak.step) * way.imag()),
                  x = nearest(peak.x + double(peak.step) * way.real());
      if (holds(y, x)) ring.push_back(smoothed(y, x));
    }
    return middle(std::move(ring));
  }

  // Tries the foot of the peak, and then its upper half. False if even that runs on.
  bool outline(Object& object, Index seed) {
    const float sign = std::copysign(1.f, object.peak.amplitude), floor = sign * floor_round(object.peak);
    const float height = sign * smoothed(seed / image_.width, seed % image_.width) - floor;
    const float foot = std::min(std::max(kOutlineShare * height, 4 * noise_.data[seed]), height / 2);
    if (!(height > 0)) return false;
    for (const float level : {floor + foot, floor + height / 2}) {
      auto found = outliner_.flood(seed, sign, level, 2 * kReach * object.peak.step, std::int32_t(objects_.size() + 1));
      if (found) return static_cast<Outline&>(object) = std::move(*found), true;
    }
    return false;
  }

  // One object for each fine peak, with the pixels that are nearest to it.
  std::vector<Object> split(const Object& whole) const {
    std::vector<Object> parts;
    if (whole.peak.step == 1) parts.push_back(as_spot(whole.peak));
    for (const Peak& twin : whole.twins) parts.push_back(as_spot(twin));
    for (const auto& [y, begin, end] : whole.spans) {
      for (Index x = begin; x < end; ++x) {
        const auto gap = [x, row = y](const Object& part) {
          return std::pow(part.x - double(x), 2) + std::pow(part.y - double(row), 2);
        };
        Object& part = *std::min_element(parts.begin(), parts.end(),
                                         [&](const auto& a, const auto& b) { return gap(a) < gap(b); });
        part.spans.push_back({y, x, x + 1});
        part.left = std::min(part.left, x), part.right = std::max(part.right, x);
        part.top = std::min(part.top, y), part.bottom = std::max(part.bottom, y);
      }
    }
    return parts;
  }

  bool is_in_a_crowd(const Object& object) const {
    Index equals = 0;
    for (Index band = band_of(object.y - kCrowdRadius); band <= band_of(object.y + kCrowdRadius); ++band) {
      const Outlined& near = bands_[band];
      const float left = float(object.x - kCrowdRadius), right = float(object.x + kCrowdRadius);
      for_each_where(
          0, near.count_above(std::abs(object.peak.amplitude) / 2),
          [&](Index i) { return std::max(left - near.right[i], near.left[i] - right) <= 0; },
          [&](Index i) {
            const Object& other = objects_[near.objects[i]];
            equals += band_of(other.y) == band && other.peak.amplitude * object.peak.amplitude > 0 &&
                      std::max(std::abs(other.x - object.x), std::abs(other.y - object.y)) < kCrowdRadius;
          });
    }
    return equals > kCrowd;
  }

  // The strongest object that comes within a blur of it, or half the longer one's length. If none, itself: and in
  // a crowd, nearness says nothing.
  const Object& companion_of(const Object& object) const {
    const float size = std::abs(object.peak.amplitude), length = float(object.length());
    const float left = float(object.left), right = float(object.right), top = float(object.top),
                bottom = float(object.bottom);
    std::size_t strongest = objects_.size();
    for (auto [band, last] = bands_round(object); band <= last; ++band) {
      const Outlined& near = bands_[band];
      const Index count = near.count_above(size),
                  first = first_where(0, count, [&](Index i) {
                    const float l = near.left[i], r = near.right[i], t = near.top[i], b = near.bottom[i];
                    const float gap = std::max(std::max(l - right, left - r), std::max(t - bottom, top - b));
                    const bool is_bold = near.change[i] >= size / 2,
                               is_near = gap <= kBlur + std::max(std::max(r - l, b - t), length) / 2;
                    return is_bold & is_near;
                  });
      if (first < count) strongest = std::min(strongest, near.objects[first]);
    }
    return strongest == objects_.size() || is_in_a_crowd(object) ? object : objects_[strongest];
  }

  bool is_clipped(const Object& object) const {
    for (const Index y : {object.top - 1, object.bottom + 1}) {
      for (const Index x : {object.left - 1, object.right + 1}) {
        if (!holds(y, x) || std::isnan(widened(fine_.row(y)[x]))) return true;
      }
    }
    return false;
  }

  double core_area(const Object& object) const {
    const float sign = std::copysign(1.f, object.peak.amplitude);
    float peak = 0;
    for (const auto& [y, begin, end] : object.spans) {
      for (Index x = begin; x < end; ++x) peak = std::max(peak, sign * image_.row(y)[x]);
    }
    Index count = 0;
    for (const auto& [y, begin, end] : object.spans) {
      for (Index x = begin; x < end; ++x) count += sign * image_.row(y)[x] >= peak / 2;
    }
    return double(count);
  }

  Candidate candidate_of(const Object& object) const {
    // The noise moves a faint peak, and a large object's centre moves with its shape.
    const double by_noise = 1.8 * double(object.peak.step) / object.score,
                 by_shape = std::max(object.size() - 4, 1.0) / 8;
    const double width = double(object.right - object.left + 1), height = double(object.bottom - object.top + 1);
    const Object& companion = companion_of(object);
    return {0,
            object.x,
            object.y,
            by_noise * by_noise + by_shape * by_shape,
            object.peak.amplitude,
            object.score,
            object.peak.displaced,
            companion.x - object.x,
            companion.y - object.y,
            is_clipped(object),
            object.spans.empty() ? std::ceil(width * height / 2) : core_area(object),
            object.spans.empty() ? std::ceil(width * height / 2) : double(object.area()),
            double(object.left) - object.x,
            double(object.top) - object.y,
            width,
            height};
  }

  ImageView<const float> image_;
  ImageView<const Half> fine_;
  ImageView<const float> noise_;
  std::optional<ImageView<const float>> held_out_;
  ImageView<std::int32_t> labels_;
  std::vector<Object> objects_;
  Outliner outliner_;
  std::vector<Outlined> bands_;
  float most_change_ = 0;
};

}  // namespace

std::vector<Candidate> find_objects(const ObjectSearch& search, ImageView<std::int32_t> labels) {
  const Index size = search.remainder.size();
  require(!search.scales.empty() && search.scales[0].response.size() == size && labels.size() == size,
          "the remainder, its finest scale and the labels must have one size");
  std::vector<Peak> peaks;
  for (const Scale& scale : search.scales) {
    const std::vector<Peak> own = find_peaks(scale, search.threshold);
    peaks.insert(peaks.end(), own.begin(), own.end());
  }
  // Clear peaks first, as only they have outlines to take the others in.
  const auto rank = [](const Peak& peak) { return std::pair(peak.score >= kClearScore, std::abs(peak.amplitude)); };
  std::stable_sort(peaks.begin(), peaks.end(), [&](const Peak& a, const Peak& b) { return rank(a) > rank(b); });
  Finder finder(search, labels, peaks.size());
  for (const Peak& peak : peaks) finder.take(peak);
  if (search.sums) finder.take_sums(find_peaks(*search.sums, search.threshold));
  return finder.candidates();
}

}  // namespace sparsight
