// The proximal point under the sum, over all 3 x 3 windows, of each one's largest magnitude: LSD's penalty.
//
// By block descent on the dual, window by window. It tends to the exact point as the sweeps go on.
#pragma once

#include "sparsight/image/image.h"

namespace sparsight {

// Each plane on its own, in place.
void shrink_windows(PlanesView<float> planes, float strength, Index sweeps);

}  // namespace sparsight
