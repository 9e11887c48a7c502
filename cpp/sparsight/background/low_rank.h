// What changes in step along a band of a remainder's rows: the first step of LSTT's solver (Eqs. 11 to 13).
//
// Further steps would drive the noise and faint targets into the low rank.
#pragma once

#include <cstdint>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"

namespace sparsight {

// Takes it from the band, in place. The solver sees no value past `limit`, and 0 for NaN and for the `spots`. `sigma`
// is the noise.
void subtract_low_rank(PlanesView<Half> band, PlanesView<const std::uint8_t> spots, ImageView<const float> limit,
                       float sigma);

}  // namespace sparsight
