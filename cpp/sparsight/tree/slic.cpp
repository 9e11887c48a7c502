#include "sparsight/tree/slic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "sparsight/require.h"
#include "sparsight/tree/four_means.h"

namespace sparsight {
namespace {

void validate(PlanesView<const float> colour, const SlicOptions& options) {
  require(colour.count >= 1 && colour.count <= 3, "the image must have one to three channels");
  require(colour.size() > 0 && colour.size() < INT32_MAX, "the image must have at least one pixel, and under 2^31");
  require(options.step >= 1, "there cannot be more superpixels than pixels");
  require(options.compactness > 0 && options.compactness < 1e9, "compactness must be positive, and below 1e9");
  require(options.iterations >= 1, "iterations must be at least 1");
}

int choice_of(const PixelTile* tiles, std::size_t pixel) {
  return static_cast<int>(tiles[pixel / kTileLanes].choice[pixel % kTileLanes]);
}

// One axis of the grid. Block b lies between centres b - 1 and b; the first and last blocks have one centre only.
struct Axis {
  Index length, centres;

  Axis(Index pixels, double step) : length(pixels), centres(std::max<Index>(std::lround(double(pixels) / step), 1)) {}
  Index block_start(Index block) const {
    return std::clamp<Index>(((2 * block - 1) * length + centres) / (2 * centres), 0, length);
  }
  Index before(Index block) const { return std::max<Index>(block - 1, 0); }
  Index after(Index block) const { return std::min(block, centres - 1); }
};

struct Block {
  Index top, bottom, left, right;
  std::array<Index, 4> centres;
  Index first_tile = 0, tiles = 0;

  Index size() const { return (bottom - top) * (right - left); }
};

std::vector<Block> make_blocks(const Axis& rows, const Axis& cols) {
  std::vector<Block> blocks;
  for (Index i = 0; i <= rows.centres; ++i) {
    for (Index j = 0; j <= cols.centres; ++j) {
      const Index upper = rows.before(i) * cols.centres, lower = rows.after(i) * cols.centres;
      blocks.push_back(
          {rows.block_start(i),
           rows.block_start(i + 1),
           cols.block_start(j),
           cols.block_start(j + 1),
           {upper + cols.before(j), upper + cols.after(j), lower + cols.before(j), lower + cols.after(j)}});
    }
  }
  return blocks;
}

// Keeps the blocks of every centre that can reach a wanted pixel.
void keep_surroundings(std::vector<Block>& blocks, Index centres, ImageView<const std::uint8_t> wanted) {
  std::vector<std::uint8_t> needed(centres, 0), any_in_column(wanted.width);
  Index scanned_top = -1, scanned_bottom = -1;
  for (const Block& block : blocks) {
    if (block.top != scanned_top || block.bottom != scanned_bottom) {
      std::fill(any_in_column.begin(), any_in_column.end(), 0);
      for (Index y = block.top; y < block.bottom; ++y) {
        std::transform(any_in_column.begin(), any_in_column.end(), wanted.row(y), any_in_column.begin(),
                       std::bit_or<>());
      }
      scanned_top = block.top, scanned_bottom = block.bottom;
    }
    if (std::any_of(any_in_column.begin() + block.left, any_in_column.begin() + block.right,
                    [](auto any) { return any; })) {
      for (Index centre : block.centres) needed[centre] = 1;
    }
  }
  const auto idle = [&](const Block& block) {
    return std::none_of(block.centres.begin(), block.centres.end(), [&](Index centre) { return needed[centre]; });
  };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), idle), blocks.end());
}

std::vector<Cluster> seed_clusters(PlanesView<const float> colour, const Axis& rows, const Axis& cols, float scale) {
  std::vector<Cluster> clusters(rows.centres * cols.centres);
  for (Index i = 0; i < rows.centres; ++i) {
    for (Index j = 0; j < cols.centres; ++j) {
      const Index y = (2 * i + 1) * rows.length / (2 * rows.centres),
                  x = (2 * j + 1) * cols.length / (2 * cols.centres);
      auto& centre = clusters[i * cols.centres + j].centre;
      centre = {float(x) * scale, float(y) * scale};
      for (Index plane = 0; plane < colour.count; ++plane)
        centre[2 + plane] = colour.plane(plane)[y * colour.width + x];
    }
  }
  return clusters;
}

// A counting sort of the blocks' pixels by their centre.
Superpixels collect(const std::vector<Block>& blocks, const PixelTile* tiles, const std::vector<std::int32_t>& pixels,
                    Index centres, const std::uint8_t* wanted) {
  const auto for_each_pixel = [&](const auto& visit) {
    const std::int32_t* pixel = pixels.data();
    for (const Block& block : blocks) {
      for (Index i = 0, size = block.size(); i < size; ++i)
        visit(block.centres[choice_of(tiles + block.first_tile, i)], *pixel++);
    }
  };
  std::vector<std::int32_t> next(centres, 0), kept(centres, wanted == nullptr);
  for_each_pixel([&](Index centre, std::int32_t pixel) {
    ++next[centre];
    if (wanted && wanted[pixel]) kept[centre] = 1;
  });
  Superpixels result;
  for (Index centre = 0; centre < centres; ++centre) {
    const std::int32_t size = std::exchange(next[centre], result.starts.back());
    if (kept[centre] && size > 0) result.starts.push_back(next[centre] + size);
  }
  result.pixels.resize(result.starts.back());
  for_each_pixel([&](Index centre, std::int32_t pixel) {
    if (kept[centre]) result.pixels[next[centre]++] = pixel;
  });
  return result;
}

// The first choice within a superpixel is the quadrant about its centroid.
void choose_quadrants(PixelTile* tiles, Index count, Index pixels) {
  TileLanes x = TileLanes::Zero(), y = x;
  for (Index t = 0; t < count; ++t)
    x += tiles[t].present * tiles[t].features[0], y += tiles[t].present * tiles[t].features[1];
  const float middle_x = x.sum() / float(pixels), middle_y = y.sum() / float(pixels);
  for (Index t = 0; t < count; ++t) {
    tiles[t].choice =
        tiles[t].features[0].cwiseTypedGreater(middle_x).select(TileLanes::Ones(), TileLanes::Zero()) +
        tiles[t].features[1].cwiseTypedGreater(middle_y).select(TileLanes::Constant(2), TileLanes::Zero());
  }
}

}  // namespace

Superpixels slic(PlanesView<const float> colour, const std::uint8_t* wanted, const SlicOptions& options) {
  validate(colour, options);
  const Axis rows(colour.height, options.step), cols(colour.width, options.step);
  const auto scale = static_cast<float>(options.compactness / options.step);
  std::vector<Cluster> clusters = seed_clusters(colour, rows, cols, scale);
  std::vector<Block> blocks = make_blocks(rows, cols);
  if (wanted) keep_surroundings(blocks, clusters.size(), {wanted, colour.height, colour.width});

  Index tile_count = 0, pixel_count = 0;
  for (Block& block : blocks) {
    block.first_tile = tile_count;
    tile_count += block.tiles = ceil_div(block.size(), kTileLanes);
    pixel_count += block.size();
  }
  const std::unique_ptr<PixelTile[]> tiles(new PixelTile[tile_count]);
  std::vector<std::int32_t> pixels(pixel_count);
  std::int32_t* end = pixels.data();
  for (const Block& block : blocks) {
    for (Index y = block.top; y < block.bottom; ++y, end += block.right - block.left) {
      std::iota(end, end + block.right - block.left, static_cast<std::int32_t>(y * colour.width + block.left));
    }
    gather_tiles(colour, end - block.size(), block.size(), scale, tiles.get() + block.first_tile);
  }

  for (int iteration = 1; iteration <= options.iterations; ++iteration) {
    for (const Block& block : blocks) {
      std::array<Cluster*, 4> near;
      for (int c = 0; c < 4; ++c) near[c] = &clusters[block.centres[c]];
      choose_nearest(tiles.get() + block.first_tile, block.tiles, near);
      if (iteration < options.iterations) add_to_chosen(tiles.get() + block.first_tile, block.tiles, near);
    }
    for (Cluster& cluster : clusters) cluster.settle();
  }
  return collect(blocks, tiles.get(), pixels, clusters.size(), wanted);
}

Superpixels divide(PlanesView<const float> colour, const std::uint8_t* wanted, const Superpixels& whole,
                   const SlicOptions& options, std::vector<std::int32_t>& parents) {
  validate(colour, options);
  require(
      !whole.starts.empty() && whole.starts.front() == 0 && whole.starts.back() == Index(whole.pixels.size()) &&
          std::adjacent_find(whole.starts.begin(), whole.starts.end(), std::greater_equal<>()) == whole.starts.end() &&
          std::all_of(whole.pixels.begin(), whole.pixels.end(), [&](auto at) { return at >= 0 && at < colour.size(); }),
      "the superpixels do not fit the image");
  Superpixels parts;
  const std::int32_t spare = whole.starts.back();
  parts.pixels.resize(spare + 1);
  std::vector<PixelTile> tiles;
  for (std::size_t parent = 0; parent + 1 < whole.starts.size(); ++parent) {
    const std::int32_t* pixels = &whole.pixels[whole.starts[parent]];
    const Index size = whole.starts[parent + 1] - whole.starts[parent], count = ceil_div(size, kTileLanes);
    if (Index(tiles.size()) < count) tiles.resize(count);
    gather_tiles(colour, pixels, size, static_cast<float>(options.compactness / std::sqrt(size / 4.0)), tiles.data());
    choose_quadrants(tiles.data(), count, size);
    std::array<Cluster, 4> clusters;
    for (Cluster& cluster : clusters) cluster.centre[0] = -1e15f;  // An empty quadrant stays empty.
    const std::array<Cluster*, 4> all{&clusters[0], &clusters[1], &clusters[2], &clusters[3]};
    for (int iteration = 0; iteration < options.iterations; ++iteration) {
      add_to_chosen(tiles.data(), count, all);
      for (Cluster& cluster : clusters) cluster.settle();
      choose_nearest(tiles.data(), count, all);
    }
    std::array<std::int32_t, 4> next{}, is_kept{};
    for (Index i = 0; i < size; ++i) {
      const int part = choice_of(tiles.data(), i);
      ++next[part];
      is_kept[part] |= wanted[pixels[i]] != 0;
    }
    for (int part = 0; part < 4; ++part) {
      // The pixels of a part that is left out all go to one spare place, which saves a branch.
      const std::int32_t part_size = std::exchange(next[part], is_kept[part] ? parts.starts.back() : spare);
      if (!is_kept[part]) continue;
      parts.starts.push_back(next[part] + part_size);
      parents.push_back(static_cast<std::int32_t>(parent));
    }
    for (Index i = 0; i < size; ++i) {
      const int part = choice_of(tiles.data(), i);
      parts.pixels[next[part]] = pixels[i];
      next[part] += is_kept[part];
    }
  }
  parts.pixels.resize(parts.starts.back());
  return parts;
}

}  // namespace sparsight
