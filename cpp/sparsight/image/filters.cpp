#include "sparsight/image/filters.h"

#include <Eigen/Core>
#include <algorithm>

#include "sparsight/image/blur.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr float kSpotSigma = 0.9f;
constexpr int kShadeReach = 5;

void subtract(const float* a, const float* b, Index count, float* result) {
  for (Index x = 0; x < count; ++x) result[x] = a[x] - b[x];
}

// Calls visit(a pixel, its weight) for those that one of `cells` equal shares of a line covers.
template <class Visit>
void for_each_covered(Index cell, Index cells, Index pixels, const Visit& visit) {
  const Index begin = cell * pixels, end = begin + pixels;  // In units of a pixel over `cells`.
  for (Index at = begin / cells; at * cells < end; ++at)
    visit(at, float(std::min((at + 1) * cells, end) - std::max(at * cells, begin)) / float(pixels));
}

constexpr Taps<2> kBinomial{6 / 16.f, 4 / 16.f, 1 / 16.f};

// The rows of a spot's response, which must be asked for in order.
class SpotFilter {
 public:
  SpotFilter(ImageView<const float> image, ImageView<const float> halved)
      : spot_(image, gaussian_taps<2>(kSpotSigma)),
        surround_(halved, kBinomial),
        height_(halved.height),
        width_(halved.width),
        line_(width_ + 2),
        result_(2 * width_),
        result_width_(image.width) {
    require(height_ == (image.height + 1) / 2 && width_ == (image.width + 1) / 2, "expected half the size");
    shift_in(mirrored(-1, height_));
    shift_in(0);
  }

  const float* row(Index y) {
    if (y % 2 == 0) shift_in(std::min(y / 2 + 1, height_ - 1));
    const float before = y % 2 ? 0 : 1 / 8.f, after = y % 2 ? 1 / 2.f : 1 / 8.f, own = 1 - before - after;
    const float *above = rows_[0].data(), *middle = rows_[1].data(), *below = rows_[2].data();
    float* __restrict line = &line_[1];
    for (Index x = 0; x < width_; ++x) line[x] = before * above[x] + own * middle[x] + after * below[x];
    line[-1] = line[mirrored(-1, width_)], line[width_] = line[width_ - 1];
    float* __restrict result = result_.data();
    for (Index x = 0; x < width_; ++x) {
      result[2 * x] = (line[x - 1] + line[x + 1]) * (1 / 8.f) + line[x] * (6 / 8.f);
      result[2 * x + 1] = (line[x] + line[x + 1]) * (1 / 2.f);
    }
    subtract(spot_.row(y), result, result_width_, result);
    return result;
  }

 private:
  void shift_in(Index y) {
    std::rotate(rows_.begin(), rows_.begin() + 1, rows_.end());
    const float* blurred = surround_.row(y);
    rows_[2].assign(blurred, blurred + width_);
  }

  Blur<2> spot_, surround_;
  Index height_, width_;
  std::array<std::vector<float>, 3> rows_;
  std::vector<float> line_, result_;
  Index result_width_;
};

}  // namespace

void fine_detail(ImageView<const float> image, ImageView<float> result) {
  Blur<2> narrow(image, kBinomial);
  Blur<kShadeReach> wide(image, box_taps<kShadeReach>());
  for (Index y = 0; y < image.height; ++y) subtract(narrow.row(y), wide.row(y), image.width, result.row(y));
}

float fine_detail_at(ImageView<const float> image, Index y, Index x) {
  constexpr int kSide = 2 * kShadeReach + 1;
  using Row = Eigen::Array<float, kSide + 1, 1>;  // Whole vector registers.
  const Index left = x - kShadeReach;
  const bool fits = left >= 0 && left + kSide < image.width;
  Row wide = Row::Zero(), narrow = Row::Zero(), own;
  for (int down = -kShadeReach; down <= kShadeReach; ++down) {
    const float* row = image.row(mirrored(y + down, image.height));
    if (fits) own = Eigen::Map<const Row>(row + left);
    for (int k = 0; !fits && k <= kSide; ++k) own[k] = row[mirrored(left + k, image.width)];
    wide += own;
    if (std::abs(down) <= 2) narrow += kBinomial[std::abs(down)] * own;
  }
  float sum = -wide.head<kSide>().sum() / (kSide * kSide);
  for (int k = -2; k <= 2; ++k) sum += kBinomial[std::abs(k)] * narrow[kShadeReach + k];
  return sum;
}

void spot_response(ImageView<const float> image, ImageView<const float> halved, ImageView<float> result) {
  SpotFilter filter(image, halved);
  for (Index y = 0; y < image.height; ++y) std::copy_n(filter.row(y), image.width, result.row(y));
}

void spot_response(ImageView<const float> image, ImageView<const float> halved, ImageView<const float> offset,
                   ImageView<const Half> known, Index step, ImageView<Half> result) {
  const Index width = image.width;
  require(offset.size() == image.size() && step > 0 && ceil_div(known.height, step) == image.height &&
              ceil_div(known.width, step) == width,
          "the images must have one size");
  SpotFilter filter(image, halved);
  for (Index y = 0; y < image.height; ++y) {
    const float *response = filter.row(y), *less = offset.row(y);
    const auto finish = [=, gaps = known.row(y * step), out = result.row(y)](auto apart) {
      for (Index x = 0; x < width; ++x) out[x] = narrowed(response[x] - less[x] + 0 * widened(gaps[x * apart]));
    };
    step == 1 ? finish(std::integral_constant<Index, 1>()) : finish(step);
  }
}

void mark_spots(ImageView<const float> image, ImageView<const float> limit, ImageView<std::uint8_t> result) {
  require(limit.size() == image.size(), "the images must have one size");
  const Index width = image.width;
  Blur<2> blur(image, gaussian_taps<2>(1));
  std::vector<std::uint8_t> line(width + 2, 0);
  std::fill_n(result.data, result.size(), 0);
  for (Index y = 0; y < image.height; ++y) {
    const float *row = blur.row(y), *most = limit.row(y);
    std::uint8_t* __restrict passes = &line[1];
    for (Index x = 0; x < width; ++x) passes[x] = std::abs(row[x]) > most[x];
    for (Index near = std::max<Index>(y - 1, 0); near < std::min(y + 2, image.height); ++near) {
      std::uint8_t* __restrict marks = result.row(near);
      for (Index x = 0; x < width; ++x) marks[x] |= passes[x - 1] | passes[x] | passes[x + 1];
    }
  }
}

void smoothed_size(ImageView<const float> image, ImageView<float> result) {
  Blur<2> blur(image, gaussian_taps<2>(1));
  for (Index y = 0; y < image.height; ++y) {
    const float* row = blur.row(y);
    std::transform(row, row + image.width, result.row(y), [](float value) { return std::abs(value); });
  }
}

void box_mean(ImageView<const float> image, int side, ImageView<float> result) {
  require(side == 5 || side == 15, "the side must be 5 or 15");
  const auto apply = [&](auto blur) {
    for (Index y = 0; y < image.height; ++y) std::copy_n(blur.row(y), image.width, result.row(y));
  };
  side == 5 ? apply(Blur<2>(image, box_taps<2>())) : apply(Blur<7>(image, box_taps<7>()));
}

void shrink(ImageView<const float> image, ImageView<float> result) {
  struct Term {
    Index cell, pixel;
    float weight;
  };
  std::vector<Term> across;
  for (Index x = 0; x < result.width; ++x)
    for_each_covered(x, result.width, image.width, [&](Index at, float weight) { across.push_back({x, at, weight}); });
  // Neighbours in the list then add to different cells, and need not wait for each other.
  std::stable_sort(across.begin(), across.end(),
                   [](const Term& a, const Term& b) { return a.pixel % 8 < b.pixel % 8; });
  std::vector<float> line(image.width);
  for (Index y = 0; y < result.height; ++y) {
    std::fill(line.begin(), line.end(), 0.f);
    for_each_covered(y, result.height, image.height, [&](Index at, float weight) {
      std::transform(line.begin(), line.end(), image.row(at), line.begin(),
                     [=](float sum, float value) { return sum + weight * value; });
    });
    std::fill_n(result.row(y), result.width, 0.f);
    for (const auto& [cell, pixel, weight] : across) result.row(y)[cell] += weight * line[pixel];
  }
}

}  // namespace sparsight
