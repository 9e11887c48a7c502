#include "sparsight/linalg/householder.h"

#include <limits>
#include <utility>

namespace sparsight {

template <class Scalar>
void HouseholderReduction<Scalar>::load(const Matrix<Real>& hermitian) {
  size_ = hermitian.rows();
  tiles_ = ceil_div(size_, kLanes);
  matrix_.resize(tiles_ * size_);
  reflectors_.assign(tiles_ * (size_ + 1), Pack<Scalar>::zero());
  taus_.assign(size_, Scalar(0));
  for (Index tile = 0; tile < tiles_; ++tile) {
    const Index rows = std::min<Index>(kLanes, size_ - tile * kLanes);
    for (Index col = 0; col < size_; ++col) {
      for (int p = 0; p < Pack<Scalar>::kParts; ++p) {
        auto& lanes = matrix_[tile * size_ + col].part[p];
        const Real* source = &hermitian(tile * kLanes, p * size_ + col);
        for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane < rows ? source[lane] : Real(0);
      }
    }
  }
}

// Turns the column x in reflector(length) into u, where (I - tau u u')' x is zero but for a real last entry.
// Returns that entry.
template <class Scalar>
auto HouseholderReduction<Scalar>::make_reflector(Index length) -> Real {
  constexpr Real kEpsilon = std::numeric_limits<Real>::epsilon();
  Pack<Scalar>* u = reflector(length);
  const Index tiles = ceil_div(length, kLanes);
  const Real norm = std::sqrt(real_dot(u, u, tiles));
  if (norm < kEpsilon * kEpsilon) return 0;
  const Scalar last = entry(u, length - 1);
  const Real beta = -std::copysign(norm, std::real(last));
  const Scalar scale = Eigen::numext::conj(last - beta) / Eigen::numext::abs2(last - beta);
  for (Index tile = 0; tile < tiles; ++tile) {
    const Pack<Scalar> column = std::exchange(u[tile], Pack<Scalar>::zero());
    u[tile].add_scaled(scale, column);
  }
  set_entry(u, length - 1, Scalar(1));
  taus_[length] = (beta - last) / beta;
  return beta;
}

// On the leading block: A -= v w' + w v', then product = tau A u.
template <class Scalar>
void HouseholderReduction<Scalar>::update_and_multiply(Index length, const Pack<Scalar>* v, const Packs& w,
                                                       Packs& product) {
  const Pack<Scalar>* u = reflector(length);
  const Pack<Scalar>* w_packs = w.data();
  for (Index tile = 0; tile < ceil_div(length, kLanes); ++tile) {
    Pack<Scalar>* row = &matrix_[tile * size_];
    const Pack<Scalar> v_tile = v[tile], w_tile = w[tile];
    // Two sums in turn, so that no multiply-add waits for the one before it.
    Pack<Scalar> sum = Pack<Scalar>::zero(), other_sum = sum;
    for (Index col = 0; col < length; ++col) {
      Pack<Scalar> a = row[col];
      a.subtract_conjugate_scaled(entry(w_packs, col), v_tile);
      a.subtract_conjugate_scaled(entry(v, col), w_tile);
      sum.add_scaled(entry(u, col), a);
      row[col] = a;
      std::swap(sum, other_sum);
    }
    Pack<Scalar> scaled = Pack<Scalar>::zero();
    scaled.add_scaled(taus_[length], sum);
    scaled.add_scaled(taus_[length], other_sum);
    product[tile] = scaled;
  }
}

template <class Scalar>
auto HouseholderReduction<Scalar>::reduce(const Matrix<Real>& hermitian, ThreadPool& pool) -> Tridiagonal<Real> {
  load(hermitian);
  Tridiagonal<Real> result{Vector<Real>(size_), Vector<Real>(size_ - 1)};
  Packs w(tiles_, Pack<Scalar>::zero()), next_w = w;
  for (Index length = size_ - 1;; --length) {
    if (length % kLanes == 0) pool.check_interrupt();
    // Column `length` takes the pending update first, as the next reflector is made from it.
    const Pack<Scalar>* v = reflector(length + 1);
    Pack<Scalar>* u = reflector(length);
    const Index last_tile = length / kLanes;
    for (Index tile = 0; tile <= last_tile; ++tile) {
      u[tile] = matrix_[tile * size_ + length];
      u[tile].subtract_conjugate_scaled(entry(w.data(), length), v[tile]);
      u[tile].subtract_conjugate_scaled(entry(v, length), w[tile]);
    }
    result.diagonal[length] = std::real(entry(u, length));
    if (length == 0) return result;
    const auto above = Pack<Scalar>::Lanes::LinSpaced(0, kLanes - 1) < Real(length % kLanes);
    for (auto& lanes : u[last_tile].part) lanes = above.select(lanes, Real(0));
    result.off_diagonal[length - 1] = make_reflector(length);

    update_and_multiply(length, v, w, next_w);
    const Index tiles = ceil_div(length, kLanes);
    const Real overlap = real_dot(next_w.data(), u, tiles);
    // w = p - (tau p' u / 2) u for p = tau A u. The factor is |tau|^2 u' A u / 2, which is real.
    const Real tau_real = std::real(taus_[length]);
    const Real factor = tau_real == 0 ? 0 : overlap * Eigen::numext::abs2(taus_[length]) / (2 * tau_real);
    for (Index tile = 0; tile < tiles; ++tile) next_w[tile].add_scaled(Scalar(-factor), u[tile]);
    w.swap(next_w);
  }
}

template <class Scalar>
auto HouseholderReduction<Scalar>::transform_back(const Matrix<Real>& rows, ThreadPool& pool) const -> Matrix<Real> {
  Matrix<Real> result(rows.rows(), Pack<Scalar>::kParts * size_);
  // Each lane carries one vector, so that no sum runs across lanes.
  pool.for_each(ceil_div(rows.rows(), kLanes), [&](Index group, int) {
    const Index first = group * kLanes, count = std::min<Index>(kLanes, rows.rows() - first);
    Packs storage(size_ + 1, Pack<Scalar>::zero());
    Pack<Scalar>* z = storage.data();
    for (Index i = 0; i < size_; ++i) z[i].part[0].head(count) = rows.col(i).segment(first, count);
    for (Index length = 1; length < size_; ++length) {
      const Pack<Scalar>* u = &reflectors_[length * tiles_];
      Pack<Scalar> even = Pack<Scalar>::zero(), odd = even, step = even;
      for (Index i = 0; i < length; i += 2) {
        even.subtract_conjugate_scaled(entry(u, i), z[i]);
        odd.subtract_conjugate_scaled(entry(u, i + 1), z[i + 1]);
      }
      step.add_scaled(taus_[length], even);
      step.add_scaled(taus_[length], odd);
      for (Index i = 0; i < length; ++i) z[i].add_scaled(entry(u, i), step);
    }
    for (Index i = 0; i < size_; ++i) {
      for (int p = 0; p < Pack<Scalar>::kParts; ++p) {
        result.col(p * size_ + i).segment(first, count) = z[i].part[p].head(count);
      }
    }
  });
  return result;
}

template class HouseholderReduction<float>;
template class HouseholderReduction<double>;
template class HouseholderReduction<std::complex<float>>;
template class HouseholderReduction<std::complex<double>>;

}  // namespace sparsight
