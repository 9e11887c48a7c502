#include "sparsight/background/regression.h"

#include <algorithm>
#include <functional>

#include "sparsight/require.h"

namespace sparsight {
namespace {

// A plain loop. Eigen's would round by the address of the sums, which depends on where a run keeps them.
void add_products(float factor, const float* a, const float* b, Index count, float* __restrict sums) {
  for (Index i = 0; i < count; ++i) sums[i] += factor * a[i] * b[i];
}

}  // namespace

void add_observation(const Observation& observation, PlanesView<float> sums) {
  const auto& [frame, background, noise, weights, regressors, limit, gain, offset] = observation;
  const Index planes = frame.count, vectors = Index(regressors.size()), normals = vectors * (vectors + 1) / 2;
  for (const auto& each : {frame, background, noise})
    require(each.count == planes && each.size() == sums.size(), "the images must have one size");
  require(weights.size() == sums.size() && sums.count == normals + (vectors + 2) * planes, "the sums do not fit");
  const Index width = sums.width;
  std::vector<float> ones(width, 1), error(width), value(width), weighted_error(width), weighted_value(width);
  for (Index first = 0; first < sums.size(); first += width) {
    const auto add = [&](Index index, float factor, const float* a, const std::vector<float>& b) {
      add_products(factor, a, b.data(), width, sums.plane(index) + first);
    };
    const float* weight = weights.data + first;
    for (Index i = 0, index = 0; i < vectors; ++i) {
      for (Index j = i; j < vectors; ++j) add(index++, regressors[i] * regressors[j], weight, ones);
    }
    for (Index plane = 0; plane < planes; ++plane) {
      const float *own = frame.plane(plane) + first, *expected = background.plane(plane) + first;
      const float *sigma = noise.plane(plane) + first, most = limit, shift = plane ? 0 : offset, scale = 1 / gain;
      for (Index x = 0; x < width; ++x)
        error[x] = std::min(std::max(own[x] - expected[x], -most * sigma[x]), most * sigma[x]);
      for (Index x = 0; x < width; ++x) value[x] = (expected[x] + error[x] - shift) * scale;
      std::transform(error.begin(), error.end(), weight, weighted_error.begin(), std::multiplies<>());
      std::transform(value.begin(), value.end(), weight, weighted_value.begin(), std::multiplies<>());
      for (Index i = 0; i < vectors; ++i) add(normals + i * planes + plane, regressors[i], weight, value);
      add(normals + vectors * planes + plane, 1, weighted_value.data(), value);
      add(normals + (vectors + 1) * planes + plane, 1, weighted_error.data(), error);
    }
  }
}

}  // namespace sparsight
