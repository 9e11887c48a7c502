// Householder reduction of a real symmetric or complex Hermitian matrix to a real tridiagonal one: A = Q T Q'.
//
// It is written for the matrices of about 100 x 100 that the solver meets thousands of times. Each step makes one
// pass over the matrix, which applies the last reflection and multiplies by the next. A must have a norm of about 1.
#pragma once

#include <vector>

#include "sparsight/linalg/pack.h"
#include "sparsight/linalg/tridiagonal.h"
#include "sparsight/parallel/thread_pool.h"

namespace sparsight {

template <class Scalar>
class HouseholderReduction {
 public:
  using Real = typename Pack<Scalar>::Real;

  // `hermitian` is planar, with both triangles filled.
  Tridiagonal<Real> reduce(const Matrix<Real>& hermitian, ThreadPool& pool);

  // For real vectors z given as rows, the vectors Q z as the rows of a planar matrix.
  Matrix<Real> transform_back(const Matrix<Real>& rows, ThreadPool& pool) const;

 private:
  using Packs = std::vector<Pack<Scalar>>;
  static constexpr int kLanes = Pack<Scalar>::kLanes;

  void load(const Matrix<Real>& hermitian);
  Real make_reflector(Index length);
  void update_and_multiply(Index length, const Pack<Scalar>* v, const Packs& w, Packs& product);
  Pack<Scalar>* reflector(Index length) { return &reflectors_[length * tiles_]; }

  Index size_ = 0, tiles_ = 0;
  Packs matrix_;      // A tile of kLanes rows across all columns, then the next tile.
  Packs reflectors_;  // The vector u of I - tau u u', by its length.
  std::vector<Scalar> taus_;
};

}  // namespace sparsight
