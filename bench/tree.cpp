// Times SLIC, the division of its superpixels, and the tree's proximal operator. The baselines are a plain SLIC
// assignment in scalar code, and the operator applied group by group. bench/tree.py compares with the libraries.
#include <cmath>
#include <cstdio>
#include <random>

#include "sparsight/build_info.h"
#include "sparsight/tree/prox.h"
#include "sparsight/tree/slic.h"
#include "timing.h"

using namespace sparsight;

namespace {

constexpr int kIterations = 10;

// Each grid centre scans the window of two steps round it. Moving the centres is left out.
void plain_assignments(PlanesView<const float> colour, int step, std::vector<int>& labels) {
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<float> nearest(colour.size(), INFINITY);
    for (Index cy = step / 2, label = 0; cy < colour.height; cy += step) {
      for (Index cx = step / 2; cx < colour.width; cx += step, ++label) {
        for (Index y = std::max<Index>(cy - step, 0); y < std::min(cy + step, colour.height); ++y) {
          for (Index x = std::max<Index>(cx - step, 0); x < std::min(cx + step, colour.width); ++x) {
            const Index at = y * colour.width + x;
            float distance = float((y - cy) * (y - cy) + (x - cx) * (x - cx)) * 400 / float(step * step);
            for (int plane = 0; plane < 3; ++plane) {
              const float gap = colour.plane(plane)[at] - colour.plane(plane)[cy * colour.width + cx];
              distance += gap * gap;
            }
            if (distance < nearest[at]) nearest[at] = distance, labels[at] = int(label);
          }
        }
      }
    }
  }
}

void shrink_group_by_group(const std::vector<Superpixels>& levels, std::vector<float>& image) {
  for (float& value : image) value = std::copysign(std::max(std::abs(value) - 1, 0.f), value);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    for (std::size_t group = 0; group + 1 < level->starts.size(); ++group) {
      const auto first = level->pixels.begin() + level->starts[group],
                 end = level->pixels.begin() + level->starts[group + 1];
      float energy = 0;
      for (auto pixel = first; pixel != end; ++pixel) energy += image[*pixel] * image[*pixel];
      const float factor = energy > 1 ? 1 - 1 / std::sqrt(energy) : 0;
      for (auto pixel = first; pixel != end; ++pixel) image[*pixel] *= factor;
    }
  }
}

void run(Index width, Index height) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 3);
  std::vector<float> planes(3 * width * height), values(width * height), result(values.size());
  for (Index i = 0; i < Index(planes.size()); ++i)
    planes[i] = 30 * std::sin(i % width / 9.f + std::sin(i / width / 7.f)) + normal(random);
  for (float& value : values) value = normal(random);
  const PlanesView<const float> colour{planes.data(), 3, height, width};
  const SlicOptions options{std::sqrt(width * height / 800.0), 20, kIterations}, division{1, 20, 2};

  std::vector<Superpixels> levels{slic(colour, nullptr, options)};
  const std::vector<std::uint8_t> all(colour.size(), 1);
  std::vector<std::int32_t> parents(levels[0].starts.size() - 1, -1), owners, local;
  for (std::size_t first = 0; levels.size() < 3; local.clear()) {
    const std::size_t next_first = parents.size();
    levels.push_back(divide(colour, all.data(), levels.back(), division, local));
    for (std::int32_t parent : local) parents.push_back(parent + first);
    first = next_first;
  }
  const std::vector<std::int32_t>& starts = levels[2].starts;
  for (std::size_t g = 1; g < starts.size(); ++g) owners.resize(starts[g], parents.size() - starts.size() + g);
  const std::vector<float> ones(parents.size(), 1);
  const auto prox = [&](GroupNorm norm) {
    tree_prox<float>({parents.data(), Index(parents.size()), owners.data(), Index(owners.size())},
                     {ones.data(), ones.data(), 0}, norm, 1, values.data(), result.data());
  };
  std::vector<int> labels(values.size());
  const std::vector<double> seconds = best_times(
      {[&] { plain_assignments(colour, int(options.step), labels); }, [&] { slic(colour, nullptr, options); },
       [&] { divide(colour, all.data(), divide(colour, all.data(), levels[0], division, local), division, local); },
       [&] { shrink_group_by_group(levels, result = values); }, [&] { prox(GroupNorm::kL2); },
       [&] { prox(GroupNorm::kMax); }},
      20);
  std::printf("%tdx%td, %zu groups\n", width, height, parents.size());
  std::printf("  SLIC           %6.2f ms %5.1f x plain assignment\n", 1e3 * seconds[1], seconds[0] / seconds[1]);
  std::printf("  two divisions  %6.2f ms\n", 1e3 * seconds[2]);
  std::printf("  prox, l2       %6.2f ms %5.1f x group by group\n", 1e3 * seconds[4], seconds[3] / seconds[4]);
  std::printf("  prox, max      %6.2f ms\n", 1e3 * seconds[5]);
}

}  // namespace

int main() {
  std::printf("%s\n", instruction_level());
  run(320, 240);
  run(800, 600);
}
