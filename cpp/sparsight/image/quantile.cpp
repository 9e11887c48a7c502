#include "sparsight/image/quantile.h"

#include <cmath>
#include <utility>

#include "sparsight/linalg/pack.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

using Lanes = Pack<float>::Lanes;
constexpr int kLanes = Pack<float>::kLanes;
constexpr int kGroup = 16;  // Values that are sorted in registers.
constexpr Index kBlockPixels = 256;

struct Comparator {
  int low, high;
};

// Batcher's merge sort, from sorted blocks of `block` values. A fixed network has no branches, so each vector lane
// sorts one pixel.
template <class Visit>
constexpr void for_each_comparator(int count, int block, Visit visit) {
  for (; block < count; block *= 2) {
    for (int gap = block; gap > 0; gap /= 2) {
      for (int first = gap % block; first + gap < count; first += 2 * gap) {
        for (int low = first; low < std::min(first + gap, count - gap); ++low) {
          if (low / (2 * block) == (low + gap) / (2 * block)) visit(Comparator{low, low + gap});
        }
      }
    }
  }
}

constexpr auto kGroupNetwork = [] {
  std::array<Comparator, 63> network{};
  std::size_t size = 0;
  for_each_comparator(kGroup, 1, [&](Comparator pair) { network[size++] = pair; });
  return network;
}();

EIGEN_ALWAYS_INLINE void order(Lanes& low, Lanes& high) {
  const Lanes a = low, b = high;
  low = a.min(b);
  high = a.max(b);
}

template <std::size_t... Step>
void sort_group(Lanes* values, std::index_sequence<Step...>) {
  (order(values[kGroupNetwork[Step].low], values[kGroupNetwork[Step].high]), ...);
}

Lanes quantile_of(const Lanes* sorted, const Lanes& present, float share) {
  const Lanes place = share * (present - 1).max(0);
  Lanes result = Lanes::Zero();
  for (auto rank = Index(place.minCoeff()), last = Index(std::ceil(place.maxCoeff())); rank <= last; ++rank) {
    const Lanes weight = (1 - (place - float(rank)).abs()).max(0);
    result += weight.select(weight * sorted[rank], Lanes::Zero());
  }
  return result;
}

// The values of one image at some pixels, with infinity for the missing ones, which so sort last.
template <class Value>
void load(const Value* __restrict values, const Value* __restrict minus, float sign, Index pixels,
          float* __restrict loaded, float* __restrict present) {
  for (Index i = 0; i < pixels; ++i) {
    const float value = widened(values[i]) - widened(minus[i]);
    present[i] += std::isnan(value) ? 0.f : 1.f;
    loaded[i] = std::isnan(value) ? INFINITY : std::max(value, sign * value);
  }
}

}  // namespace

template <class Value>
void temporal_quantiles(PlanesView<const Value> stack, std::optional<PlanesView<const Value>> minus,
                        const QuantileOptions& options, PlanesView<float> result) {
  require(stack.count >= 1 && options.least_count >= 1, "expected at least one image");
  require(!minus || (minus->count == stack.count && minus->size() == stack.size()), "the stacks must have one shape");
  for (const float share : options.shares) require(share >= 0 && share <= 1, "a share must be from 0 to 1");
  std::vector<Comparator> merges;
  for_each_comparator(int(stack.count), kGroup, [&](Comparator pair) { merges.push_back(pair); });
  static constexpr Value kZeros[kBlockPixels] = {};

  Eigen::ArrayXXf block = Eigen::ArrayXXf::Zero(kBlockPixels, stack.count);
  std::vector<Lanes> sorted(round_up(stack.count, kGroup), Lanes::Constant(INFINITY));
  for (Index first = 0; first < stack.size(); first += kBlockPixels) {
    const Index pixels = std::min(kBlockPixels, stack.size() - first);
    Eigen::Array<float, kBlockPixels, 1> present = decltype(present)::Zero();
    for (Index t = 0; t < stack.count; ++t) {
      load(stack.plane(t) + first, minus ? minus->plane(t) + first : kZeros, options.magnitudes ? -1 : 1, pixels,
           &block(0, t), present.data());
    }
    for (Index at = 0; at < pixels; at += kLanes) {
      for (Index t = 0; t < stack.count; ++t) sorted[t] = block.col(t).segment<kLanes>(at);
      for (Index t = 0; t < stack.count; t += kGroup) {
        sort_group(&sorted[t], std::make_index_sequence<kGroupNetwork.size()>());
      }
      for (const auto [low, high] : merges) order(sorted[low], sorted[high]);
      const Lanes count = present.segment<kLanes>(at);
      for (Index k = 0; k < result.count; ++k) {
        const Lanes values = count.cwiseTypedLess(float(options.least_count))
                                 .select(Lanes::Constant(NAN), quantile_of(sorted.data(), count, options.shares[k]));
        std::copy_n(values.data(), std::min<Index>(kLanes, pixels - at), result.plane(k) + first + at);
      }
    }
  }
}

template void temporal_quantiles(PlanesView<const float>, std::optional<PlanesView<const float>>,
                                 const QuantileOptions&, PlanesView<float>);
template void temporal_quantiles(PlanesView<const Half>, std::optional<PlanesView<const Half>>, const QuantileOptions&,
                                 PlanesView<float>);

}  // namespace sparsight
