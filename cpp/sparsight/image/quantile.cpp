#include "sparsight/image/quantile.h"

#include <cmath>
#include <vector>

#include "sparsight/linalg/pack.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

// Batcher's merge exchange. A fixed network has no branches, so each vector lane sorts one pixel.
std::vector<std::pair<int, int>> sorting_network(int count) {
  std::vector<std::pair<int, int>> pairs;
  for (int block = 1; block < count; block *= 2) {
    for (int gap = block; gap > 0; gap /= 2) {
      for (int first = gap % block; first + gap < count; first += 2 * gap) {
        for (int low = first; low < std::min(first + gap, count - gap); ++low) {
          if (low / (2 * block) == (low + gap) / (2 * block)) pairs.emplace_back(low, low + gap);
        }
      }
    }
  }
  return pairs;
}

}  // namespace

void temporal_quantile(PlanesView<const float> stack, float share, int least_count, ImageView<float> result) {
  require(stack.count >= 1 && share >= 0 && share <= 1 && least_count >= 1, "expected images and a share from 0 to 1");
  constexpr int kPixels = 64;
  using Pixels = Eigen::Array<float, kPixels, 1>;
  const auto network = sorting_network(static_cast<int>(stack.count));
  std::vector<Pixels> sorted(stack.count, Pixels::Zero());
  for (Index first = 0; first < stack.size(); first += kPixels) {
    const Index pixels = std::min<Index>(kPixels, stack.size() - first);
    int present[kPixels] = {};
    for (Index t = 0; t < stack.count; ++t) {
      const float* values = stack.plane(t) + first;
      for (Index i = 0; i < pixels; ++i) {
        present[i] += !std::isnan(values[i]);
        sorted[t][i] = std::isnan(values[i]) ? INFINITY : values[i];
      }
    }
    for (const auto& [low, high] : network) {
      const Pixels a = sorted[low], b = sorted[high];
      sorted[low] = a.min(b);
      sorted[high] = a.max(b);
    }
    for (Index i = 0; i < pixels; ++i) {
      const int last = std::max(present[i] - 1, 0), below = static_cast<int>(share * float(last));
      const float low = sorted[below][i], high = sorted[std::min(below + 1, last)][i];
      result.data[first + i] =
          present[i] < least_count ? NAN : low + (share * float(last) - float(below)) * (high - low);
    }
  }
}

}  // namespace sparsight
