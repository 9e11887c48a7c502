// An RPCA problem as the solver reads it: checked, tall, scaled, and with its missing entries filled.
#pragma once

#include "sparsight/tensor/load.h"
#include "sparsight/tensor/rpca.h"

namespace sparsight {

template <class Real>
struct RpcaData {
  static constexpr Real kMissing = -1;

  Tensor<Real> x;
  int exponent;                       // As in Loaded.
  std::optional<Tensor<Real>> prior;  // The weights, or kMissing. Absent if the problem has neither.
  double norm = 0;                    // Over the observed entries.

  RpcaData(const RpcaProblem<Real>& problem, ThreadPool& pool);

  // The largest sum of magnitudes in a horizontal slice of the caller's tensor.
  double largest_row_sum(ThreadPool& pool);

  // Turns a solution of this problem into one of the caller's.
  void restore(Tensor<Real>& low_rank, Tensor<Real>& sparse, ThreadPool& pool);

 private:
  RpcaData(Loaded<Real> loaded) : x(std::move(loaded.tensor)), exponent(loaded.exponent) {}
  void fill_missing(ThreadPool& pool);
};

}  // namespace sparsight
