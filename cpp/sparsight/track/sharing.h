// Finds known objects in a mask, and shares its pixels out among them.
//
// An object is a box and a look: a grid over the box, with a colour and the share of each cell that it fills. A pixel
// counts only for the object that explains it best, so those that touch or hide each other are placed jointly.
#pragma once

#include <cstdint>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

constexpr Index kLookCells = 16;  // Along each side.

struct Cell {
  float fill, colour[3];
};

struct Figure {
  double x, y, width, height;  // The box's centre and size. Pixel i reaches from i to i + 1.
  double reach;                // How far it may be from there.
  const Cell* look;
};

struct Picture {
  const std::uint8_t* pixels;
  Index channels;                       // 1 or 3, side by side.
  ImageView<const std::int32_t> parts;  // The mask's connected parts, from 1.
};

// The pixels of one part that one figure has.
struct Share {
  std::int64_t figure, part;  // The figure is -1 if none lies on the part.
  std::int64_t is_beyond;     // These lie well outside the box, though no other figure is nearer.
  std::int64_t area, left, top, right, bottom, sum_x, sum_y;
};

// Moves each figure to where it fits best, at a cost that grows with the distance.
void place_figures(const Picture& picture, std::vector<Figure>& figures);

// Replaces each part's number in `parts` by 1 + the position of the pixel's share.
std::vector<Share> share_out(const Picture& picture, const std::vector<Figure>& figures, Index part_count,
                             std::int32_t* parts);

// Brings a look towards what its box shows, by `rate`. `holders` says whose each share is. What another figure has may
// hide this one, so it changes nothing.
void learn_look(const Picture& picture, const std::vector<std::int64_t>& holders, std::int64_t own,
                const Figure& figure, float rate, Cell* look);

}  // namespace sparsight
