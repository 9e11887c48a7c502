#include "sparsight/rivals/grid_cut.h"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <vector>

namespace sparsight {
namespace {

constexpr int kRoot = 4, kOrphan = 5;  // Parents, beside the four ways.
constexpr int kFar = std::numeric_limits<int>::max();

struct Node {
  std::array<std::int32_t, 4> room{};  // To each neighbour.
  std::int32_t terminal = 0;           // From the source if positive, and else to the sink.
  int stamp = 0, depth = 1;
  std::int8_t tree = 0, parent = kRoot;  // 1 for the source's tree, and -1 for the sink's.
  bool is_active = false;
};

// Two search trees grow until they meet, and are mended after each path is filled. A rim of dead nodes lies round them.
class Flow {
 public:
  Flow(ImageView<const std::int32_t> lean, std::int32_t pair_cost)
      : stride_(lean.width + 2), steps_{1, -1, stride_, -stride_}, nodes_((lean.height + 2) * stride_) {
    for (Index y = 0; y < lean.height; ++y) {
      for (Index x = 0; x < lean.width; ++x) {
        Node& node = nodes_[at(y, x)];
        node.room = {pair_cost * (x + 1 < lean.width), pair_cost * (x > 0), pair_cost * (y + 1 < lean.height),
                     pair_cost * (y > 0)};
        node.terminal = lean.data[y * lean.width + x];
        node.tree = std::int8_t((node.terminal > 0) - (node.terminal < 0));
        // The sink's tree is most of the frame, and need not search until it is torn.
        if (node.tree > 0) wake(at(y, x));
      }
    }
    for (; !active_.empty(); active_.pop_front()) {
      while (nodes_[active_.front()].tree && grow(active_.front())) mend();
      nodes_[active_.front()].is_active = false;
    }
  }

  bool is_foreground(Index y, Index x) const { return nodes_[at(y, x)].tree > 0; }

 private:
  Index at(Index y, Index x) const { return (y + 1) * stride_ + x + 1; }

  // Of the edge by which a node of this tree could take in that neighbour.
  std::int32_t& room(Index from, int way, int tree) {
    return tree > 0 ? nodes_[from].room[way] : nodes_[from + steps_[way]].room[way ^ 1];
  }

  void wake(Index index) {
    if (!nodes_[index].is_active) active_.push_back(index);
    nodes_[index].is_active = true;
  }

  void orphan(Index index) { nodes_[index].parent = kOrphan, orphans_.push_back(index); }

  // Whether it met the other tree, and so filled a path.
  bool grow(Index index) {
    const Node& node = nodes_[index];
    for (int way = 0; way < 4; ++way) {
      const Index next = index + steps_[way];
      Node& other = nodes_[next];
      if (!room(index, way, node.tree) || other.tree == node.tree) continue;
      if (other.tree) return node.tree > 0 ? fill(index, way) : fill(next, way ^ 1), true;
      other.tree = node.tree, other.parent = std::int8_t(way ^ 1), other.stamp = node.stamp,
      other.depth = node.depth + 1;
      wake(next);
    }
    return false;
  }

  void fill(Index from, int way) {
    const std::pair<Index, int> halves[] = {{from, 1}, {from + steps_[way], -1}};
    std::int32_t flow = nodes_[from].room[way];
    for (auto [index, tree] : halves) {
      for (int up; (up = nodes_[index].parent) != kRoot; index += steps_[up])
        flow = std::min(flow, room(index + steps_[up], up ^ 1, tree));
      flow = std::min(flow, tree * nodes_[index].terminal);
    }
    room(from, way, 1) -= flow, room(from, way, -1) += flow;
    for (auto [index, tree] : halves) {
      for (int up; (up = nodes_[index].parent) != kRoot; index += steps_[up]) {
        room(index, up, tree) += flow;
        if (!(room(index + steps_[up], up ^ 1, tree) -= flow)) orphan(index);
      }
      if (!(nodes_[index].terminal -= tree * flow)) orphan(index);
    }
  }

  // kFar if its way to a root passes an orphan. Stamps save walking one way twice.
  int depth_of(Index start) {
    int depth = 0;
    Index index = start;
    for (; nodes_[index].stamp != time_ && nodes_[index].parent != kRoot;
         ++depth, index += steps_[nodes_[index].parent]) {
      if (nodes_[index].parent == kOrphan) return kFar;
    }
    depth += nodes_[index].parent == kRoot ? 1 : nodes_[index].depth;
    for (int left = depth; start != index; start += steps_[nodes_[start].parent])
      nodes_[start].stamp = time_, nodes_[start].depth = left--;
    return depth;
  }

  void mend() {
    for (++time_; !orphans_.empty(); orphans_.pop_front()) {
      const Index index = orphans_.front();
      Node& node = nodes_[index];
      int least = kFar, best = kOrphan;
      for (int way = 0; way < 4; ++way) {
        const Index next = index + steps_[way];
        if (nodes_[next].tree != node.tree || !room(next, way ^ 1, node.tree)) continue;
        if (const int depth = depth_of(next); depth < least) least = depth, best = way;
      }
      if (best != kOrphan) {
        node.parent = std::int8_t(best), node.stamp = time_, node.depth = least + 1;
        continue;
      }
      for (int way = 0; way < 4; ++way) {
        const Index next = index + steps_[way];
        // A node of the source's tree must look again at any neighbour that is set free.
        if (nodes_[next].tree > 0 && room(next, way ^ 1, 1)) wake(next);
        if (nodes_[next].tree != node.tree) continue;
        if (room(next, way ^ 1, node.tree)) wake(next);
        if (nodes_[next].parent == (way ^ 1)) orphan(next);
      }
      node.tree = 0;
    }
  }

  Index stride_;
  std::array<Index, 4> steps_;
  std::vector<Node> nodes_;
  std::deque<Index> active_, orphans_;
  int time_ = 0;
};

}  // namespace

void cut_grid(ImageView<const std::int32_t> lean, std::int32_t pair_cost, std::uint8_t* foreground) {
  const Flow flow(lean, pair_cost);
  for (Index y = 0; y < lean.height; ++y) {
    for (Index x = 0; x < lean.width; ++x) *foreground++ = flow.is_foreground(y, x);
  }
}

}  // namespace sparsight
