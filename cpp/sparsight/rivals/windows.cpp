#include "sparsight/rivals/windows.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <vector>

namespace sparsight {
namespace {

constexpr Index kLanes = 16;  // Planes, which take each step together.
using Lanes = Eigen::Array<float, kLanes, 1>;
using Window = std::array<Lanes, 9>;

// The largest over j of (the sum of the j greatest, less the strength) / j, or 0.
Lanes clipping_level(Window sizes, float strength) {
  const auto order = [&](int a, int b) {
    const Lanes greater = sizes[a].max(sizes[b]);
    sizes[b] = sizes[a].min(sizes[b]), sizes[a] = greater;
  };
  const auto order_three = [&](int a, int b, int c) { order(a, b), order(b, c), order(a, b); };
  // A sorting network: the rows of a 3 x 3, its columns, and then what those leave open.
  order_three(0, 1, 2), order_three(3, 4, 5), order_three(6, 7, 8);
  order_three(0, 3, 6), order_three(1, 4, 7), order_three(2, 5, 8);
  order(1, 3), order(5, 7), order(2, 6), order(4, 6), order(2, 4), order(2, 3), order(5, 6);
  Lanes sum = Lanes::Constant(-strength), level = Lanes::Zero();
  for (int j = 0; j < 9; ++j) level = level.max((sum += sizes[j]) * (1.f / float(j + 1)));
  return level;
}

void sweep(std::vector<Lanes>& x, std::vector<Window>& duals, Index height, Index width, float strength) {
  Window* dual = duals.data();
  for (int kind = 0; kind < 9; ++kind) {  // The windows of one kind do not overlap.
    for (Index top = kind / 3; top + 3 <= height; top += 3) {
      for (Index left = kind % 3; left + 3 <= width; left += 3, ++dual) {
        const auto pixel = [&](int i) -> Lanes& { return x[(top + i / 3) * width + left + i % 3]; };
        Window sizes;
        for (int i = 0; i < 9; ++i) sizes[i] = ((*dual)[i] += pixel(i)).abs();
        const Lanes level = clipping_level(sizes, strength);
        for (int i = 0; i < 9; ++i) (*dual)[i] -= (pixel(i) = (*dual)[i].min(level).max(-level));
      }
    }
  }
}

}  // namespace

void shrink_windows(PlanesView<float> planes, float strength, Index sweeps) {
  const Index size = planes.height * planes.width;
  std::vector<Lanes> x(size, Lanes::Zero());
  std::vector<Window> duals(size);
  for (Index first = 0; first < planes.count; first += kLanes) {
    const Index lanes = std::min(kLanes, planes.count - first);
    float* const data = planes.data + first * size;
    for (Index i = 0; i < size; ++i) {
      for (Index lane = 0; lane < lanes; ++lane) x[i][lane] = data[lane * size + i];
      duals[i].fill(Lanes::Zero());
    }
    for (Index each = 0; each < sweeps; ++each) sweep(x, duals, planes.height, planes.width, strength);
    for (Index i = 0; i < size; ++i) {
      for (Index lane = 0; lane < lanes; ++lane) data[lane * size + i] = x[i][lane];
    }
  }
}

}  // namespace sparsight
