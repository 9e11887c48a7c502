#include "sparsight/image/objects.h"

#include <algorithm>
#include <array>
#include <cmath>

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

struct Object {
  Peak peak;
  float score;
  std::vector<Index> pixels;
  double x, y;
  Index left, top, right, bottom;  // Inclusive.
  std::vector<Peak> twins;         // Other fine peaks in its outline that are about as high.

  Index length() const { return std::max(right - left, bottom - top); }
  double size() const { return std::sqrt(double((right - left + 1) * (bottom - top + 1))); }
};

// The objects that have an outline, strongest first. They lie in columns, as each peak is held against them all.
struct Outlined {
  std::vector<std::size_t> objects;
  std::vector<float> left, top, right, bottom, amplitude, change;

  Index size() const { return Index(objects.size()); }

  void add(std::size_t index, const Object& object, float own_change) {
    objects.push_back(index);
    left.push_back(float(object.left)), top.push_back(float(object.top));
    right.push_back(float(object.right)), bottom.push_back(float(object.bottom));
    amplitude.push_back(std::abs(object.peak.amplitude)), change.push_back(own_change);
  }

  // How many come before the first that is no stronger than this.
  Index count_above(float least) const {
    return std::partition_point(amplitude.begin(), amplitude.end(), [=](float each) { return each > least; }) -
           amplitude.begin();
  }
};

class Finder {
 public:
  Finder(const ObjectSearch& search, ImageView<std::int32_t> labels)
      : image_(search.remainder),
        fine_(search.scales[0].response),
        noise_(search.scales[0].noise),
        held_out_(search.held_out),
        labels_(labels) {}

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
      clear_.add(objects_.size(), object, std::abs(peak.amplitude) * std::min(std::abs(1 - held), 1.f));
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
      } else if (Object& same = objects_[near->second]; same.pixels.empty() && same.score < sum.score) {
        sum.amplitude = same.peak.amplitude;
        same = as_spot(sum);
      }
    }
  }

  std::vector<Candidate> candidates() const {
    std::vector<Candidate> result, twins;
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
  float smoothed(Index y, Index x) const {
    float sum = 0;
    const Index left = std::max<Index>(x - 1, 0), right = std::min(x + 1, image_.width - 1);
    for (const Index row : {std::max<Index>(y - 1, 0), y, y, std::min(y + 1, image_.height - 1)})
      sum += image_.row(row)[left] + 2 * image_.row(row)[x] + image_.row(row)[right];
    return sum / 16;
  }

  bool holds(Index y, Index x) const { return y >= 0 && x >= 0 && y < image_.height && x < image_.width; }

  // The most extreme pixel under the peak. A large object may be hollow at its centre.
  Index seed_of(const Peak& peak) const {
    const Index x = std::clamp<Index>(std::lround(peak.x), 0, image_.width - 1), stride = (peak.step + 3) / 4;
    const Index y = std::clamp<Index>(std::lround(peak.y), 0, image_.height - 1), reach = peak.step > 1 ? peak.step : 0;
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
    const Index count = clear_.count_above(size / kHaloShare);
    return first_where(0, count, [&](Index i) {
             const float dx = std::max(std::max(clear_.left[i] - x, x - clear_.right[i]), 0.f);
             const float dy = std::max(std::max(clear_.top[i] - y, y - clear_.bottom[i]), 0.f);
             return size + fading * (dx * dx + dy * dy) < kHaloShare * clear_.change[i];
           }) < count;
  }

  static Object as_spot(const Peak& peak) {
    const Index x = std::lround(peak.x), y = std::lround(peak.y), reach = peak.step;
    return {peak, peak.score, {}, peak.x, peak.y, x - reach, y - reach, x + reach, y + reach, {}};
  }

  // The remainder's level round a peak.
  float floor_round(const Peak& peak) const {
    std::vector<float> ring;
    for (int k = 0; k < 16; ++k) {
      const double radius = 6.0 * double(peak.step), angle = 6.283185307179586 * k / 16;
      const Index y = std::lround(peak.y + radius * std::sin(angle)),
                  x = std::lround(peak.x + radius * std::cos(angle));
      if (holds(y, x)) ring.push_back(smoothed(y, x));
    }
    return middle(ring);
  }

  // Tries the foot of the peak, and then its upper half. False if even that runs on.
  bool outline(Object& object, Index seed) {
    const float sign = std::copysign(1.f, object.peak.amplitude), floor = sign * floor_round(object.peak);
    const float height = sign * smoothed(seed / image_.width, seed % image_.width) - floor;
    const float foot = std::min(std::max(kOutlineShare * height, 4 * noise_.data[seed]), height / 2);
    return height > 0 && (flood(object, seed, sign, floor + foot) || flood(object, seed, sign, floor + height / 2));
  }

  bool flood(Object& object, Index seed, float sign, float level) {
    const auto label = std::int32_t(objects_.size() + 1);
    const Index reach = kReach * object.peak.step, seed_y = seed / image_.width, seed_x = seed % image_.width;
    Index left = seed_x, right = seed_x, top = seed_y, bottom = seed_y;
    double weight = 0, sum_x = 0, sum_y = 0;
    std::vector<Index> pixels{seed};
    labels_.data[seed] = label;
    for (std::size_t next = 0; next < pixels.size(); ++next) {
      const Index y = pixels[next] / image_.width, x = pixels[next] % image_.width;
      left = std::min(left, x), right = std::max(right, x), top = std::min(top, y), bottom = std::max(bottom, y);
      if (std::max(right - left, bottom - top) > 2 * reach) {
        for (const Index pixel : pixels) labels_.data[pixel] = 0;
        return false;
      }
      const double own = sign * smoothed(y, x) - level;
      weight += own, sum_x += own * double(x), sum_y += own * double(y);
      for (Index near = 0; near < 9; ++near) {
        const Index row = y + near / 3 - 1, col = x + near % 3 - 1;
        if (!holds(row, col) || labels_.row(row)[col] || sign * smoothed(row, col) <= level) continue;
        labels_.row(row)[col] = label;
        pixels.push_back(row * image_.width + col);
      }
    }
    object = {object.peak, object.score, std::move(pixels), sum_x / weight, sum_y / weight, left, top, right, bottom,
              {}};
    return true;
  }

  // One object for each fine peak, with the pixels that are nearest to it.
  std::vector<Object> split(const Object& whole) const {
    std::vector<Object> parts;
    if (whole.peak.step == 1) parts.push_back(as_spot(whole.peak));
    for (const Peak& twin : whole.twins) parts.push_back(as_spot(twin));
    for (const Index pixel : whole.pixels) {
      const Index y = pixel / image_.width, x = pixel % image_.width;
      const auto gap = [&](const Object& part) {
        return std::pow(part.x - double(x), 2) + std::pow(part.y - double(y), 2);
      };
      Object& part =
          *std::min_element(parts.begin(), parts.end(), [&](const auto& a, const auto& b) { return gap(a) < gap(b); });
      part.pixels.push_back(pixel);
      part.left = std::min(part.left, x), part.right = std::max(part.right, x);
      part.top = std::min(part.top, y), part.bottom = std::max(part.bottom, y);
    }
    return parts;
  }

  bool is_in_a_crowd(const Object& object) const {
    return std::count_if(clear_.objects.begin(), clear_.objects.end(), [&](std::size_t index) {
             const Object& other = objects_[index];
             return other.peak.amplitude / object.peak.amplitude > 0.5f &&
                    std::max(std::abs(other.x - object.x), std::abs(other.y - object.y)) < kCrowdRadius;
           }) > kCrowd;
  }

  // The strongest object that comes within a blur of it, or half the longer one's length. If none, itself: and in
  // a crowd, nearness says nothing.
  const Object& companion_of(const Object& object) const {
    const float size = std::abs(object.peak.amplitude), length = float(object.length());
    const float left = float(object.left), right = float(object.right), top = float(object.top),
                bottom = float(object.bottom);
    const Index count = clear_.count_above(size),
                first = first_where(0, count, [&](Index i) {
                  const float l = clear_.left[i], r = clear_.right[i], t = clear_.top[i], b = clear_.bottom[i];
                  const float gap = std::max(std::max(l - right, left - r), std::max(t - bottom, top - b));
                  const bool is_bold = clear_.change[i] >= size / 2,
                             is_near = gap <= kBlur + std::max(std::max(r - l, b - t), length) / 2;
                  return is_bold & is_near;
                });
    return first == count || is_in_a_crowd(object) ? object : objects_[clear_.objects[first]];
  }

  bool is_clipped(const Object& object) const {
    for (const Index y : {object.top - 1, object.bottom + 1}) {
      for (const Index x : {object.left - 1, object.right + 1}) {
        if (!holds(y, x) || std::isnan(fine_.row(y)[x])) return true;
      }
    }
    return false;
  }

  double core_area(const Object& object) const {
    const auto height = [&](Index pixel) { return image_.data[pixel] * object.peak.amplitude; };
    float peak = 0;
    for (const Index pixel : object.pixels) peak = std::max(peak, height(pixel));
    return double(std::count_if(object.pixels.begin(), object.pixels.end(),
                                [&](Index pixel) { return height(pixel) >= peak / 2; }));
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
            object.pixels.empty() ? std::ceil(width * height / 2) : core_area(object),
            object.pixels.empty() ? std::ceil(width * height / 2) : double(object.pixels.size()),
            double(object.left) - object.x,
            double(object.top) - object.y,
            width,
            height};
  }

  ImageView<const float> image_, fine_, noise_;
  std::optional<ImageView<const float>> held_out_;
  ImageView<std::int32_t> labels_;
  std::vector<Object> objects_;
  Outlined clear_;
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
  Finder finder(search, labels);
  for (const Peak& peak : peaks) finder.take(peak);
  if (search.sums) finder.take_sums(find_peaks(*search.sums, search.threshold));
  return finder.candidates();
}

}  // namespace sparsight
