#include "sparsight/background/local_light.h"

#include <Eigen/Core>

#include "sparsight/background/light.h"
#include "sparsight/image/blur.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

using Values = Eigen::ArrayXXf;  // A column for each row of the image.

constexpr float kTextureKept = 0.25f;  // The share of the ground's texture that a light may change.
constexpr float kFineSigma = 2;

Values copy_of(ImageView<const float> image) { return Eigen::Map<const Values>(image.data, image.width, image.height); }

template <int Radius>
Values blurred(const Values& image, const Taps<Radius>& taps = box_taps<Radius>()) {
  Values result(image.rows(), image.cols());
  Blur<Radius> blur({image.data(), image.cols(), image.rows()}, taps);
  for (Index y = 0; y < image.cols(); ++y) std::copy_n(blur.row(y), image.rows(), &result(0, y));
  return result;
}

template <class Condition>
Values ones_where(const Condition& condition) {
  return condition.select(Values::Ones(condition.rows(), condition.cols()), 0.f);
}

template <int Radius>
Values keeps_texture(const Values& ratio, const Values& level, const Values& doubt) {
  constexpr int kSide = 2 * Radius + 1;
  const auto texture = [](const Values& image) { return blurred<kSide>((image - blurred<Radius>(image)).square()); };
  const Values changed = texture(ratio), ground = texture(level);
  return ones_where((kTextureKept * ground - changed)
                        .min(ground - (doubt * (1.f / (2 * kSide + 1))).square())
                        .cwiseTypedGreater(0.f));
}

}  // namespace

bool local_gain(ImageView<const float> seen, ImageView<const float> expected, ImageView<const float> noise,
                ImageView<float> gain) {
  require(seen.size() > 0 && expected.size() == seen.size() && noise.size() == seen.size(),
          "the images must have one size");
  const Values own = copy_of(seen).max(0) + kFlare, usual = copy_of(expected).max(0) + kFlare;
  const Values doubt = copy_of(noise) / own.min(usual), ratio = (own / usual).log();
  const Values differs = ones_where(ratio.abs().cwiseTypedGreater(doubt));
  if (differs.maxCoeff() == 0) return false;
  const Values level = usual.log();
  const Values is_lit = keeps_texture<1>(ratio, level, doubt).max(keeps_texture<3>(ratio, level, doubt));
  if ((is_lit * differs).maxCoeff() == 0) return false;
  const Values weight = is_lit.max(ones_where(blurred<1>(differs).cwiseTypedEqual(0.f)));
  // Beside an object no window is clean. There the light is that of its row, as mains bands are, and of further off.
  const Eigen::Array<float, 1, Eigen::Dynamic> by_row = (weight * ratio).colwise().sum() / (weight.colwise().sum() + 1);
  const auto spread = [](const Values& image) -> Values {
    return blurred<8>(image, gaussian_taps<8>(kFineSigma)) + 0.1f * blurred<5>(blurred<5>(image));
  };
  Values field = (spread(weight * (ratio.rowwise() - by_row)) / (spread(weight) + 0.002f)).rowwise() + by_row;
  field = field.exp();
  std::copy_n(field.data(), field.size(), gain.data);
  return true;
}

}  // namespace sparsight
