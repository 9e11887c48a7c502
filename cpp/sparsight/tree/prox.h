// The proximal operator of a tree-structured norm (DSPSS Eqs. 5 and 8):
//
//   argmin_s  |s - v|^2 / 2  +  sum over groups of  threshold_g |s_g|
//
// For nested groups it is the groups' own operators composed from the leaves to the root (Jenatton, Mairal, Obozinski
// and Bach).
#pragma once

#include <cstdint>

#include "sparsight/index.h"

namespace sparsight {

enum class GroupNorm { kL2, kMax };

// A forest of groups over items. An item has one value for each channel, and is itself a leaf group.
struct GroupTree {
  const std::int32_t* parents;  // By group: an earlier group, or -1.
  Index groups;
  const std::int32_t* owners;  // By item: the smallest group that holds it, or -1.
  Index items;
};

template <class Real>
struct TreeThresholds {
  const Real* groups;
  const Real* leaves;
  Index leaf_stride;  // 0 if all leaves share one threshold.
};

// `values` and `result` hold the items' channels side by side, and must not overlap.
template <class Real>
void tree_prox(const GroupTree& tree, const TreeThresholds<Real>& thresholds, GroupNorm norm, Index channels,
               const Real* values, Real* result);

}  // namespace sparsight
