#include "sparsight/image/outlines.h"

#include <algorithm>

namespace sparsight {
namespace {

struct Rows {
  const float *above, *own, *below;

  Rows(ImageView<const float> image, Index y)
      : above(image.row(y - (y > 0))), own(image.row(y)), below(image.row(y + (y + 1 < image.height))) {}

  float column(Index x) const { return above[x] + below[x] + 2 * own[x]; }
  float smoothed(Index left, Index x, Index right) const { return (column(left) + column(right) + 2 * column(x)) / 16; }
};

}  // namespace

Index Outline::area() const {
  Index sum = 0;
  for (const Span& span : spans) sum += span.end - span.begin;
  return sum;
}

Outliner::Outliner(ImageView<const float> image, ImageView<std::int32_t> labels)
    : image_(image), labels_(labels), smoothed_(new float[image.size()]), has_row_(image.height) {}

float Outliner::smoothed(Index y, Index x) const {
  return Rows(image_, y).smoothed(x - (x > 0), x, x + (x + 1 < image_.width));
}

const float* Outliner::smoothed_row(Index y) {
  const Index last = image_.width - 1;
  float* __restrict row = &smoothed_[y * image_.width];
  if (has_row_[y]) return row;
  const Rows rows(image_, y);
  for (Index x = 1; x < last; ++x) row[x] = rows.smoothed(x - 1, x, x + 1);
  row[0] = smoothed(y, 0), row[last] = smoothed(y, last), has_row_[y] = true;
  return row;
}

std::optional<Outline> Outliner::flood(Index seed, float sign, float level, Index longest, std::int32_t label) {
  const Index width = image_.width;
  Outline outline{{}, 0, 0, seed % width, seed / width, seed % width, seed / width};
  // Takes each span that has a pixel in this part of a row.
  const auto take = [&](Index y, Index x, Index stop) {
    const float* values = smoothed_row(y);
    std::int32_t* labels = labels_.row(y);
    const auto joins = [&](Index at) { return !labels[at] && sign * values[at] > level; };
    for (; x < stop; ++x) {
      if (!joins(x)) continue;
      Index begin = x;
      while (begin > 0 && joins(begin - 1)) --begin;
      while (x < width && joins(x)) ++x;
      std::fill(labels + begin, labels + x, label);
      waiting_.push_back(spans_.size());
      spans_.push_back({y, begin, x});
      outline.left = std::min(outline.left, begin), outline.right = std::max(outline.right, x - 1);
      outline.top = std::min(outline.top, y), outline.bottom = std::max(outline.bottom, y);
    }
  };
  spans_.clear(), waiting_.clear();
  // The latest first, so that what runs on shows it soon.
  for (take(outline.top, outline.left, outline.left + 1); !waiting_.empty() && outline.length() <= longest;) {
    const auto [y, begin, end] = spans_[waiting_.back()];
    waiting_.pop_back();
    for (const Index row : {y - 1, y + 1}) {
      if (row >= 0 && row < image_.height) take(row, std::max<Index>(begin - 1, 0), std::min(end + 1, width));
    }
  }
  if (spans_.empty() || outline.length() > longest) {
    for (const auto& [y, begin, end] : spans_) std::fill(labels_.row(y) + begin, labels_.row(y) + end, 0);
    return {};
  }
  double weight = 0;
  for (const auto& [y, begin, end] : spans_) {
    const float* values = smoothed_row(y);
    double sum = 0, moment = 0;
    for (Index x = begin; x < end; ++x) {
      const double own = sign * values[x] - level;
      sum += own, moment += own * double(x);
    }
    weight += sum, outline.x += moment, outline.y += sum * double(y);
  }
  outline.x /= weight, outline.y /= weight, outline.spans = spans_;
  return outline;
}

}  // namespace sparsight
