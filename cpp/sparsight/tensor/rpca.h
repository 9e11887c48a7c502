// Tensor robust PCA by reweighted ADMM: Algorithm 1 of the LSTT paper, corrected as docs/lstt.md lists.
//
//   minimise  PTNN(L) / r + lambda |W . S|_1   subject to  L + S = X on the entries that are not missing
//
// With no protected rank and no reweighting this is plain tensor RPCA, and with one slice it is matrix RPCA.
#pragma once

#include <optional>

#include "sparsight/parallel/thread_pool.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight {

enum class Sign { kBoth, kPositive, kNegative };

// The defaults solve the convex problem at any scale of the data.
struct RpcaOptions {
  Index protected_rank = 0;
  std::optional<double> sparsity_weight;  // lambda. Unset: 1 / sqrt(r max(n, L)), Eq. 25.
  Sign sign = Sign::kBoth;
  bool reweight = false;            // W = 1 / (|S| + epsilon) from the second iteration on, Eq. 7.
  double epsilon = 0.01;            // In the units of X.
  bool weigh_first = true;          // Whether the prior weights hold in the first iteration too.
  std::optional<double> mu;         // The first penalty. Unset: it and the first multiplier come from the norms of X.
  double rho = 1.5;                 // The penalty's growth in each iteration...
  double mu_growth_limit = 1e7;     // ...and in all.
  std::optional<double> tolerance;  // On |L + S - X| / |X|. Unset: 1e-7 in double and 1e-5 in float.
  bool stop_on_stable_support = false;
  Index max_iterations = 500;

  // For grey levels of 0 to 255.
  static RpcaOptions paper();
};

template <class Real>
struct RpcaProblem {
  TensorView<Real> x;
  std::optional<TensorView<Real>> weights;  // A prior factor on W: zero or more, infinite where S must be zero.
  std::optional<TensorView<bool>> missing;  // Here X may hold anything, L is filled in and S is zero.
};

template <class Real>
struct RpcaResult {
  Tensor<Real> low_rank, sparse;
  Index iterations = 0;
  bool converged = false;  // A stopping test was met before max_iterations ran out.
  double residual = 0;
};

template <class Real>
RpcaResult<Real> solve_rpca(const RpcaProblem<Real>& problem, const RpcaOptions& options, ThreadPool& pool);

}  // namespace sparsight
