#pragma once

#include <stdexcept>

namespace sparsight {

// Refuses a caller's argument. The message reaches the user as it is.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace sparsight
