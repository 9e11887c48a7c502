#include "sparsight/background/low_rank.h"

#include <cmath>

#include "sparsight/require.h"
#include "sparsight/tensor/spectral_shrinker.h"

namespace sparsight {
namespace {

constexpr double kThreshold = 0.7;  // Of the largest singular value that noise alone would have.

}  // namespace

void subtract_low_rank(PlanesView<Half> band, PlanesView<const std::uint8_t> spots, ImageView<const float> limit,
                       float sigma) {
  require(spots.count == band.count && spots.size() == band.size() && limit.size() == band.size(),
          "the images must have one size");
  const Index width = band.width;
  Tensor<float> tensor({width, band.count, band.height}, true);
  const auto strides = tensor.view().strides;
  const auto for_each_row = [&](const auto& visit) {
    for (Index t = 0; t < band.count; ++t) {
      for (Index y = 0; y < band.height; ++y) {
        const auto with = [&](auto step) {
          visit(t, y, band.plane(t) + y * width, tensor.slice(y) + t * strides[1], step);
        };
        strides[0] == 1 ? with(std::integral_constant<Index, 1>()) : with(strides[0]);
      }
    }
  };
  for (Index y = 0; y < band.height; ++y) {
    for (Index col = 0; col < tensor.cols(); ++col)
      std::fill_n(tensor.slice(y) + col * tensor.padded_rows() + tensor.rows(), tensor.padded_rows() - tensor.rows(),
                  0);
  }
  for_each_row([&](Index t, Index y, const Half* values, float* __restrict tamed, auto step) {
    const std::uint8_t* is_spot = spots.plane(t) + y * width;
    const float* most = limit.row(y);
    for (Index x = 0; x < width; ++x) {
      const float value = std::min(std::max(known(values[x]), -most[x]), most[x]);
      tamed[x * step] = is_spot[x] == 0 ? value : 0;
    }
  });
  ThreadPool pool(1);
  TubeTransform<float> transform(tensor, 1);
  transform.forward(tensor, pool);
  const double of_noise = sigma * std::sqrt(band.height) * (std::sqrt(width) + std::sqrt(band.count));
  SpectralShrinker<float>(pool, 0).apply(tensor, kThreshold * of_noise, 0);
  transform.inverse(tensor, pool);
  for_each_row([&](Index, Index, Half* __restrict values, const float* low_rank, auto step) {
    for (Index x = 0; x < width; ++x) values[x] = narrowed(widened(values[x]) - low_rank[x * step]);
  });
}

}  // namespace sparsight
