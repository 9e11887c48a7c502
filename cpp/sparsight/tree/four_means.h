// One round of k-means among four centres, for pixels laid out in vector registers.
#pragma once

#include <array>
#include <cstdint>

#include "sparsight/image/image.h"
#include "sparsight/linalg/pack.h"

namespace sparsight {

constexpr int kFeatures = 5;  // x, y and three of colour, scaled so that distances are Euclidean.
constexpr int kTileLanes = Pack<float>::kLanes;
using TileLanes = Pack<float>::Lanes;

struct PixelTile {
  std::array<TileLanes, kFeatures> features;
  TileLanes present;  // 1, or 0 in the lanes past the last pixel.
  TileLanes choice;   // The nearest centre, 0 to 3.
};

struct Cluster {
  std::array<float, kFeatures> centre{}, sum{};
  float size = 0;

  // Moves to the mean of the pixels that chose it.
  void settle() {
    for (int f = 0; f < kFeatures && size > 0; ++f) centre[f] = sum[f] / size;
    sum = {};
    size = 0;
  }
};

// Fills ceil(count / kTileLanes) tiles from the pixels with these indices.
inline void gather_tiles(PlanesView<const float> colour, const std::int32_t* pixels, Index count, float position_scale,
                         PixelTile* tiles) {
  const double inverse_width = 1.0 / double(colour.width);
  const auto width = static_cast<std::int32_t>(colour.width);
  for (Index first = 0; first < count; first += kTileLanes, ++tiles) {
    std::int32_t at[kTileLanes];
    for (int lane = 0; lane < kTileLanes; ++lane) at[lane] = pixels[std::min(first + lane, count - 1)];
    for (int lane = 0; lane < kTileLanes; ++lane) {
      const auto y = static_cast<std::int32_t>((at[lane] + 0.5) * inverse_width);
      tiles->features[0][lane] = float(at[lane] - y * width) * position_scale;
      tiles->features[1][lane] = float(y) * position_scale;
      tiles->present[lane] = lane < int(std::min<Index>(count - first, kTileLanes));
    }
    for (int plane = 0; plane < 3; ++plane) {
      const float* values = colour.plane(plane < colour.count ? plane : 0);
      for (int lane = 0; lane < kTileLanes; ++lane) tiles->features[2 + plane][lane] = values[at[lane]];
      if (plane >= colour.count) tiles->features[2 + plane].setZero();
    }
  }
}

inline void choose_nearest(PixelTile* tiles, Index count, const std::array<Cluster*, 4>& clusters) {
  for (PixelTile* tile = tiles; tile < tiles + count; ++tile) {
    TileLanes nearest = TileLanes::Constant(INFINITY), choice = TileLanes::Zero();
    for (int c = 0; c < 4; ++c) {
      TileLanes distance = TileLanes::Zero();
      for (int f = 0; f < kFeatures; ++f) distance += (tile->features[f] - clusters[c]->centre[f]).square();
      choice = distance.cwiseTypedLess(nearest).select(TileLanes::Constant(float(c)), choice);
      nearest = nearest.min(distance);
    }
    tile->choice = choice;
  }
}

inline void add_to_chosen(const PixelTile* tiles, Index count, const std::array<Cluster*, 4>& clusters) {
  for (int c = 0; c < 4; ++c) {
    std::array<TileLanes, kFeatures> sum;
    for (TileLanes& lanes : sum) lanes.setZero();
    TileLanes size = TileLanes::Zero();
    for (const PixelTile* tile = tiles; tile < tiles + count; ++tile) {
      const TileLanes member = tile->choice.cwiseTypedEqual(float(c)).select(tile->present, TileLanes::Zero());
      size += member;
      for (int f = 0; f < kFeatures; ++f) sum[f] += member * tile->features[f];
    }
    clusters[c]->size += size.sum();
    for (int f = 0; f < kFeatures; ++f) clusters[c]->sum[f] += sum[f].sum();
  }
}

}  // namespace sparsight
