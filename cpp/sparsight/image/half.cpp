#include "sparsight/image/half.h"

#include <algorithm>

namespace sparsight {

void widen(const Half* halves, Index count, float* values) {
  std::transform(halves, halves + count, values, [](Half each) { return widened(each); });
}

void widen_known(const Half* halves, Index count, float* values) {
  std::transform(halves, halves + count, values, [](Half each) { return known(each); });
}

void narrow(const float* values, Index count, Half* halves) {
  std::transform(values, values + count, halves, [](float each) { return narrowed(each); });
}

}  // namespace sparsight
