#include "bindings/arrays.h"
#include "sparsight/tensor/algebra.h"
#include "sparsight/tensor/rpca.h"

namespace sparsight::bindings {
namespace {

void bind_options(py::module_& module) {
  py::enum_<Sign>(module, "Sign", py::module_local())
      .value("both", Sign::kBoth)
      .value("positive", Sign::kPositive)
      .value("negative", Sign::kNegative);
  py::class_<RpcaOptions>(module, "RpcaOptions", py::module_local())
      .def(py::init())
      .def_static("paper", &RpcaOptions::paper)
      .def_readwrite("protected_rank", &RpcaOptions::protected_rank)
      .def_readwrite("sparsity_weight", &RpcaOptions::sparsity_weight)
      .def_readwrite("sign", &RpcaOptions::sign)
      .def_readwrite("reweight", &RpcaOptions::reweight)
      .def_readwrite("epsilon", &RpcaOptions::epsilon)
      .def_readwrite("weigh_first", &RpcaOptions::weigh_first)
      .def_readwrite("mu_growth_limit", &RpcaOptions::mu_growth_limit)
      .def_readwrite("mu", &RpcaOptions::mu)
      .def_readwrite("rho", &RpcaOptions::rho)
      .def_readwrite("tolerance", &RpcaOptions::tolerance)
      .def_readwrite("stop_on_stable_support", &RpcaOptions::stop_on_stable_support)
      .def_readwrite("max_iterations", &RpcaOptions::max_iterations);
}

template <class Real>
void bind_precision(py::module_& module) {
  using Algebra = TensorAlgebra<Real>;
  const auto x_arg = py::arg("x").noconvert();
  const py::arg threads_arg("threads"), rank_arg("protected_rank");
  module.def(
      "solve_rpca",
      [](const Array<Real>& x, const std::optional<Array<Real>>& weights, const std::optional<Array<bool>>& missing,
         const RpcaOptions& options, int threads) {
        const RpcaProblem<Real> problem{view_of(x), view_of(weights), view_of(missing)};
        auto result = run_released(threads, [&](ThreadPool& pool) { return solve_rpca(problem, options, pool); });
        return py::make_tuple(to_numpy(std::move(result.low_rank)), to_numpy(std::move(result.sparse)),
                              result.iterations, result.converged, result.residual);
      },
      x_arg, py::arg("weights"), py::arg("missing"), py::arg("options"), threads_arg);
  module.def(
      "transform_tubes",
      [](const Array<Real>& x, bool inverse, int threads) {
        return to_numpy(run_released(threads, [&, view = view_of(x)](ThreadPool& pool) {
          return Algebra::transform_tubes(view, inverse, pool);
        }));
      },
      x_arg, py::arg("inverse"), threads_arg);
  module.def(
      "psvt",
      [](const Array<Real>& x, double threshold, Index rank, int threads) {
        return to_numpy(run_released(
            threads, [&, view = view_of(x)](ThreadPool& pool) { return Algebra::psvt(view, threshold, rank, pool); }));
      },
      x_arg, py::arg("threshold"), rank_arg, threads_arg);
  module.def(
      "t_svd",
      [](const Array<Real>& x, int threads) {
        auto svd = run_released(threads, [view = view_of(x)](ThreadPool& pool) { return Algebra::t_svd(view, pool); });
        return py::make_tuple(to_numpy(std::move(svd.u)), to_numpy(std::move(svd.s)), to_numpy(std::move(svd.v)));
      },
      x_arg, threads_arg);
  module.def(
      "partial_nuclear_norm",
      [](const Array<Real>& x, Index rank, int threads) {
        return run_released(threads, [&, view = view_of(x)](ThreadPool& pool) {
          return Algebra::partial_nuclear_norm(view, rank, pool);
        });
      },
      x_arg, rank_arg, threads_arg);
}

}  // namespace

void bind_tensor(py::module_& module) {
  bind_options(module);
  bind_precision<float>(module);
  bind_precision<double>(module);
}

}  // namespace sparsight::bindings
