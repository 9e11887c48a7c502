// One vector register's worth of real or complex numbers, the complex ones as separate real and imaginary registers.
#pragma once

#include <Eigen/Core>
#include <array>
#include <complex>

#include "sparsight/index.h"

namespace sparsight {

template <class Scalar>
struct Pack {
  using Real = typename Eigen::NumTraits<Scalar>::Real;
  static constexpr bool kComplex = Eigen::NumTraits<Scalar>::IsComplex;
  static constexpr int kParts = kComplex ? 2 : 1;
  static constexpr int kLanes = std::max(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / sizeof(Real);
  using Lanes = Eigen::Array<Real, kLanes, 1>;

  std::array<Lanes, kParts> part;

  static Pack zero() {
    Pack pack;
    for (auto& lanes : pack.part) lanes.setZero();
    return pack;
  }

  EIGEN_ALWAYS_INLINE Scalar get(std::size_t lane) const {
    if constexpr (kComplex) {
      return {part[0][lane], part[1][lane]};
    } else {
      return part[0][lane];
    }
  }

  void set(std::size_t lane, Scalar value) {
    part[0][lane] = std::real(value);
    if constexpr (kComplex) part[1][lane] = value.imag();
  }

  // this += factor * other
  EIGEN_ALWAYS_INLINE void add_scaled(Scalar factor, const Pack& other) {
    part[0] += std::real(factor) * other.part[0];
    if constexpr (kComplex) {
      part[1] += factor.real() * other.part[1];
      part[0] -= factor.imag() * other.part[1];
      part[1] += factor.imag() * other.part[0];
    }
  }

  // this -= conj(factor) * other
  EIGEN_ALWAYS_INLINE void subtract_conjugate_scaled(Scalar factor, const Pack& other) {
    part[0] -= std::real(factor) * other.part[0];
    if constexpr (kComplex) {
      part[1] -= factor.real() * other.part[1];
      part[0] -= factor.imag() * other.part[1];
      part[1] += factor.imag() * other.part[0];
    }
  }
};

// Entry `index` of a vector held as consecutive packs.
template <class Scalar>
EIGEN_ALWAYS_INLINE Scalar entry(const Pack<Scalar>* packs, std::size_t index) {
  return packs[index / Pack<Scalar>::kLanes].get(index % Pack<Scalar>::kLanes);
}

template <class Scalar>
void set_entry(Pack<Scalar>* packs, std::size_t index, Scalar value) {
  packs[index / Pack<Scalar>::kLanes].set(index % Pack<Scalar>::kLanes, value);
}

// The real part of a' b, over `count` packs.
template <class Scalar>
auto real_dot(const Pack<Scalar>* a, const Pack<Scalar>* b, Index count) {
  typename Pack<Scalar>::Lanes sum = Pack<Scalar>::Lanes::Zero();
  for (Index i = 0; i < count; ++i) {
    for (int p = 0; p < Pack<Scalar>::kParts; ++p) sum += a[i].part[p] * b[i].part[p];
  }
  return sum.sum();
}

}  // namespace sparsight
