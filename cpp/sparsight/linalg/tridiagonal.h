// The largest eigenpairs of a real symmetric tridiagonal matrix whose norm is about 1.
//
// Sturm bisection isolates the values. Twisted factorisations (Parlett and Dhillon), with Rayleigh quotient
// corrections, then give the vectors. Both treat one eigenvalue in each vector lane. Equal eigenvalues defeat that
// method; a check of the vectors notices, and Eigen's QR iteration takes over.
#pragma once

#include "sparsight/linalg/matrix.h"
#include "sparsight/parallel/thread_pool.h"

namespace sparsight {

template <class Real>
struct Eigenpairs {
  Vector<double> values;  // Descending.
  Matrix<Real> vectors;   // One in each row.
};

template <class Real>
struct Tridiagonal {
  Vector<Real> diagonal, off_diagonal;

  // Gershgorin's bound: at least the spectral radius and at most three times it.
  Real bound() const;

  Index count_above(Real value) const;

  // The `count` largest pairs. They must lie above `lower`, which must be positive.
  Eigenpairs<Real> largest(Index count, Real lower, ThreadPool& pool) const;
};

}  // namespace sparsight
