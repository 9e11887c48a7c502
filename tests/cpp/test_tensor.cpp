// Known truth over awkward shapes, so that the sanitizers see every edge. The Python tests hold the oracles.
#include <cmath>
#include <random>

#include "check.h"
#include "sparsight/tensor/algebra.h"
#include "sparsight/tensor/rpca.h"

using namespace sparsight;

namespace {

// The outer product of three vectors has one singular value in each Fourier slice.
template <class Real>
void check_shape(Index rows, Index cols, Index slices) {
  std::mt19937 random(1);
  const auto truth = [](Index i, Index j, Index k) {
    return Real((2 + std::sin(i)) * (2 + std::cos(j)) * (3 + k % 2));
  };
  const auto for_each_entry = [&](const auto& visit) {
    for (Index entry = 0; entry < rows * cols * slices; ++entry)
      visit(entry / slices / cols, entry / slices % cols, entry % slices);
  };
  const auto close_to_truth = [&](const Tensor<Real>& tensor) {
    bool close = true;
    for_each_entry(
        [&](Index i, Index j, Index k) { close &= std::abs(tensor.view()(i, j, k) - truth(i, j, k)) < 0.05; });
    return close;
  };
  std::vector<Real> values;
  for_each_entry([&](Index i, Index j, Index k) { values.push_back(truth(i, j, k)); });
  const TensorView<Real> x{values.data(), {rows, cols, slices}, {cols * slices, slices, 1}};
  ThreadPool pool(3);
  CHECK(close_to_truth(TensorAlgebra<Real>::psvt(x, 1e9, 1, pool)));
  CHECK(TensorAlgebra<Real>::partial_nuclear_norm(x, 1, pool) < 0.1);
  CHECK(TensorAlgebra<Real>::t_svd(x, pool).s.view()(0, 0, 0) > 1);

  if (std::min(rows, cols) < 30) return;
  for (Real& value : values) value += random() % 50 == 0 ? 40 : 0;
  const RpcaResult<Real> result = solve_rpca<Real>({x, {}, {}}, {}, pool);
  CHECK(result.converged && close_to_truth(result.low_rank));
}

}  // namespace

int main() {
  for (const auto [rows, cols, slices] :
       {std::array<Index, 3>{1, 1, 1}, {3, 2, 2}, {1, 17, 5}, {65, 33, 4}, {47, 64, 7}, {1201, 32, 1}}) {
    check_shape<float>(rows, cols, slices);
    check_shape<double>(rows, cols, slices);
  }
}
