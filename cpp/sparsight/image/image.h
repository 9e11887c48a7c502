#pragma once

#include "sparsight/index.h"

namespace sparsight {

// A caller's image, row after row with no gaps.
template <class Value>
struct ImageView {
  Value* data = nullptr;
  Index height = 0, width = 0;

  Value* row(Index y) const { return data + y * width; }
  Index size() const { return height * width; }
};

// Images of one size, one after another.
template <class Value>
struct PlanesView {
  Value* data = nullptr;
  Index count = 0, height = 0, width = 0;
  Index stride = height * width;

  Value* plane(Index index) const { return data + index * stride; }
  Index size() const { return height * width; }
};

}  // namespace sparsight
