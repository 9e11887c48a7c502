#include "sparsight/background/light.h"

#include <Eigen/Core>
#include <algorithm>

#include "sparsight/require.h"

namespace sparsight {
namespace {

struct Term {
  float weight;
  const float* row;
};

// Memory gives three streams at once twice as fast as one after another. Eigen's loop would round by the address.
void light_row(Term a, Term b, Term c, float offset, float flare, const float* gains, Index width,
               float* __restrict out) {
  for (Index x = 0; x < width; ++x)
    out[x] =
        (a.weight * a.row[x] + b.weight * b.row[x] + c.weight * c.row[x] + offset) * gains[x] + flare * (gains[x] - 1);
}

// Where a pixel lies between the middles of two cells.
struct Between {
  Index before, after;
  float share;

  Between(Index pixel, Index pixels, Index cells) {
    const float place = std::clamp((float(pixel) + 0.5f) * float(cells) / float(pixels) - 0.5f, 0.f, float(cells - 1));
    before = Index(place), after = std::min(before + 1, cells - 1), share = place - float(before);
  }
};

// The rows of a coarse field, at the resolution of the pixels. They must be asked for in order.
class Field {
 public:
  Field(ImageView<const float> cells, PlanesView<const float> whole, Index left, Index width)
      : cells_(cells), height_(whole.height), above_(width), below_(width) {
    for (Index x = left; x < left + width; ++x) across_.emplace_back(x, whole.width, cells.width);
  }

  void get_row(Index y, Eigen::ArrayXf& gain) {
    const Between down(y, height_, cells_.height);
    if (down.before != held_) {
      held_ == down.before - 1 ? above_.swap(below_) : widen(down.before, above_);
      widen(down.after, below_);
      held_ = down.before;
    }
    gain = above_ + down.share * (below_ - above_);
  }

 private:
  void widen(Index row, Eigen::ArrayXf& wide) const {
    std::transform(across_.begin(), across_.end(), wide.data(), [cells = cells_.row(row)](const Between& at) {
      return cells[at.before] + at.share * (cells[at.after] - cells[at.before]);
    });
  }

  ImageView<const float> cells_;
  Index height_, held_ = -2;
  Eigen::ArrayXf above_, below_;
  std::vector<Between> across_;
};

}  // namespace

void light_background(PlanesView<const float> basis, const Light& light, Index top, Index left,
                      PlanesView<float> result) {
  const Index width = result.width, vectors = Index(light.weights.size());
  require(vectors > 0 && basis.count == vectors * result.count, "each basis image needs a weight");
  require(std::min(top, left) >= 0 && top + result.height <= basis.height && left + width <= basis.width,
          "the part must lie in the basis");
  std::optional<Field> field;
  if (light.field) field.emplace(*light.field, basis, left, width);
  Eigen::ArrayXf gains = Eigen::ArrayXf::Ones(width);
  for (Index y = 0; y < result.height; ++y) {
    if (field) field->get_row(top + y, gains);
    for (Index plane = 0; plane < result.count; ++plane) {
      const auto term = [&](Index k) {
        const float* image = basis.plane(std::min(k, vectors - 1) * result.count + plane);
        return Term{k < vectors ? light.weights[k] : 0, image + (top + y) * basis.width + left};
      };
      float* out = result.plane(plane) + y * width;
      const float flare = plane ? 0 : kFlare, offset = plane ? 0 : light.offset;
      light_row(term(0), term(1), term(2), offset, flare, gains.data(), width, out);
      for (Index k = 3; k < vectors; ++k) {
        const Term own = term(k);
        for (Index x = 0; x < width; ++x) out[x] += own.weight * own.row[x] * gains[x];
      }
    }
  }
}

}  // namespace sparsight
