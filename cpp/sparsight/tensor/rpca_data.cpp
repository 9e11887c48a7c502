#include "sparsight/tensor/rpca_data.h"

#include "sparsight/require.h"
#include "sparsight/tensor/runs.h"

namespace sparsight {
namespace {

constexpr Index kStripRows = 1024;

// Calls visit(first, count) on strips of the caller's rows.
template <class Real, class Visit>
void for_each_strip(const Tensor<Real>& tensor, ThreadPool& pool, const Visit& visit) {
  const Index rows = tensor.view().shape[0];
  pool.for_each(ceil_div(rows, kStripRows),
                [&](Index strip, int) { visit(strip * kStripRows, std::min(kStripRows, rows - strip * kStripRows)); });
}

// Part of a frontal slice, in the caller's orientation.
template <class Real>
auto strip_of(Tensor<Real>& tensor, Index slice, Index first, Index count) {
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const TensorView<Real> view = tensor.view();
  return Eigen::Map<Eigen::ArrayXX<Real>, 0, Stride>(tensor.slice(slice) + first * view.strides[0], count,
                                                     view.shape[1], Stride(view.strides[1], view.strides[0]));
}

template <class Real>
void require_no_negative(const TensorView<Real>& weights, ThreadPool& pool) {
  pool.for_each(ceil_div(weights.shape[0], kStripRows), [&](Index strip, int) {
    for (Index row = strip * kStripRows; row < std::min((strip + 1) * kStripRows, weights.shape[0]); ++row) {
      bool valid = true;
      for (Index col = 0; col < weights.shape[1]; ++col) {
        for (Index slice = 0; slice < weights.shape[2]; ++slice) valid &= weights(row, col, slice) >= 0;
      }
      require(valid, "weights must be zero or more, and not NaN");
    }
  });
}

}  // namespace

template <class Real>
RpcaData<Real>::RpcaData(const RpcaProblem<Real>& problem, ThreadPool& pool)
    : RpcaData(Loading<Real>::load(problem.x, problem.missing, pool)) {
  if (problem.weights || problem.missing) {
    static constexpr Real kOne = 1;
    const TensorView<Real> weights = problem.weights.value_or(TensorView<Real>{&kOne, problem.x.shape, {0, 0, 0}});
    require(weights.shape == problem.x.shape, "weights must have the shape of x");
    if (problem.weights) require_no_negative(weights, pool);
    prior = Loading<Real>::copy(weights, problem.missing, kMissing, pool);
  }
  const Runs runs(x);
  Vector<double> energies = Vector<double>::Zero(runs.tasks());
  runs.for_each(pool, [&](const Run& run) { energies[run.task] += values_of(x, run).square().sum(); });
  norm = std::sqrt(energies.sum());
  if (problem.missing) fill_missing(pool);
}

// Each missing entry starts at the mean of its row in its slice, which in a band of video is its pixel's mean over
// time. Zeros would be taken into a protected part and leave it only slowly.
template <class Real>
void RpcaData<Real>::fill_missing(ThreadPool& pool) {
  for_each_strip(x, pool, [&](Index first, Index count) {
    for (Index slice = 0; slice < x.slices(); ++slice) {
      pool.check_interrupt();
      auto values = strip_of(x, slice, first, count);
      const auto missing = strip_of(*prior, slice, first, count) == kMissing;
      Eigen::ArrayX<Real> sums = Eigen::ArrayX<Real>::Zero(count), seen = sums;
      for (Index col = 0; col < values.cols(); ++col) {
        sums += values.col(col);
        seen += (!missing.col(col)).template cast<Real>();
      }
      sums /= seen.max(1);
      for (Index col = 0; col < values.cols(); ++col) values.col(col) = missing.col(col).select(sums, values.col(col));
    }
  });
}

template <class Real>
double RpcaData<Real>::largest_row_sum(ThreadPool& pool) {
  Eigen::ArrayX<Real> sums = Eigen::ArrayX<Real>::Zero(x.view().shape[0]);
  for_each_strip(x, pool, [&](Index first, Index count) {
    for (Index slice = 0; slice < x.slices(); ++slice) {
      pool.check_interrupt();
      const auto values = strip_of(x, slice, first, count);
      for (Index col = 0; col < values.cols(); ++col) sums.segment(first, count) += values.col(col).abs();
    }
  });
  return sums.maxCoeff();
}

template <class Real>
void RpcaData<Real>::restore(Tensor<Real>& low_rank, Tensor<Real>& sparse, ThreadPool& pool) {
  if (prior) {
    Runs(x).for_each(pool, [&](const Run& run) {
      values_of(sparse, run) = (values_of(*prior, run) == kMissing).select(Real(0), values_of(sparse, run));
    });
  }
  Loading<Real>::multiply_by_power_of_two(low_rank, exponent, pool);
  Loading<Real>::multiply_by_power_of_two(sparse, exponent, pool);
}

template struct RpcaData<float>;
template struct RpcaData<double>;

}  // namespace sparsight
