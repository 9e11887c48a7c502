// Parallel passes over a tensor, in runs of neighbouring tubes that fit the first-level cache.
#pragma once

#include <algorithm>
#include <vector>

#include "sparsight/linalg/matrix.h"
#include "sparsight/parallel/thread_pool.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight {

// The entries first..first+count-1 of every slice.
struct Run {
  Index first, count;
  Index task;  // Runs of one task come in order on one thread, so it can own a partial sum.
  int worker;
};

class Runs {
 public:
  template <class Real>
  explicit Runs(const Tensor<Real>& tensor)
      : entries_(tensor.slice_size()),
        length_(std::min(entries_, std::max<Index>(kRunBytes / sizeof(Real) / tensor.slices() / 32, 1) * 32 + 16)),
        task_length_(length_ * std::max<Index>(kLeastRunsInTask, entries_ / length_ / kMostTasks)) {}

  Index longest() const { return length_; }
  Index count() const { return ceil_div(entries_, length_); }
  Index index_of(const Run& run) const { return run.first / length_; }
  Index tasks() const { return ceil_div(entries_, task_length_); }

  template <class Visit>
  void for_each(ThreadPool& pool, const Visit& visit) const {
    pool.for_each(tasks(), [&](Index task, int worker) {
      const Index end = std::min(entries_, (task + 1) * task_length_);
      for (Index first = task * task_length_; first < end; first += length_) {
        visit(Run{first, std::min(length_, end - first), task, worker});
      }
    });
  }

 private:
  static constexpr Index kRunBytes = 16 << 10, kLeastRunsInTask = 4, kMostTasks = 1024;
  // The length is an odd multiple of 16, which keeps the slices of a run in different cache sets.
  Index entries_, length_, task_length_;
};

// A run with one column for each slice.
template <class Real>
MatrixMap<Real> matrix_of(Tensor<Real>& tensor, const Run& run) {
  return {tensor.slice(0) + run.first, run.count, tensor.slices(), {tensor.slice_size()}};
}

// The same, for arithmetic entry by entry.
template <class Real>
auto values_of(Tensor<Real>& tensor, const Run& run) {
  return matrix_of(tensor, run).array();
}

}  // namespace sparsight
