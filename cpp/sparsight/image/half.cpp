#include "sparsight/image/half.h"

#include <algorithm>

namespace sparsight {
namespace {

template <class Value>
using Line = Eigen::Map<Eigen::ArrayX<Value>>;
template <class Value>
using ConstLine = Eigen::Map<const Eigen::ArrayX<Value>>;

constexpr float kLargest = 65504;

}  // namespace

void widen(const Half* halves, Index count, float* values) {
  Line<float>(values, count) = ConstLine<Half>(halves, count).cast<float>();
}

void widen_known(const Half* halves, Index count, float* values) {
  widen(halves, count, values);
  for (Index i = 0; i < count; ++i) values[i] = values[i] == values[i] ? values[i] : 0;
}

void narrow(float* values, Index count, Half* halves) {
  for (Index i = 0; i < count; ++i) values[i] = std::min(std::max(values[i], -kLargest), kLargest);
  Line<Half>(halves, count) = ConstLine<float>(values, count).cast<Half>();
}

}  // namespace sparsight
