#pragma once

#include <algorithm>
#include <vector>

namespace sparsight {

// The median, or the upper of the two middle values. 0 if there are none.
template <class Value>
Value middle(std::vector<Value> values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values.empty() ? 0 : values[values.size() / 2];
}

}  // namespace sparsight
