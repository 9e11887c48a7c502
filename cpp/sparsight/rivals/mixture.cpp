#include "sparsight/rivals/mixture.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

namespace sparsight {
namespace {

using Row = Eigen::ArrayXf;
using Plane = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr float kLive = 0.01f, kCap = 128, kTwoPi = 6.2831853f, kShake = 0.36f;
constexpr float kFarthest = 0.9f, kNearest = kFarthest / 0.975f - kFarthest, kUsualPixels = 76800;
constexpr int kRounds = 6, kMostLevels = 8, kLeastSide = 32;

// What a shake of the camera adds to a row's variance.
void shake_variance(const float* plane, Index y, Index height, Index width, Row& padded, Row& result) {
  const auto row = [&](Index at) { return Row::Map(plane + std::clamp<Index>(at, 0, height - 1) * width, width); };
  const auto own = row(y);
  padded << own[0], own, own[width - 1];
  const auto half = [&](const auto& other) { return (other - own) * 0.5f; };
  const auto u = half(row(y - 1)), d = half(row(y + 1));
  const auto l = half(padded.head(width)), r = half(padded.tail(width));
  result = kShake * ((u.square() + d.square() + l.square() + r.square()) * (1.f / 6) + (u + d) * (l + r) * 0.125f -
                     ((u + d + l + r) * 0.25f).square());
}

// To the right, left, below and above. A way's opposite differs in its last bit.
using Ways = std::array<Plane, 4>;

// The part of a plane that has a neighbour this way.
template <class Image>
auto with_neighbour(Image& plane, int way) {
  return plane.block(way == 3, way == 1, plane.rows() - (way >= 2), plane.cols() - (way < 2));
}

Plane halved(const Plane& fine, std::initializer_list<std::pair<int, int>> corners) {
  Plane sum = Plane::Zero(fine.rows() / 2, fine.cols() / 2);
  for (const auto& [down, across] : corners)
    sum += fine(Eigen::seqN(down, sum.rows(), 2), Eigen::seqN(across, sum.cols(), 2));
  return sum;
}

// What each pixel has heard from each side.
Ways messages(const Plane& lean, const Ways& costs, int levels) {
  const Index rows = lean.rows(), cols = lean.cols();
  Ways heard;
  if (levels > 1 && std::min(rows, cols) / 2 >= kLeastSide) {
    const Ways coarse = messages(halved(lean, {{0, 0}, {0, 1}, {1, 0}, {1, 1}}),
                                 {halved(costs[0], {{0, 1}, {1, 1}}), halved(costs[1], {{0, 0}, {1, 0}}),
                                  halved(costs[2], {{1, 0}, {1, 1}}), halved(costs[3], {{0, 0}, {0, 1}})},
                                 levels - 1);
    for (int way = 0; way < 4; ++way) {
      heard[way].resize(rows, cols);
      for (Index y = 0; y < rows; ++y) {
        const float* from = &coarse[way](std::min(y / 2, rows / 2 - 1), 0);
        for (Index x = 0; x < cols; ++x) heard[way](y, x) = from[std::min(x / 2, cols / 2 - 1)] / 4;
      }
    }
  } else {
    heard.fill(Plane::Zero(rows, cols));
  }
  Ways next = heard;
  Plane belief;
  for (int round = 0; round < kRounds; ++round, heard.swap(next)) {
    belief = lean + heard[0] + heard[1] + heard[2] + heard[3];
    for (int way = 0; way < 4; ++way) {
      const auto cost = with_neighbour(costs[way], way);
      with_neighbour(next[way ^ 1], way ^ 1) =
          (with_neighbour(belief, way) - with_neighbour(heard[way], way)).min(cost).max(-cost);
    }
  }
  return heard;
}

}  // namespace

void update_mixture(PlanesView<const float> x, const float* draws, const MixtureStep& step, float* state,
                    float* chances, float* heaviest) {
  const Index width = x.width, size = x.height * width, channels = x.count, fields = 1 + 2 * channels;
  Eigen::ArrayXXf terms(width, kSlots + 1);
  Row padded(width + 2), spread(width), tail(width), scale(width), total(width), weight(width), most(width);
  std::vector<Row> shake(channels, Row(width));
  for (Index y = 0, start = 0; y < x.height; ++y, start += width) {
    const auto field = [&](Index slot, Index at) {
      return Row::Map(state + (slot * fields + at) * size + start, width);
    };
    const auto value = [&](Index c) { return Row::Map(x.data + c * size + start, width); };
    // Student's density with a Gaussian's constant, from a count and each channel's mean and scatter.
    const auto density = [&](const auto& nu, const auto& mean, const auto& scatter, auto result) {
      spread.setOnes(), tail.setOnes();
      for (Index c = 0; c < channels; ++c) {
        scale = scatter(c) * (nu + 1) / nu.square();
        spread *= kTwoPi * scale;
        tail *= 1 + (value(c) - mean(c)).square() / (nu * scale);
      }
      result = (-0.5f * (nu + 1) * tail.log()).max(-60).exp() * spread.rsqrt();
    };
    const auto flat = [&](float level) { return Row::Constant(width, level); };
    density(
        flat(1), [&](Index c) { return flat(step.prior_mean[c]); },
        [&](Index c) { return flat(step.prior_variance[c]); }, terms.col(kSlots));
    total = terms.col(kSlots) *= step.concentration;
    weight = most = flat(step.concentration);
    Index used = 0;  // Slots fill in order, so those from here on have never been live in this row.
    for (; used < kSlots && (field(used, 0) > 0).any(); ++used) {
      const auto count = field(used, 0);
      field(used, 1) *= step.light;
      for (Index c = 0; c < channels; ++c) field(used, 1 + c) = field(used, 1 + c).min(1);
      if (!(count > kLive).any()) {
        terms.col(used).setZero();
        continue;
      }
      density(
          count + 1, [&](Index c) { return field(used, 1 + c); },
          [&](Index c) { return field(used, 1 + channels + c).max(1e-9f); }, terms.col(used));
      total += terms.col(used) = (count > kLive).select(count * terms.col(used), 0);
      weight += (count > kLive).select(count, 0);
      most = most.max(count);
    }
    auto chance = Row::Map(chances + start, width);
    chance = total / (total + weight * most / kCap);
    for (Index c = 0; c < channels; ++c) shake_variance(x.data + c * size, y, x.height, width, padded, shake[c]);
    for (Index i = 0; i < width; ++i) {
      const auto of = [&, own = state + start + i](Index slot, Index at) -> float& {
        return own[(slot * fields + at) * size];
      };
      Index slot = 0;
      for (float left = draws[start + i] * total[i]; slot < used && (left -= terms(i, slot)) >= 0;) ++slot;
      if (slot == used) {
        slot = 0;
        for (Index other = 1; other < std::min(used + 1, kSlots); ++other)
          slot = of(other, 0) < of(slot, 0) ? other : slot;
        of(slot, 0) = 0;
        for (Index c = 0; c < channels; ++c)
          of(slot, 1 + c) = step.prior_mean[c], of(slot, 1 + channels + c) = step.prior_variance[c];
      }
      const float w = std::max(step.gain * chance[i], step.least_weight), nu = of(slot, 0) + 1, share = w / (nu + w);
      for (Index c = 0; c < channels; ++c) {
        const float gap = x.data[c * size + start + i] - of(slot, 1 + c);
        of(slot, 1 + channels + c) += w * shake[c][i] + nu * share * gap * gap;
        of(slot, 1 + c) += share * gap;
      }
      // Passed on to the loop below, as the share of all counts that stays.
      scale[i] = std::min(kCap / (of(slot, 0) += w), 1.f);
    }
    most.setConstant(-1);
    for (Index slot = 0; slot < std::min(used + 1, kSlots); ++slot) {
      field(slot, 0) *= scale;
      for (Index c = 0; c < channels; ++c) {
        field(slot, 1 + channels + c) =
            (field(slot, 1 + channels + c) - step.prior_variance[c]) * scale + step.prior_variance[c];
        auto shown = Row::Map(heaviest + c * size + start, width);
        shown = (field(slot, 0) > most).select(field(slot, 1 + c), shown);
      }
      most = most.max(field(slot, 0));
    }
  }
}

void propagate_beliefs(PlanesView<const float> x, const float* chances, std::uint8_t* foreground) {
  const Index rows = x.height, cols = x.width;
  const float rho = kUsualPixels / float(rows * cols), least_chance = std::max(std::pow(0.005f, rho), 1e-30f);
  const auto chance = Plane::Map(chances, rows, cols);
  const Plane lean = std::log(0.4f / 0.6f) + (chance.max(least_chance) / (1 - chance).max(least_chance)).log();
  Ways costs;
  costs.fill(Plane::Constant(rows, cols, kFarthest));
  for (const int way : {0, 2}) {
    auto distance = with_neighbour(costs[way], way);
    distance.setZero();
    for (Index c = 0; c < x.count; ++c) {
      const auto plane = Plane::Map(x.data + c * rows * cols, rows, cols);
      distance += (with_neighbour(plane, way) - with_neighbour(plane, way ^ 1)).square();
    }
    with_neighbour(costs[way ^ 1], way ^ 1) = distance = distance.sqrt().min(kFarthest);
  }
  const Plane shrink = kNearest / costs[0].min(costs[1]).min(costs[2]).min(costs[3]).max(kNearest);
  // The floor stays under a half in large frames, or unlike labels would be a gain.
  const float floor = std::clamp(std::pow(1e-5f, rho), 1e-30f, 0.5f);
  for (Plane& cost : costs) {
    cost = (cost * shrink / (cost * shrink + kFarthest)).max(floor);
    cost = 3 * std::sqrt(rho) * ((1 - cost) / cost).log();
  }
  const Ways heard = messages(lean, costs, kMostLevels);
  const Plane belief = lean + heard[0] + heard[1] + heard[2] + heard[3];
  std::transform(belief.data(), belief.data() + belief.size(), foreground, [](float each) { return each < 0; });
}

}  // namespace sparsight
