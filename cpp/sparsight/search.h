// Searches whose tests run in vector registers: a block is tested whole, and only then looked through.
#pragma once

#include <algorithm>
#include <string_view>

#include "sparsight/index.h"

namespace sparsight {

// Calls visit(i) for each i in the range that passes the test, until one returns true. Returns that i, or `end`.
// The test must have no branches, and `visit` must not change its later answers.
template <class Test, class Visit>
Index search_where(Index begin, Index end, const Test& test, const Visit& visit) {
  constexpr Index kBlock = 256;
  char passes[kBlock];
  for (; begin < end; begin += kBlock) {
    const Index count = std::min(kBlock, end - begin);
    for (Index i = 0; i < count; ++i) passes[i] = test(begin + i);
    const std::string_view block(passes, count);
    for (auto at = block.find(char(1)); at != block.npos; at = block.find(char(1), at)) {
      for (; at < block.size() && passes[at]; ++at) {
        if (visit(begin + Index(at))) return begin + Index(at);
      }
    }
  }
  return end;
}

template <class Test, class Visit>
void for_each_where(Index begin, Index end, const Test& test, const Visit& visit) {
  search_where(begin, end, test, [&](Index at) { return visit(at), false; });
}

template <class Test>
Index first_where(Index begin, Index end, const Test& test) {
  return search_where(begin, end, test, [](Index) { return true; });
}

}  // namespace sparsight
