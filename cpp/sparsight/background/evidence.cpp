#include "sparsight/background/evidence.h"

#include "sparsight/background/light.h"
#include "sparsight/image/strip.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr float kDarkestShadow = 0.5f;   // As a share of the light.
constexpr float kShadowCost = 0.1f;      // The share of its squared difference that a shadow still counts.
constexpr float kShadowTexture = 0.03f;  // The unevenness of the ratio of light that counts as one unit.
constexpr float kOutlineShare = 0.25f;
constexpr Index kStripPixels = 16'000;

using Row = Eigen::Map<Eigen::ArrayXf>;

void require_alike(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise) {
  for (const auto& other : {background, noise}) {
    require(
        other.count == frame.count && other.height == frame.height && other.width == frame.width && frame.size() > 0,
        "the frame must have the size of the background");
  }
}

}  // namespace

void squared_distance(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                      ImageView<float> result) {
  require_alike(frame, background, noise);
  Eigen::ArrayXf sum(frame.width);  // In place, rounding would depend on the address.
  for (Index y = 0; y < frame.height; ++y) {
    sum.setZero();
    for (Index plane = 0; plane < frame.count; ++plane) {
      const auto of = [&](PlanesView<const float> planes) {
        return Eigen::Map<const Eigen::ArrayXf>(planes.plane(plane) + y * frame.width, frame.width);
      };
      sum += ((of(frame) - of(background)) / of(noise)).square();
    }
    std::copy_n(sum.data(), frame.width, result.row(y));
  }
}

void weigh_evidence(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                    const EvidenceOptions& options, ImageView<float> evidence) {
  require_alike(frame, background, noise);
  constexpr Index kMargin = 4;
  const Index width = frame.width, strips = ceil_div(frame.height, std::clamp<Index>(kStripPixels / width, 16, 64));
  const Index rows = ceil_div(frame.height, strips);
  Strip strip(width, rows, kMargin);
  Strip::Values light(strip.size()), contrast(strip.size()), light_squared, nearby;
  Eigen::ArrayXXf plain(width, rows), shaded(width, rows);  // Squared evidence, and the same if this is a shadow.
  Eigen::ArrayXf shadow(width), precision(width);
  for (Index top = 0; top < frame.height; top += rows) {
    const Index count = std::min(rows, frame.height - top);
    const auto in = [&](Strip::Values& values, Index y) { return Row(strip.row(values, y), width); };
    for (Index y = -kMargin; y < rows + kMargin; ++y) {
      const Index start = std::clamp<Index>(top + y, 0, frame.height - 1) * width;
      const auto of = [&](PlanesView<const float> planes, Index plane) {
        return Eigen::Map<const Eigen::ArrayXf>(planes.plane(plane) + start, width);
      };
      const auto change = [&](Index plane) { return (of(frame, plane) - of(background, plane)).square(); };
      in(light, y) = (of(frame, 0).max(0) + kFlare) / (of(background, 0).max(0) + kFlare);
      in(contrast, y) = change(0);
      for (Index plane = 1; plane < frame.count; ++plane) in(contrast, y) += change(plane);
      in(contrast, y) = in(contrast, y).sqrt();
      strip.repeat_edges(light, y);
      strip.repeat_edges(contrast, y);
      if (y < 0 || y >= count) continue;

      shadow = in(light, y).max(kDarkestShadow).min(1);
      precision = of(noise, 0).square().inverse();
      plain.col(y) = change(0) * precision;
      shaded.col(y) = kShadowCost * plain.col(y) +
                      (of(frame, 0) + kFlare - shadow * (of(background, 0) + kFlare)).square() * precision;
      for (Index plane = 1; plane < frame.count; ++plane) {
        precision = of(noise, plane).square().inverse();
        plain.col(y) += change(plane) * precision;
        shaded.col(y) += (of(frame, plane) - shadow * of(background, plane)).square() * precision;
      }
    }
    light_squared = light.square();
    strip.mean<2>(light);
    strip.mean<2>(light_squared);
    nearby = contrast;
    strip.mean<1>(nearby);
    strip.largest<3>(nearby);
    for (Index y = 0; y < count; ++y) {
      const auto unevenness = (in(light_squared, y) / in(light, y).square() - 1).max(0);
      if (options.shadows)
        plain.col(y) = plain.col(y).min(shaded.col(y) + unevenness * (1 / (kShadowTexture * kShadowTexture)));
      Row result(evidence.row(top + y), width);
      result = plain.col(y).sqrt();
      if (options.outline)
        result = in(contrast, y).cwiseTypedGreater(kOutlineShare * in(nearby, y)).select(result, 0.f);
    }
  }
}

}  // namespace sparsight
