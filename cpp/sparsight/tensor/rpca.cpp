#include "sparsight/tensor/rpca.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "sparsight/require.h"
#include "sparsight/tensor/rpca_data.h"
#include "sparsight/tensor/spectral_shrinker.h"

namespace sparsight {
namespace {

void validate(const RpcaOptions& options) {
  const auto positive = [](double value) { return value > 0 && std::isfinite(value); };
  require(options.protected_rank >= 0, "protected_rank must be zero or more");
  require(positive(options.sparsity_weight.value_or(1)), "sparsity_weight must be positive and finite");
  require(positive(options.epsilon), "epsilon must be positive and finite");
  require(positive(options.mu.value_or(1)), "mu must be positive and finite");
  require(options.rho >= 1 && std::isfinite(options.rho), "rho must be at least 1 and finite");
  require(options.mu_growth_limit >= 1 && options.mu_growth_limit <= 1e30, "mu_growth_limit must be from 1 to 1e30");
  require(options.tolerance.value_or(0) >= 0, "tolerance must be zero or more");
  require(options.max_iterations >= 1, "max_iterations must be at least 1");
}

struct Progress {
  double squared_residual = 0;
  Index support = 0;
};

// Eqs. 7, 16 and 17, entry by entry. W is a function of the last S, so it is never stored.
// The options are numbers and not flags, as a branch would keep the loop from vectorising.
template <class Real>
struct SparseStep {
  Real level;           // lambda / mu
  Real slope, epsilon;  // W = prior / (slope |S| + epsilon)
  Real least_prior, most_prior, lowest, highest;
  Real dual_decay;  // mu over the next mu.

  // Returns the size of the support.
  Index operator()(Index count, const Real* __restrict x, const Real* __restrict prior, const Real* __restrict low_rank,
                   Real* __restrict sparse, Real* __restrict dual, Real* __restrict residual) const {
    const SparseStep step = *this;
    std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t> support = 0;
    for (Index i = 0; i < count; ++i) {
      const Real target = x[i] - low_rank[i] - dual[i];
      const Real threshold = step.level * clamped(prior[i], step.least_prior, step.most_prior) /
                             (step.slope * std::abs(sparse[i]) + step.epsilon);
      const Real shrunk = clamped(target - clamped(target, -threshold, threshold), step.lowest, step.highest);
      const bool observed = prior[i] != RpcaData<Real>::kMissing;
      sparse[i] = observed ? shrunk : target;  // Free of cost there, S takes up whatever L leaves.
      support += observed & (shrunk != 0);
      residual[i] = sparse[i] - (x[i] - low_rank[i]);
      dual[i] = (dual[i] + residual[i]) * step.dual_decay;
    }
    return support;
  }

  static Real clamped(Real value, Real low, Real high) { return std::min(std::max(value, low), high); }
};

template <class Real>
class Admm {
 public:
  Admm(const RpcaProblem<Real>& problem, const RpcaOptions& options, ThreadPool& pool)
      : options_(options),
        tolerance_(options.tolerance.value_or(sizeof(Real) == sizeof(float) ? 1e-5 : 1e-7)),
        pool_(pool),
        data_(problem, pool),
        low_rank_(data_.x.of_same_shape()),
        sparse_(data_.x.of_same_shape()),
        dual_(data_.x.of_same_shape()),
        runs_(data_.x),
        formed_early_(runs_.count()),
        transform_(data_.x, pool.size()),
        shrinker_(pool, tolerance_ / 100),
        residuals_(pool.size(), Vector<Real>(runs_.longest())),
        ones_(Vector<Real>::Ones(runs_.longest())),
        lambda_(options.sparsity_weight.value_or(1 / std::sqrt(double(data_.x.rows()) * double(data_.x.slices())))) {}

  RpcaResult<Real> solve() {
    const double first_tau = start();  // tau is 1 / mu.
    double growth = 1, residual = 0;
    Index iteration = 0, last_support = 0;
    bool converged = data_.norm == 0;
    while (!converged && iteration < options_.max_iterations) {
      const double tau = first_tau / growth;
      const double next_growth = std::min(growth * options_.rho, options_.mu_growth_limit);  // Eq. 18
      form_spectrum();
      shrinker_.apply(low_rank_, tau, options_.protected_rank);  // Eqs. 11 and 13
      const Progress progress =
          update_sparse_and_dual(sparse_step(tau, iteration, growth / next_growth), surely_unfinished(iteration));
      residual = std::sqrt(progress.squared_residual) / data_.norm;
      const bool stable = progress.support == last_support && progress.support > 0;
      converged = residual < tolerance_ || (options_.stop_on_stable_support && stable);
      last_support = progress.support;
      growth = next_growth;
      ++iteration;
    }
    data_.restore(low_rank_, sparse_, pool_);
    return {std::move(low_rank_), std::move(sparse_), iteration, converged, residual};
  }

 private:
  // Sets L = S = 0 and the first multiplier, and returns the first 1 / mu.
  double start() {
    runs_.for_each(pool_, [&](const Run& run) {
      if (data_.norm == 0) values_of(low_rank_, run).setZero();
      values_of(sparse_, run).setZero();
      values_of(dual_, run).setZero();
    });
    if (data_.norm == 0) return 0;
    if (options_.mu) return std::ldexp(1 / *options_.mu, -data_.exponent);
    // The start of the inexact augmented Lagrangian method: Y is -X, scaled until it is feasible in the dual problem.
    form_spectrum();
    const double spectral_norm = shrinker_.largest_singular_value(low_rank_), tau = spectral_norm / 1.25;
    const auto factor = static_cast<Real>(-tau / std::max(spectral_norm, data_.largest_row_sum(pool_) / lambda_));
    runs_.for_each(pool_, [&](const Run& run) { values_of(dual_, run) = values_of(data_.x, run) * factor; });
    return tau;
  }

  // The spectrum of M = X - S - Y / mu (Eq. 10), in the place of L.
  void form_spectrum() {
    runs_.for_each(pool_, [&](const Run& run) {
      if (!std::exchange(formed_early_[runs_.index_of(run)], false)) form_spectrum(run);
    });
  }

  void form_spectrum(const Run& run) {
    values_of(low_rank_, run) = values_of(data_.x, run) - values_of(sparse_, run) - values_of(dual_, run);
    transform_.forward(low_rank_, run);
  }

  SparseStep<Real> sparse_step(double tau, Index iteration, double dual_decay) const {
    constexpr Real kLeast = std::numeric_limits<Real>::min(), kMost = std::numeric_limits<Real>::max();
    // Neither zero nor infinite, or a product with an infinite or zero weight would be NaN.
    const auto bounded = [&](double value) { return static_cast<Real>(std::clamp<double>(value, kLeast, kMost)); };
    const bool reweight = options_.reweight && iteration > 0, weigh = options_.weigh_first || iteration > 0;
    return {bounded(std::ldexp(lambda_ * tau, reweight ? -data_.exponent : 0)),
            Real(reweight),
            reweight ? bounded(std::ldexp(options_.epsilon, -data_.exponent)) : 1,
            Real(!weigh),
            weigh ? Real(INFINITY) : 1,
            options_.sign == Sign::kPositive ? 0 : -kMost,
            options_.sign == Sign::kNegative ? 0 : kMost,
            static_cast<Real>(dual_decay)};
  }

  // A squared residual past which this iteration cannot be the last.
  double surely_unfinished(Index iteration) const {
    const bool may_end_anyway = options_.stop_on_stable_support || iteration + 1 == options_.max_iterations;
    return may_end_anyway ? INFINITY : 2 * std::pow(tolerance_ * data_.norm, 2);
  }

  // While each run is in the cache, this also brings L back from the Fourier domain and, once the squared residual
  // has passed `unfinished`, puts the next spectrum in its place.
  Progress update_sparse_and_dual(const SparseStep<Real>& step, double unfinished) {
    std::vector<Progress> parts(runs_.tasks());
    std::vector<double> seen(pool_.size());  // Each worker's share of the squared residual.
    runs_.for_each(pool_, [&](const Run& run) {
      transform_.inverse(low_rank_, run);
      auto residual = residuals_[run.worker].head(run.count);
      Progress part = parts[run.task];
      for (Index slice = 0; slice < low_rank_.slices(); ++slice) {
        const auto at = [&](Tensor<Real>& tensor) { return tensor.slice(slice) + run.first; };
        part.support += step(run.count, at(data_.x), data_.prior ? at(*data_.prior) : ones_.data(), at(low_rank_),
                             at(sparse_), at(dual_), residual.data());
        part.squared_residual += residual.squaredNorm();
      }
      if (seen[run.worker] <= unfinished) {
        seen[run.worker] += part.squared_residual - parts[run.task].squared_residual;
      } else {
        form_spectrum(run);
        formed_early_[runs_.index_of(run)] = true;
      }
      parts[run.task] = part;
    });
    Progress total;
    for (const Progress& part : parts) {
      total.squared_residual += part.squared_residual;
      total.support += part.support;
    }
    return total;
  }

  const RpcaOptions& options_;
  const double tolerance_;
  ThreadPool& pool_;
  RpcaData<Real> data_;
  Tensor<Real> low_rank_, sparse_, dual_;  // The last is Y / mu.
  const Runs runs_;
  std::vector<char> formed_early_;  // By run.
  TubeTransform<Real> transform_;
  SpectralShrinker<Real> shrinker_;
  std::vector<Vector<Real>> residuals_;  // One a worker.
  const Vector<Real> ones_;              // The prior of a run, if the problem has none.
  const double lambda_;
};

}  // namespace

RpcaOptions RpcaOptions::paper() {
  RpcaOptions options;
  options.protected_rank = 1;
  options.reweight = true;
  options.mu = 2e-3;
  options.rho = 1.05;
  options.mu_growth_limit = 1e30;  // The paper has none.
  options.tolerance = 1e-3;
  options.stop_on_stable_support = true;
  return options;
}

template <class Real>
RpcaResult<Real> solve_rpca(const RpcaProblem<Real>& problem, const RpcaOptions& options, ThreadPool& pool) {
  validate(options);
  return Admm<Real>(problem, options, pool).solve();
}

template RpcaResult<float> solve_rpca(const RpcaProblem<float>&, const RpcaOptions&, ThreadPool&);
template RpcaResult<double> solve_rpca(const RpcaProblem<double>&, const RpcaOptions&, ThreadPool&);

}  // namespace sparsight
