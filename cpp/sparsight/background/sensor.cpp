#include "sparsight/background/sensor.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "sparsight/background/coefficients.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr double kLightSamples = 1500;
constexpr float kUsualGain = 0.1f;     // How much it changes. This scales the fit's prior.
constexpr float kShortestStripe = 30;  // Pixels.

template <class Value>
auto columns_of(ImageView<Value> image) {
  using Array = Eigen::ArrayXX<std::remove_const_t<Value>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<Value>, const Array, Array>>(image.data, image.width,
                                                                                    image.height);
}

}  // namespace

void match_light(ImageView<float> image, ImageView<const float> base) {
  require(image.height == base.height && image.width == base.width, "the images must have one size");
  const Index step = std::max<Index>(Index(std::sqrt(double(image.size()) / kLightSamples)), 1);
  std::vector<float> levels, changes;
  for (Index y = 0; y < image.height; y += step) {
    for (Index x = 0; x < image.width; x += step) {
      const float change = image.row(y)[x] - base.row(y)[x];
      if (!std::isnan(change)) levels.push_back(base.row(y)[x]), changes.push_back(change);
    }
  }
  const auto count = static_cast<Index>(changes.size());
  if (count == 0) return;
  // Copied, as the order of a sum over a map depends on its address.
  const Eigen::ArrayXf expected = Eigen::Map<Eigen::ArrayXf>(levels.data(), count);
  Eigen::ArrayXf target = Eigen::Map<Eigen::ArrayXf>(changes.data(), count);
  std::nth_element(changes.begin(), changes.begin() + count / 2, changes.end());
  const float level = expected.mean(), offset = changes[count / 2];
  target -= offset;
  Eigen::ArrayXXf design = Eigen::ArrayXXf::Ones(count, 2);
  design.col(0) = kUsualGain * (expected - level);
  const auto fit = fit_coefficients({design.data(), 2, 1, count}, {target.data(), 1, count}).values;
  const float gain = std::clamp(1 + kUsualGain * fit[0], 0.5f, 2.f);
  columns_of(image) = columns_of(image) * (1 / gain) + (level - (level + offset + fit[1]) / gain);
}

void subtract_base(ImageView<float> image, ImageView<const float> base, ImageView<std::uint8_t> seen) {
  require(image.size() == base.size(), "the images must have one size");
  float* __restrict values = image.data;
  std::uint8_t* __restrict is_seen = seen.data;
  for (Index i = 0, size = image.size(); i < size; ++i) {
    const float change = values[i] - base.data[i];
    is_seen[i] = change == change;
    values[i] = change == change ? change : 0;
  }
}

void remove_stripes(ImageView<float> remainder, ImageView<const std::uint8_t> seen, float limit) {
  require(remainder.height == seen.height && remainder.width == seen.width, "the images must have one size");
  auto rows = columns_of(remainder);
  Eigen::ArrayXf down = Eigen::ArrayXf::Zero(seen.width), counts = down, across(seen.height), clipped, known = down;
  for (Index y = 0; y < seen.height; ++y) {
    std::copy_n(seen.row(y), seen.width, known.data());
    clipped = rows.col(y).max(-limit).min(limit);
    across[y] = clipped.sum() / std::max(known.sum(), kShortestStripe);
    down += clipped;
    counts += known;
  }
  down /= counts.max(kShortestStripe);
  for (Index y = 0; y < seen.height; ++y) {
    std::copy_n(seen.row(y), seen.width, known.data());
    rows.col(y) = (rows.col(y) - down - across[y]) * known;
  }
}

}  // namespace sparsight
