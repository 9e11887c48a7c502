#include "sparsight/tree/prox.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sparsight/require.h"

namespace sparsight {
namespace {

template <class Real>
void validate(const GroupTree& tree, const TreeThresholds<Real>& thresholds, Index channels, const Real* values) {
  // No early exit, so that the loops vectorise.
  int bad_parents = 0, bad_owners = 0, bad_thresholds = 0, bad_values = 0;
  for (Index g = 0; g < tree.groups; ++g) {
    bad_parents |= (tree.parents[g] < -1) | (tree.parents[g] >= g);
    bad_thresholds |= !(thresholds.groups[g] >= 0);
  }
  for (Index i = 0; i < tree.items; ++i) bad_owners |= (tree.owners[i] < -1) | (tree.owners[i] >= tree.groups);
  for (Index i = 0; i < (thresholds.leaf_stride ? tree.items : 1); ++i) bad_thresholds |= !(thresholds.leaves[i] >= 0);
  for (Index i = 0; i < tree.items * channels; ++i)
    bad_values |= !(std::abs(values[i]) < Real(sizeof(Real) == 4 ? 3e38 : 1e150));
  require(!bad_parents, "a group's parent must be an earlier group, or -1");
  require(!bad_owners, "an item's owner must be a group, or -1");
  require(!bad_thresholds, "weights must be zero or more, and not NaN");
  require(!bad_values, "values must be finite, and below 1e150");
}

// The factor by which the l2 operator scales a group.
double l2_factor(double squared_norm, double threshold) {
  return squared_norm > threshold * threshold ? 1 - threshold / std::sqrt(squared_norm) : 0;
}

// The maximum norm's operator clips magnitudes, at the level above which they sum to the threshold (Michelot's
// iteration). Returns that level, and clips the magnitudes too.
template <class Real>
Real clip_magnitudes(Real* magnitudes, Index count, Real threshold) {
  Real largest = 0;
  for (Index i = 0; i < count; ++i) largest = std::max(largest, magnitudes[i]);
  // The level is no lower than this, and from here few magnitudes are left to count.
  Real level = std::max<Real>(largest - threshold, 0);
  for (Index last_above = count + 1;;) {
    double excess = 0;
    Index above = 0;
    for (Index i = 0; i < count; ++i) {
      excess += std::max<Real>(magnitudes[i] - level, 0);
      above += magnitudes[i] > level;
    }
    if (above >= last_above || above == 0 || excess <= threshold) break;
    level += static_cast<Real>((excess - threshold) / double(above));
    last_above = above;
  }
  for (Index i = 0; i < count; ++i) magnitudes[i] = std::min(magnitudes[i], level);
  return level;
}

template <class Real>
void shrink_leaves(Index items, const TreeThresholds<Real>& thresholds, GroupNorm norm, Index channels,
                   const Real* __restrict values, Real* __restrict result) {
  if (channels == 1) {
    for (Index i = 0; i < items; ++i) {
      const Real threshold = thresholds.leaves[i * thresholds.leaf_stride];
      result[i] = values[i] - std::min(std::max(values[i], -threshold), threshold);
    }
    return;
  }
  for (Index i = 0; i < items; ++i, values += channels, result += channels) {
    const Real threshold = thresholds.leaves[i * thresholds.leaf_stride];
    if (norm == GroupNorm::kL2) {
      double squared_norm = 0;
      for (Index c = 0; c < channels; ++c) squared_norm += double(values[c]) * values[c];
      const auto factor = static_cast<Real>(l2_factor(squared_norm, threshold));
      for (Index c = 0; c < channels; ++c) result[c] = factor * values[c];
    } else {
      for (Index c = 0; c < channels; ++c) result[c] = std::abs(values[c]);
      clip_magnitudes(result, channels, threshold);
      for (Index c = 0; c < channels; ++c) result[c] = std::copysign(result[c], values[c]);
    }
  }
}

// Calls visit(value, slot), where the slot is the owner's number plus one. Slot 0 stands for "no group".
template <class Real, class Visit>
void for_each_value(const GroupTree& tree, Index channels, Real* values, const Visit& visit) {
  if (channels == 1) {
    for (Index i = 0; i < tree.items; ++i) visit(values[i], tree.owners[i] + 1);
    return;
  }
  for (Index i = 0; i < tree.items; ++i) {
    for (Index c = 0; c < channels; ++c) visit(values[i * channels + c], tree.owners[i] + 1);
  }
}

// Each operator only scales its group, so norms go up the tree and factors come down: two passes over the items.
template <class Real>
void shrink_l2_groups(const GroupTree& tree, const Real* thresholds, Index channels, Real* values) {
  std::vector<double> energy(tree.groups + 1, 0), factor(tree.groups + 1, 1);
  for_each_value(tree, channels, values, [&](Real value, Index slot) { energy[slot] += double(value) * value; });
  for (Index g = tree.groups - 1; g >= 0; --g) {
    factor[g + 1] = l2_factor(energy[g + 1], thresholds[g]);
    energy[tree.parents[g] + 1] += energy[g + 1] * factor[g + 1] * factor[g + 1];
  }
  for (Index g = 0; g < tree.groups; ++g) factor[g + 1] *= factor[tree.parents[g] + 1];
  for_each_value(tree, channels, values, [&](Real& value, Index slot) { value *= static_cast<Real>(factor[slot]); });
}

// The magnitudes are laid out so that every group is one stretch, and clipped there from the leaves up.
template <class Real>
void shrink_max_groups(const GroupTree& tree, const Real* thresholds, Index channels, Real* values) {
  std::vector<Index> size(tree.groups + 1, 0), end(tree.groups + 1, 0);
  for_each_value(tree, channels, values, [&](Real, Index slot) { ++size[slot]; });
  for (Index g = tree.groups - 1; g >= 0; --g) size[tree.parents[g] + 1] += size[g + 1];
  for (Index g = 0; g < tree.groups; ++g) {
    end[g + 1] = end[tree.parents[g] + 1];
    end[tree.parents[g] + 1] += size[g + 1];
  }
  std::vector<Real> magnitudes(size[0]), level(tree.groups + 1, INFINITY);
  for_each_value(tree, channels, values, [&](Real value, Index slot) { magnitudes[end[slot]++] = std::abs(value); });
  for (Index g = tree.groups - 1; g >= 0; --g) {
    if (thresholds[g] == 0) continue;
    level[g + 1] = clip_magnitudes(magnitudes.data() + end[g + 1] - size[g + 1], size[g + 1], thresholds[g]);
  }
  for (Index g = 0; g < tree.groups; ++g) level[g + 1] = std::min(level[g + 1], level[tree.parents[g] + 1]);
  for_each_value(tree, channels, values,
                 [&](Real& value, Index slot) { value = std::min(std::max(value, -level[slot]), level[slot]); });
}

}  // namespace

template <class Real>
void tree_prox(const GroupTree& tree, const TreeThresholds<Real>& thresholds, GroupNorm norm, Index channels,
               const Real* values, Real* result) {
  validate(tree, thresholds, channels, values);
  shrink_leaves(tree.items, thresholds, norm, channels, values, result);
  (norm == GroupNorm::kL2 ? shrink_l2_groups<Real> : shrink_max_groups<Real>)(tree, thresholds.groups, channels,
                                                                              result);
}

template void tree_prox(const GroupTree&, const TreeThresholds<float>&, GroupNorm, Index, const float*, float*);
template void tree_prox(const GroupTree&, const TreeThresholds<double>&, GroupNorm, Index, const double*, double*);

}  // namespace sparsight
