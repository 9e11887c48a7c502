#include "sparsight/background/coefficients.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "sparsight/linalg/matrix.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr int kRounds = 6;

float lower_quartile(const Eigen::ArrayXf& values) {
  Eigen::ArrayXf sample = values(Eigen::seq(0, values.size() - 1, 1 + values.size() / 256));
  std::nth_element(sample.begin(), sample.begin() + sample.size() / 4, sample.end());
  return sample[sample.size() / 4];
}

}  // namespace

Coefficients fit_coefficients(PlanesView<const float> design, ImageView<const float> target) {
  require(design.height == target.height && design.width == target.width && target.size() > 0,
          "the design and the target must cover the same pixels");
  using Samples = Eigen::Map<const Eigen::ArrayXXf>;
  const auto vector = [&](Index k) { return Samples(design.plane(k), design.width, design.height); };
  const Index count = design.count;
  Vector<double> coefficients = Vector<double>::Zero(count), gradient(count);
  Matrix<double> normal(count, count);
  Eigen::ArrayXXf residual = Samples(target.data, target.width, target.height), weighted;
  Eigen::ArrayXf errors(target.width), weights;
  for (int round = 0;; ++round) {
    errors.setZero();
    for (Index channel = 0; channel < target.height; ++channel) errors += residual.col(channel).square();
    const float quartile = lower_quartile(errors);
    if (round == kRounds) return {{coefficients.begin(), coefficients.end()}, quartile};
    weights = (1 + errors / (3 * std::max(quartile, 1.f))).square().inverse();
    for (Index k = 0; k < count; ++k) {
      weighted = vector(k).colwise() * weights;
      // A unit prior on each coefficient settles those that the visible pixels leave open.
      gradient[k] = (weighted * residual).sum() - coefficients[k];
      for (Index j = 0; j <= k; ++j) normal(k, j) = normal(j, k) = (weighted * vector(j)).sum() + (j == k);
    }
    const Vector<double> step = normal.ldlt().solve(gradient);
    coefficients += step;
    for (Index k = 0; k < count; ++k) residual -= float(step[k]) * vector(k);
  }
}

}  // namespace sparsight
