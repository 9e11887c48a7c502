#include "sparsight/tensor/algebra.h"

#include <cmath>

#include "sparsight/linalg/svd.h"
#include "sparsight/require.h"
#include "sparsight/tensor/load.h"
#include "sparsight/tensor/spectral_shrinker.h"

namespace sparsight {
namespace {

template <class Real>
Loaded<Real> load_spectrum(TensorView<Real> x, ThreadPool& pool) {
  Loaded<Real> loaded = Loading<Real>::load(x, std::nullopt, pool);
  TubeTransform<Real>(loaded.tensor, pool.size()).forward(loaded.tensor, pool);
  return loaded;
}

template <class Real>
void restore(Tensor<Real>& spectrum, int exponent, ThreadPool& pool) {
  TubeTransform<Real>(spectrum, pool.size()).inverse(spectrum, pool);
  Loading<Real>::multiply_by_power_of_two(spectrum, exponent, pool);
}

template <class Real>
Svd<Real> decompose_slice(Tensor<Real>& spectrum, Index frequency, ThreadPool& pool) {
  FourierSlice<Real> slice = fourier_slice(spectrum, frequency);
  // Without the padding, or a vector of the null space could reach into it.
  return {
      {slice.planar.data(), spectrum.rows(), slice.planar.cols(), {spectrum.padded_rows()}}, slice.is_complex, pool};
}

// Whatever `planar` does not reach becomes zero: the padding, and the imaginary part of real values.
template <class Real>
void store_slice(const Matrix<Real>& planar, Tensor<Real>& spectrum, Index frequency) {
  fourier_slice(spectrum, frequency).planar.setZero().topLeftCorner(planar.rows(), planar.cols()) = planar;
}

}  // namespace

template <class Real>
Tensor<Real> TensorAlgebra<Real>::transform_tubes(TensorView<Real> x, bool inverse, ThreadPool& pool) {
  auto [tensor, exponent] = inverse ? Loading<Real>::load(x, std::nullopt, pool) : load_spectrum(x, pool);
  if (inverse) {
    restore(tensor, exponent, pool);
  } else {
    Loading<Real>::multiply_by_power_of_two(tensor, exponent, pool);
  }
  return std::move(tensor);
}

template <class Real>
Tensor<Real> TensorAlgebra<Real>::psvt(TensorView<Real> x, double threshold, Index protected_rank, ThreadPool& pool) {
  require(threshold >= 0, "threshold must be zero or more");
  require(protected_rank >= 0, "protected_rank must be zero or more");
  auto [spectrum, exponent] = load_spectrum(x, pool);
  SpectralShrinker<Real>(pool, 0).apply(spectrum, std::ldexp(threshold, -exponent), protected_rank);
  restore(spectrum, exponent, pool);
  return std::move(spectrum);
}

template <class Real>
TSvd<Real> TensorAlgebra<Real>::t_svd(TensorView<Real> x, ThreadPool& pool) {
  // The slices of a wide tensor are decomposed as those of its plain transpose, conj(V) S conj(U)'.
  const bool wide = x.shape[0] < x.shape[1];
  Loaded<Real> loaded = load_spectrum(x, pool);
  const auto [rows, cols, slices] = x.shape;
  const Index rank = std::min(rows, cols);
  TSvd<Real> result{{{rows, rank, slices}, false}, {{rank, 1, slices}, false}, {{cols, rank, slices}, false}};
  pool.for_each(fourier_slice_count(slices), [&](Index frequency, int) {
    const Svd<Real> svd = decompose_slice(loaded.tensor, frequency, pool);
    Matrix<Real> u = svd.left_vectors(), v = svd.right_vectors();
    if (wide) {
      u.swap(v);
      for (Matrix<Real>* factor : {&u, &v}) factor->rightCols(factor->cols() - rank) *= -1;
    }
    store_slice(u, result.u, frequency);
    store_slice<Real>(svd.values().template cast<Real>(), result.s, frequency);
    store_slice(v, result.v, frequency);
  });
  restore(result.u, 0, pool);
  restore(result.s, loaded.exponent, pool);
  restore(result.v, 0, pool);
  return result;
}

template <class Real>
double TensorAlgebra<Real>::partial_nuclear_norm(TensorView<Real> x, Index protected_rank, ThreadPool& pool) {
  require(protected_rank >= 0, "protected_rank must be zero or more");
  Loaded<Real> loaded = load_spectrum(x, pool);
  Vector<double> sums(fourier_slice_count(x.shape[2]));
  pool.for_each(sums.size(), [&](Index frequency, int) {
    const Vector<double> values = decompose_slice(loaded.tensor, frequency, pool).values();
    const int copies = fourier_slice(loaded.tensor, frequency).is_complex ? 2 : 1;
    sums[frequency] = copies * values.tail(std::max<Index>(values.size() - protected_rank, 0)).sum();
  });
  return std::ldexp(sums.sum(), loaded.exponent);
}

template struct TensorAlgebra<float>;
template struct TensorAlgebra<double>;

}  // namespace sparsight
