#include "sparsight/background/regression.h"

#include <algorithm>
#include <cmath>

#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr float kHundredth = 0.01f;

// Plain loops. Eigen's would round by the address of the sums, which depends on where a run keeps them.
void add_scaled(float factor, const float* values, Index count, float* __restrict sums) {
  for (Index i = 0; i < count; ++i) sums[i] += factor * values[i];
}

}  // namespace

void add_observation(const Observation& observation, PlanesView<float> sums) {
  const auto& [frame, background, noise, weights, regressors, limit, gain, offset] = observation;
  const Index planes = frame.count, vectors = Index(regressors.size()), normals = vectors * (vectors + 1) / 2;
  for (const auto& each : {frame, background, noise})
    require(each.count == planes && each.size() == sums.size(), "the images must have one size");
  require(weights.size() == sums.size() && sums.count == normals + (vectors + 2) * planes, "the sums do not fit");
  const Index width = sums.width;
  std::vector<float> weight_line(width), weighted_line(width);
  float* __restrict weight = weight_line.data(), * __restrict weighted = weighted_line.data();
  for (Index first = 0; first < sums.size(); first += width) {
    const auto sum = [&](Index index) { return sums.plane(index) + first; };
    std::transform(weights.data + first, weights.data + first + width, weight,
                   [](std::uint8_t each) { return (float(each) + kHundredth) * kHundredth; });
    for (Index i = 0, index = 0; i < vectors; ++i) {
      for (Index j = i; j < vectors; ++j) add_scaled(regressors[i] * regressors[j], weight, width, sum(index++));
    }
    for (Index plane = 0; plane < planes; ++plane) {
      const float *own = frame.plane(plane) + first, *expected = background.plane(plane) + first;
      const float *sigma = noise.plane(plane) + first, most = limit, shift = plane ? 0 : offset, scale = 1 / gain;
      const auto add_squares = [=](float* __restrict values, float* __restrict squares, float* __restrict errors) {
        for (Index x = 0; x < width; ++x) {
          const float error = std::min(std::max(own[x] - expected[x], -most * sigma[x]), most * sigma[x]);
          const float value = (expected[x] + error - shift) * scale;
          values[x] = weight[x] * value, squares[x] += values[x] * value, errors[x] += weight[x] * error * error;
        }
      };
      add_squares(weighted, sum(normals + vectors * planes + plane), sum(normals + (vectors + 1) * planes + plane));
      for (Index i = 0; i < vectors; ++i) add_scaled(regressors[i], weighted, width, sum(normals + i * planes + plane));
    }
  }
}

void learn_frame(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                 ImageView<const std::uint8_t> limits, float step, PlanesView<float> mean, PlanesView<float> variance) {
  const auto fits = [&](const auto& each) { return each.count == frame.count && each.size() == limits.size(); };
  require(fits(frame) && fits(background) && fits(noise) && fits(mean) && fits(variance),
          "the images must have one size");
  for (Index plane = 0; plane < frame.count; ++plane) {
    const float *own = frame.plane(plane), *expected = background.plane(plane), *sigma = noise.plane(plane);
    const auto learn = [=](float* __restrict means, float* __restrict squares) {
      for (Index i = 0, size = limits.size(); i < size; ++i) {
        const float limit = float(limits.data[i]), rate = limit > 0 ? step : 0;
        const float error = std::min(std::abs(own[i] - expected[i]), limit / 2 * sigma[i]);
        means[i] += rate * (own[i] - means[i]), squares[i] += rate * (error * error - squares[i]);
      }
    };
    learn(mean.plane(plane), variance.plane(plane));
  }
}

}  // namespace sparsight
