#include "sparsight/tensor/load.h"

#include <cmath>

#include "sparsight/require.h"
#include "sparsight/tensor/runs.h"

namespace sparsight {

template <class Real>
Tensor<Real> Loading<Real>::copy(TensorView<Real> source, Mask missing, Real filler, ThreadPool& pool) {
  require(!missing || missing->shape == source.shape, "missing must have the shape of x");
  Tensor<Real> tensor(source.shape, true);
  if (tensor.is_transposed()) {
    source = source.transposed();
    if (missing) missing = missing->transposed();
  }
  // Tiles keep both sides of a transposing copy in the cache.
  const Index tile_rows = source.strides[0] == 1 ? 4096 : 64, tile_cols = ceil_div(64, tensor.slices());
  const Index tiles_across = ceil_div(tensor.cols(), tile_cols);
  pool.for_each(ceil_div(tensor.rows(), tile_rows) * tiles_across, [&](Index tile, int) {
    const Index top = tile / tiles_across * tile_rows, bottom = std::min(top + tile_rows, tensor.rows());
    const Index left = tile % tiles_across * tile_cols, right = std::min(left + tile_cols, tensor.cols());
    for (Index col = left; col < right; ++col) {
      for (Index slice = 0; slice < tensor.slices(); ++slice) {
        Real* column = tensor.slice(slice) + col * tensor.padded_rows();
        for (Index row = top; row < bottom; ++row) column[row] = source(row, col, slice);
        for (Index row = top; missing && row < bottom; ++row) {
          if ((*missing)(row, col, slice)) column[row] = filler;
        }
        if (bottom == tensor.rows()) std::fill(column + bottom, column + tensor.padded_rows(), Real(0));
      }
    }
  });
  return tensor;
}

template <class Real>
Loaded<Real> Loading<Real>::load(TensorView<Real> source, Mask missing, ThreadPool& pool) {
  Tensor<Real> tensor = copy(source, missing, 0, pool);
  const Runs runs(tensor);
  std::vector<Real> peaks(runs.tasks(), 0);
  runs.for_each(pool, [&](const Run& run) {
    const auto values = values_of(tensor, run);
    require((values * 0).sum() == 0, "x holds NaN or infinite values; replace them, or mark them as missing");
    peaks[run.task] = std::max(peaks[run.task], values.abs().maxCoeff());
  });
  int exponent = 0;
  std::frexp(*std::max_element(peaks.begin(), peaks.end()), &exponent);
  if (exponent > -10 && exponent < 20) exponent = 0;
  multiply_by_power_of_two(tensor, -exponent, pool);
  return {std::move(tensor), exponent};
}

template <class Real>
void Loading<Real>::multiply_by_power_of_two(Tensor<Real>& tensor, int exponent, ThreadPool& pool) {
  if (exponent == 0) return;
  // In two halves, as the whole power may lie outside the range of Real.
  const Real half = std::ldexp(Real(1), exponent / 2), rest = std::ldexp(Real(1), exponent - exponent / 2);
  Runs(tensor).for_each(pool, [&](const Run& run) { values_of(tensor, run) = values_of(tensor, run) * half * rest; });
}

template struct Loading<float>;
template struct Loading<double>;

}  // namespace sparsight
