// Quantiles over time at every pixel, with NaN as missing.
#pragma once

#include <optional>
#include <vector>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

struct QuantileOptions {
  std::vector<float> shares;
  int least_count;  // A pixel with fewer values becomes NaN.
  bool magnitudes;
};

// Of `stack`, or of its difference from `minus`, with a plane of `result` for each share. It interpolates linearly
// between order statistics. For float and Half.
template <class Value>
void temporal_quantiles(PlanesView<const Value> stack, std::optional<PlanesView<const Value>> minus,
                        const QuantileOptions& options, PlanesView<float> result);

}  // namespace sparsight
