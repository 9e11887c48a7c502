// The upper half of a float (bfloat16), in which remainders and responses are kept. They need no more than its 8 bits
// of precision, but all of its range: a target may be a million times the noise.
#pragma once

#include <cstdint>
#include <cstring>

#include "sparsight/index.h"

namespace sparsight {

enum class Half : std::uint16_t {};

inline float widened(Half half) {
  const std::uint32_t bits = std::uint32_t(half) << 16;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline float widened(float value) { return value; }

// NaN becomes 0.
template <class Value>
float known(Value stored) {
  const float value = widened(stored);
  return value == value ? value : 0;
}

// The nearest.
inline Half narrowed(float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return Half((bits + 0x8000) >> 16);
}

void widen(const Half* halves, Index count, float* values);
void widen_known(const Half* halves, Index count, float* values);
void narrow(const float* values, Index count, Half* halves);

}  // namespace sparsight
