// The outlines of objects in a remainder: what is joined to a seed, and past a level once it is smoothed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sparsight/image/image.h"

namespace sparsight {

struct Span {
  Index y, begin, end;
};

struct Outline {
  std::vector<Span> spans;
  double x, y;                     // Its centre.
  Index left, top, right, bottom;  // Inclusive.

  Index length() const { return std::max(right - left, bottom - top); }
  Index area() const;
};

class Outliner {
 public:
  // `labels` must be zero.
  Outliner(ImageView<const float> image, ImageView<std::int32_t> labels);

  float smoothed(Index y, Index x) const;

  // Labels the free pixels round the seed where sign * smoothed passes `level`, unless they run on past `longest`.
  std::optional<Outline> flood(Index seed, float sign, float level, Index longest, std::int32_t label);

 private:
  const float* smoothed_row(Index y);

  ImageView<const float> image_;
  ImageView<std::int32_t> labels_;
  std::unique_ptr<float[]> smoothed_;  // Each row is made when it is first needed.
  std::vector<char> has_row_;
  std::vector<Span> spans_;
  std::vector<std::size_t> waiting_;
};

}  // namespace sparsight
