#include "sparsight/background/regression.h"

#include <Eigen/Core>

#include "sparsight/require.h"

namespace sparsight {

void add_observation(const Observation& observation, PlanesView<float> sums) {
  const auto& [frame, background, noise, weights, regressors, limit, gain, offset] = observation;
  const Index planes = frame.count, vectors = Index(regressors.size()), normals = vectors * (vectors + 1) / 2;
  for (const auto& each : {frame, background, noise})
    require(each.count == planes && each.size() == sums.size(), "the images must have one size");
  require(weights.size() == sums.size() && sums.count == normals + (vectors + 2) * planes, "the sums do not fit");
  Eigen::ArrayXf error(sums.width), value(sums.width);
  for (Index first = 0; first < sums.size(); first += sums.width) {
    const auto in = [&](const float* plane) { return Eigen::Map<const Eigen::ArrayXf>(plane + first, sums.width); };
    const auto sum = [&](Index index) { return Eigen::Map<Eigen::ArrayXf>(sums.plane(index) + first, sums.width); };
    const auto weight = in(weights.data);
    for (Index i = 0, index = 0; i < vectors; ++i) {
      for (Index j = i; j < vectors; ++j) sum(index++) += regressors[i] * regressors[j] * weight;
    }
    for (Index plane = 0; plane < planes; ++plane) {
      const auto most = limit * in(noise.plane(plane));
      error = (in(frame.plane(plane)) - in(background.plane(plane))).max(-most).min(most);
      value = (in(background.plane(plane)) + error - (plane ? 0 : offset)) * (1 / gain);
      for (Index i = 0; i < vectors; ++i) sum(normals + i * planes + plane) += regressors[i] * weight * value;
      sum(normals + vectors * planes + plane) += weight * value.square();
      sum(normals + (vectors + 1) * planes + plane) += weight * error.square();
    }
  }
}

}  // namespace sparsight
