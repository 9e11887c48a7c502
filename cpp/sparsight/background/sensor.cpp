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

void subtract_base(ImageView<float> image, ImageView<const float> base, float limit, ImageView<Half> remainder) {
  require(image.height == base.height && image.width == base.width, "the images must have one size");
  const Index width = image.width;
  Eigen::ArrayXf down = Eigen::ArrayXf::Zero(width), counts = down, across(image.height), clipped(width), known(width);
  for (Index y = 0; y < image.height; ++y) {
    float* __restrict changes = image.row(y), * __restrict own = clipped.data(), * __restrict is_known = known.data();
    for (Index x = 0; x < width; ++x) {
      const float change = changes[x] -= base.row(y)[x];
      is_known[x] = change == change ? 1.f : 0.f;
      own[x] = change == change ? std::min(std::max(change, -limit), limit) : 0;
    }
    across[y] = clipped.sum() / std::max(known.sum(), kShortestStripe);
    down += clipped;
    counts += known;
  }
  down /= counts.max(kShortestStripe);
  for (Index y = 0; y < image.height; ++y) {
    clipped = columns_of(image).col(y) - down - across[y];
    narrow(clipped.data(), width, remainder.row(y));
  }
}

}  // namespace sparsight
