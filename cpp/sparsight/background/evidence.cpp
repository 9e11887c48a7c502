#include "sparsight/background/evidence.h"

#include "sparsight/image/strip.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr float kDarkestShadow = 0.5f;   // As a share of the light.
constexpr float kShadowCost = 0.1f;      // The share of its squared difference that a shadow still counts.
constexpr float kShadowTexture = 0.03f;  // The unevenness of the ratio of light that counts as one unit.
constexpr float kFlare = 8;              // Added to both sides of a ratio, so that black gives no wild one.
constexpr float kOutlineShare = 0.25f;

}  // namespace

void weigh_evidence(PlanesView<const float> frame, PlanesView<const float> background, PlanesView<const float> noise,
                    const EvidenceOptions& options, ImageView<float> evidence) {
  for (const auto& other : {background, noise}) {
    require(
        other.count == frame.count && other.height == frame.height && other.width == frame.width && frame.size() > 0,
        "the frame must have the size of the background");
  }
  constexpr Index kRows = 40;
  Strip strip(frame.height, frame.width, kRows, 4);
  Strip::Values seen, expected, spread, plain, shaded, contrast, light, mean, mean_square;
  for (Index top = 0; top < frame.height; top += kRows) {
    for (Index plane = 0; plane < frame.count; ++plane) {
      strip.load(frame.plane(plane), top, seen);
      strip.load(background.plane(plane), top, expected);
      strip.load(noise.plane(plane), top, spread);
      spread = spread.square().inverse();
      if (plane == 0) {
        contrast = (seen - expected).square();
        plain = contrast * spread;
        light = (seen.max(0) + kFlare) / (expected.max(0) + kFlare);
        mean = light;
        mean_square = light.square();
        strip.mean<2>(mean);
        strip.mean<2>(mean_square);
        light = light.max(kDarkestShadow).min(1);
        shaded = kShadowCost * plain + (mean_square / mean.square() - 1).max(0) / (kShadowTexture * kShadowTexture) +
                 (seen + kFlare - light * (expected + kFlare)).square() * spread;
      } else {
        contrast += (seen - expected).square();
        plain += (seen - expected).square() * spread;
        shaded += (seen - light * expected).square() * spread;
      }
    }
    if (options.shadows) plain = plain.min(shaded);
    plain = plain.sqrt();
    if (options.outline) {
      mean = contrast = contrast.sqrt();
      strip.mean<1>(mean);
      strip.largest<3>(mean);
      plain = contrast.cwiseTypedGreater(kOutlineShare * mean).select(plain, 0.f);
    }
    strip.store(plain, top, evidence.data);
  }
}

}  // namespace sparsight
