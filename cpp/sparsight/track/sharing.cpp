#include "sparsight/track/sharing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "sparsight/search.h"

namespace sparsight {
namespace {

constexpr float kColourSpread = 18;  // Levels.
constexpr float kAnyColour = 0.3f;   // What a pixel of the mask is worth whatever its colour. The right one makes it 1.
constexpr float kMissCost = 0.3f;    // Of a cell on the background.
constexpr float kHiddenWorth = 0.15f;  // The share that a pixel is still worth when another figure explains it.
constexpr float kMoveCost = 0.25f;     // Of a move by the reach, as a share of a perfect fit.
constexpr double kClaim = 0.2;         // Of the smaller of a figure and a part: the overlap that gives a claim.
constexpr double kMargin = 0.35;       // Of a box's size.

Index floored(double value) { return Index(std::floor(value)); }

bool shows(const Picture& picture, Index x, Index y) {
  return x >= 0 && y >= 0 && x < picture.parts.width && y < picture.parts.height;
}

const std::uint8_t* pixel_at(const Picture& picture, Index x, Index y) {
  return picture.pixels + (y * picture.parts.width + x) * picture.channels;
}

float likeness(const Picture& picture, const Cell& cell, Index x, Index y) {
  const std::uint8_t* pixel = pixel_at(picture, x, y);
  float squares = 0;
  for (Index c = 0; c < picture.channels; ++c) squares += (pixel[c] - cell.colour[c]) * (pixel[c] - cell.colour[c]);
  const float spread = kColourSpread * kColourSpread * float(picture.channels);
  return spread / (spread + squares);
}

float worth(const Picture& picture, const Cell& cell, Index x, Index y) {
  return cell.fill * (kAnyColour + (1 - kAnyColour) * likeness(picture, cell, x, y));
}

float worth(const Picture& picture, const Figure& figure, Index x, Index y) {
  const double right = double(x) + 0.5 - figure.x, below = double(y) + 0.5 - figure.y;
  if (2 * std::abs(right) > figure.width || 2 * std::abs(below) > figure.height) return 0;
  const double across = (right / figure.width + 0.5) * kLookCells, down = (below / figure.height + 0.5) * kLookCells;
  if (across >= kLookCells || down >= kLookCells) return 0;
  return worth(picture, figure.look[Index(down) * kLookCells + Index(across)], x, y);
}

using Grid = std::array<Index, kLookCells>;

// The pixels under them, along one axis.
Grid cell_middles(double centre, double size) {
  Grid pixels;
  for (Index cell = 0; cell < kLookCells; ++cell)
    pixels[cell] = floored(centre + ((double(cell) + 0.5) / kLookCells - 0.5) * size);
  return pixels;
}

// Calls visit(the cell's position, x, y) for each cell whose middle is in the picture.
template <class Visit>
void for_each_cell(const Picture& picture, const Figure& figure, const Visit& visit) {
  const Grid columns = cell_middles(figure.x, figure.width), rows = cell_middles(figure.y, figure.height);
  for (Index row = 0; row < kLookCells; ++row) {
    for (Index column = 0; column < kLookCells; ++column) {
      if (shows(picture, columns[column], rows[row])) visit(row * kLookCells + column, columns[column], rows[row]);
    }
  }
}

float filled_cells(const Figure& figure) {
  float sum = 1e-3f;
  for (Index cell = 0; cell < kLookCells * kLookCells; ++cell) sum += figure.look[cell].fill;
  return sum;
}

Cell mean_cell(const Figure& figure) {
  Cell mean{1, {}};
  const float whole = filled_cells(figure);
  for (Index cell = 0; cell < kLookCells * kLookCells; ++cell) {
    for (int c = 0; c < 3; ++c) mean.colour[c] += figure.look[cell].fill * figure.look[cell].colour[c] / whole;
  }
  return mean;
}

// How well a figure fits at places near where it is expected, among others that stay where they are.
class Fitter {
 public:
  Fitter(const Picture& picture, const Figure& figure, const std::vector<const Figure*>& others)
      : picture_(picture), figure_(figure), others_(others) {
    for (Index index = 0; index < kLookCells * kLookCells; ++index) {
      if (figure.look[index].fill >= 0.1f) cells_.push_back(index), perfect_ += figure.look[index].fill;
    }
  }

  // It gives up, with less than `needed`, once it cannot reach that.
  float at(double x, double y, float needed) const {
    const Grid columns = cell_middles(x, figure_.width), rows = cell_middles(y, figure_.height);
    float sum = 0, left = perfect_ + 0.01f;
    for (const Index index : cells_) {
      if (sum + left < needed) break;
      const Cell& cell = figure_.look[index];
      left -= cell.fill;
      sum += gain(cell, columns[std::size_t(index) % kLookCells], rows[std::size_t(index) / kLookCells]);
    }
    return sum;
  }

 private:
  float gain(const Cell& cell, Index x, Index y) const {
    if (!shows(picture_, x, y)) return 0;
    if (!picture_.parts.row(y)[x]) return -kMissCost * cell.fill;
    const float own = worth(picture_, cell, x, y);
    float rival = 0;
    for (const Figure* other : others_) rival = std::max(rival, worth(picture_, *other, x, y));
    return std::max(own - rival, kHiddenWorth * own);
  }

  const Picture& picture_;
  const Figure& figure_;
  const std::vector<const Figure*>& others_;
  std::vector<Index> cells_;
  float perfect_ = 0;
};

// On a grid over the reach, and then in halving steps.
void place(const Picture& picture, const Figure& expected, const std::vector<const Figure*>& others, Figure& figure) {
  const float whole = filled_cells(figure);
  const Fitter fitter(picture, expected, others);
  float best = -1e9f;
  const auto attempt = [&](double x, double y) {
    Figure moved = expected;
    moved.x = x, moved.y = y;
    const double distance = (std::pow(x - expected.x, 2) + std::pow(y - expected.y, 2)) / std::pow(expected.reach, 2);
    const float cost = kMoveCost * float(distance);
    if (1 - cost < best) return;
    if (const float value = fitter.at(x, y, (best + cost) * whole) / whole - cost; value > best)
      best = value, figure = moved;
  };
  attempt(expected.x, expected.y);
  double step = std::max(expected.reach / 2, 1.0);
  for (int half = 3; step >= 0.75; step /= 2, half = 1) {
    const Figure centre = figure;
    for (int down = -half; down <= half; ++down) {
      for (int across = -half; across <= half; ++across) {
        if (across || down) attempt(centre.x + across * step, centre.y + down * step);
      }
    }
  }
}

// In units of the box's size. 0 within it.
double distance_outside(const Figure& figure, Index x, Index y) {
  const double across = (std::abs(double(x) + 0.5 - figure.x) - figure.width / 2) / (figure.width + 4);
  const double down = (std::abs(double(y) + 0.5 - figure.y) - figure.height / 2) / (figure.height + 4);
  return std::max({across, down, 0.0});
}

std::vector<std::vector<Index>> claims_by_part(const Picture& picture, const std::vector<Figure>& figures,
                                               Index part_count) {
  std::vector<Index> areas(part_count, 0);
  const std::int32_t* parts = picture.parts.data;
  for_each_where(0, picture.parts.size(), [=](Index i) { return parts[i] != 0; }, [&](Index i) { ++areas[parts[i]]; });
  std::vector<std::vector<Index>> claims(part_count);
  for (Index index = 0; index < Index(figures.size()); ++index) {
    const Figure& figure = figures[index];
    std::map<std::int32_t, double> overlaps;  // In cells. Within its box, an empty cell counts for a little too.
    for_each_cell(picture, figure, [&](Index cell, Index x, Index y) {
      if (const std::int32_t part = picture.parts.row(y)[x]) overlaps[part] += std::max(figure.look[cell].fill, 0.3f);
    });
    const double cell_area = figure.width * figure.height / (kLookCells * kLookCells);
    for (const auto& [part, overlap] : overlaps) {
      if (overlap > kClaim * std::min(double(areas[part]) / cell_area, double(filled_cells(figure))))
        claims[part].push_back(index);
    }
  }
  return claims;
}

}  // namespace

void place_figures(const Picture& picture, std::vector<Figure>& figures) {
  const std::vector<Figure> expected = figures;
  std::vector<std::vector<double>> placed_among(figures.size());  // Where the others then were.
  // At first each knows only of those before it, as the others are not yet in their places.
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < figures.size(); ++i) {
      std::vector<const Figure*> others;
      for (std::size_t j = 0; j < (round ? figures.size() : i); ++j) {
        const Figure &own = expected[i], &other = figures[j];
        if (j != i && std::abs(own.x - other.x) < (own.width + other.width) / 2 + 2 * own.reach &&
            std::abs(own.y - other.y) < (own.height + other.height) / 2 + 2 * own.reach)
          others.push_back(&other);
      }
      std::vector<double> among;
      for (const Figure* other : others) among.insert(among.end(), {other->x, other->y});
      if (round == 0 || (!others.empty() && among != placed_among[i])) {
        place(picture, expected[i], others, figures[i]);
        placed_among[i] = std::move(among);
      }
    }
  }
}

std::vector<Share> share_out(const Picture& picture, const std::vector<Figure>& figures, Index part_count,
                             std::int32_t* parts) {
  const auto claims = claims_by_part(picture, figures, part_count);
  std::vector<Cell> means(figures.size());
  std::transform(figures.begin(), figures.end(), means.begin(), mean_cell);
  std::vector<Share> shares;
  std::vector<std::vector<std::int32_t>> numbers(part_count);  // Of its shares, two for each claim.
  for (Index y = 0; y < picture.parts.height; ++y) {
    std::int32_t* row = parts + y * picture.parts.width;
    const auto is_marked = [=](Index x) { return row[x] != 0; };
    for_each_where(0, picture.parts.width, is_marked, [&](Index x) {
      std::int32_t& part = row[x];
      const std::vector<Index>& rivals = claims[part];
      std::size_t winner = 0;
      double best = -1e9;
      for (std::size_t at = 0; rivals.size() > 1 && at < rivals.size(); ++at) {
        const Figure& figure = figures[rivals[at]];
        // Where its look has nothing, it may have grown.
        const float grown = kAnyColour * likeness(picture, means[rivals[at]], x, y);
        const double value =
            std::max(worth(picture, figure, x, y), grown) - kAnyColour * distance_outside(figure, x, y);
        if (value > best) best = value, winner = at;
      }
      const bool is_beyond = !rivals.empty() && distance_outside(figures[rivals[winner]], x, y) > kMargin;
      numbers[part].resize(2 * std::max<std::size_t>(rivals.size(), 1));
      std::int32_t& number = numbers[part][2 * winner + is_beyond];
      if (!number) {
        shares.push_back({rivals.empty() ? -1 : rivals[winner], part, is_beyond, 0, x, y, x, y, 0, 0});
        number = std::int32_t(shares.size());
      }
      Share& share = shares[(part = number) - 1];
      share.left = std::min<std::int64_t>(share.left, x), share.right = std::max<std::int64_t>(share.right, x + 1);
      share.bottom = y + 1, share.sum_x += x, share.sum_y += y, ++share.area;
    });
  }
  return shares;
}

void learn_look(const Picture& picture, const std::vector<std::int64_t>& holders, std::int64_t own,
                const Figure& figure, float rate, Cell* look) {
  for_each_cell(picture, figure, [&](Index index, Index x, Index y) {
    const std::int32_t share = picture.parts.row(y)[x];
    if (share && holders.at(share - 1) != own && rate < 1) return;
    Cell& cell = look[index];
    const bool is_own = share && holders[share - 1] == own;
    cell.fill += rate * (float(is_own) - cell.fill);
    for (Index c = 0; c < picture.channels && is_own; ++c)
      cell.colour[c] += rate / cell.fill * (pixel_at(picture, x, y)[c] - cell.colour[c]);
  });
}

}  // namespace sparsight
