// SLIC superpixels (Achanta et al.): k-means on colour and position, and the same again within each superpixel.
//
// Centres start on a grid, and the pixels of the block between four of them choose among those four. Each centre so
// reaches one grid step in every direction, as in SLIC, and a block's pixels can lie side by side in vector registers.
#pragma once

#include <cstdint>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct SlicOptions {
  double step;         // Of the grid, in pixels.
  double compactness;  // The difference of colour that counts as much as one step.
  int iterations;
};

// Some pixels, sorted into superpixels: superpixel j is pixels[starts[j]] to pixels[starts[j + 1] - 1].
struct Superpixels {
  std::vector<std::int32_t> pixels, starts{0};
};

// `colour` has one to three planes. With `wanted` (one byte a pixel), only the superpixels that hold a wanted pixel are
// returned, and only their surroundings are clustered.
Superpixels slic(PlanesView<const float> colour, const std::uint8_t* wanted, const SlicOptions& options);

// Divides each superpixel into at most four, in order, and notes the parent of each. `options.step` is not used: the
// step follows from each superpixel's size. Parts with no wanted pixel are left out.
Superpixels divide(PlanesView<const float> colour, const std::uint8_t* wanted, const Superpixels& whole,
                   const SlicOptions& options, std::vector<std::int32_t>& parents);

// Writes a label for every pixel. Parts smaller than `least_size` join a neighbour, and each label is connected.
void label_connected(const Superpixels& superpixels, Index least_size, ImageView<std::int32_t> labels);

}  // namespace sparsight
