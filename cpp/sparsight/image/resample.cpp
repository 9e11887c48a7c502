#include "sparsight/image/resample.h"

#include <cmath>
#include <vector>

#include "sparsight/linalg/pack.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

using Lanes = Pack<float>::Lanes;
constexpr int kLanes = Pack<float>::kLanes, kTaps = 6, kPad = kLanes + kTaps;

// For the pixels at -2 to 3, from a position `t` past pixel 0.
EIGEN_ALWAYS_INLINE std::array<Lanes, kTaps> weights(const Lanes& t) {
  const auto inner = [](const Lanes& s) -> Lanes { return ((13.f / 11 * s - 453.f / 209) * s - 3.f / 209) * s + 1; };
  const auto middle = [](const Lanes& s) -> Lanes { return ((-6.f / 11 * s + 270.f / 209) * s - 156.f / 209) * s; };
  const auto outer = [](const Lanes& s) -> Lanes { return ((1.f / 11 * s - 45.f / 209) * s + 26.f / 209) * s; };
  const Lanes u = 1 - t;
  return {outer(t), middle(t), inner(t), inner(u), middle(u), outer(u)};
}

}  // namespace

void resample(ImageView<const float> source, const Homography& to_source, float margin, ImageView<float> result) {
  require(source.size() > 0 && margin >= -1, "expected an image, and a margin of at least -1");
  const Index stride = source.width + 2 * kPad;
  Eigen::ArrayXf padded(stride * (source.height + 2 * kTaps));
  for (Index y = -kTaps; y < source.height + kTaps; ++y) {
    const float* row = source.row(std::clamp<Index>(y, 0, source.height - 1));
    float* out = std::fill_n(&padded[(y + kTaps) * stride], kPad, row[0]);
    std::fill_n(std::copy_n(row, source.width, out), kPad, row[source.width - 1]);
  }
  const Lanes lane = Lanes::LinSpaced(0, kLanes - 1), zero = Lanes::Zero();
  const auto linear = [&](int row, Index x, Index y) -> Lanes {
    const double* h = &to_source[3 * row];
    return float(h[0] * double(x) + h[1] * double(y) + h[2]) + float(h[0]) * lane;
  };
  for (Index y = 0; y < result.height; ++y) {
    for (Index x = 0; x < result.width; x += kLanes) {
      const Lanes scale = linear(2, x, y).inverse(), xs = linear(0, x, y) * scale, ys = linear(1, x, y) * scale;
      const Lanes room =
          xs.min(float(source.width - 1) - xs).min(ys.min(float(source.height - 1) - ys)) + 0 * (xs + ys);
      Lanes waiting = room.cwiseTypedGreaterOrEqual(margin).select(Lanes::Ones(), zero), values = Lanes::Constant(NAN);
      const Lanes left = xs.floor() - lane, top = ys.floor();
      const auto across = weights(xs - xs.floor()), down = weights(ys - top);
      // Each round serves all the lanes that share the first waiting lane's whole offset.
      for (int first = 0; waiting.maxCoeff() > 0;) {
        while (waiting[first] == 0) ++first;
        const float* corner = &padded[(Index(top[first]) + kTaps - 2) * stride + Index(left[first]) + kPad - 2];
        Lanes sum = zero;
        for (int j = 0; j < kTaps; ++j) {
          Lanes row = zero;
          for (int i = 0; i < kTaps; ++i) row += across[i] * Eigen::Map<const Lanes>(corner + j * stride + i);
          sum += down[j] * row;
        }
        const Lanes served =
            ((left - left[first]).abs() + (top - top[first]).abs()).cwiseTypedEqual(0.f).select(waiting, zero);
        values = served.select(sum, values);
        waiting -= served;
      }
      std::copy_n(values.data(), std::min<Index>(kLanes, result.width - x), result.row(y) + x);
    }
  }
}

}  // namespace sparsight
