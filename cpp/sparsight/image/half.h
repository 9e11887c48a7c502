// Floats of 16 bits, in which remainders and responses are kept: they need no more than three digits.
#pragma once

#include <Eigen/Core>

#include "sparsight/index.h"

namespace sparsight {

using Half = Eigen::half;

void widen(const Half* halves, Index count, float* values);

// NaN becomes 0.
void widen_known(const Half* halves, Index count, float* values);

// What is too large becomes the largest. `values` is spoilt.
void narrow(float* values, Index count, Half* halves);

}  // namespace sparsight
