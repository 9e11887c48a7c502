// The labels of a grid with the least cost, by a minimum cut (Boykov and Kolmogorov 2004).
#pragma once

#include <cstdint>

#include "sparsight/image/image.h"

namespace sparsight {

// `lean` is a pixel's cost as background less its cost as foreground. Unlike 4-neighbours cost `pair_cost`. Of several
// best labellings it gives that with the least foreground.
void cut_grid(ImageView<const std::int32_t> lean, std::int32_t pair_cost, std::uint8_t* foreground);

}  // namespace sparsight
