#include "sparsight/image/filters.h"

#include <algorithm>

#include "sparsight/image/blur.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr float kSpotSigma = 0.9f;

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

}  // namespace

void fine_detail(ImageView<const float> image, ImageView<float> result) {
  Blur<2> narrow(image, {6 / 16.f, 4 / 16.f, 1 / 16.f});
  Blur<5> wide(image, box_taps<5>());
  for (Index y = 0; y < image.height; ++y) subtract(narrow.row(y), wide.row(y), image.width, result.row(y));
}

void spot_response(ImageView<const float> image, std::optional<ImageView<const float>> offset,
                   ImageView<float> result) {
  require(!offset || offset->size() == image.size(), "the images must have one size");
  Blur<3> spot(image, gaussian_taps<3>(kSpotSigma));
  Blur<7> surround(image, gaussian_taps<7>(kSurroundSigma));
  for (Index y = 0; y < image.height; ++y) {
    subtract(spot.row(y), surround.row(y), image.width, result.row(y));
    if (offset) subtract(result.row(y), offset->row(y), image.width, result.row(y));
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
