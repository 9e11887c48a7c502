// SLIC's last step. It works on runs of equal labels in a row, which are far fewer than the pixels.
#include <algorithm>

#include "sparsight/tree/slic.h"

namespace sparsight {
namespace {

struct LabelRun {
  std::int32_t first, end;  // Pixel indices.
  std::int32_t root;        // An earlier run of the same connected part, or this one.
  std::int32_t neighbour;   // The run before it or above it, or -1.
  std::int32_t size = 0, label = -1;
};

std::int32_t find_root(std::vector<LabelRun>& runs, std::int32_t run) {
  while (runs[run].root != run) run = runs[run].root = runs[runs[run].root].root;
  return run;
}

std::vector<LabelRun> join_runs(ImageView<std::int32_t> labels) {
  const auto width = static_cast<std::int32_t>(labels.width);
  std::vector<LabelRun> runs;
  std::vector<std::int32_t> ends(width);
  for (std::int32_t row = 0, above = 0; row < labels.size(); row += width) {
    std::int32_t count = 0;
    for (std::int32_t at = row + 1; at < row + width; ++at) {
      ends[count] = at;
      count += labels.data[at] != labels.data[at - 1];
    }
    ends[count++] = row + width;
    for (std::int32_t i = 0; i < count; ++i) {
      const auto run = static_cast<std::int32_t>(runs.size());
      const std::int32_t first = i ? ends[i - 1] : row;
      runs.push_back({first, ends[i], run, i ? run - 1 : (row ? above : -1)});
      while (row > 0) {
        if (labels.data[runs[above].first] == labels.data[first]) {
          const std::int32_t a = find_root(runs, above), b = find_root(runs, run);
          runs[std::max(a, b)].root = std::min(a, b);
        }
        const std::int32_t end_above = runs[above].end + width;
        above += end_above <= ends[i];
        if (end_above >= ends[i]) break;
      }
    }
  }
  return runs;
}

}  // namespace

void label_connected(const Superpixels& superpixels, Index least_size, ImageView<std::int32_t> labels) {
  for (std::int32_t label = 0; label + 1 < Index(superpixels.starts.size()); ++label) {
    for (Index i = superpixels.starts[label]; i < superpixels.starts[label + 1]; ++i)
      labels.data[superpixels.pixels[i]] = label;
  }
  std::vector<LabelRun> runs = join_runs(labels);
  for (LabelRun& run : runs) runs[run.root = runs[run.root].root].size += run.end - run.first;
  std::int32_t next_label = 0;
  for (LabelRun& run : runs) {
    LabelRun& root = runs[run.root];
    if (root.label < 0)
      root.label = root.size < least_size && run.neighbour >= 0 ? runs[run.neighbour].label : next_label++;
    run.label = root.label;
    std::fill(labels.data + run.first, labels.data + run.end, run.label);
  }
}

}  // namespace sparsight
