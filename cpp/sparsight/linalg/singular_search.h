// The leading singular values and right singular vectors of one tall matrix, real or planar complex.
//
// They are the eigenpairs of the small Gram matrix M' M. Squaring loses the singular values far below the largest, so
// when those are wanted the large ones are projected out and the Gram matrix of the remainder is taken, as often as
// it takes.
#pragma once

#include <vector>

#include "sparsight/linalg/householder.h"

namespace sparsight {

template <class Real>
class SingularSearch {
 public:
  struct Goal {
    double threshold;   // Find all values above this...
    Index least_count;  // ...and at least this many. Values lost in the rounding of the matrix are left out.
    // One Gram matrix serves down to this fraction of its largest eigenvalue. Relative to the largest singular value,
    // errors reach the machine epsilon over the root of this.
    Real reliable_fraction;
  };

  // A fixed share of the rows has buffers of its own: it is the unit of parallel work in a very tall matrix.
  struct Share {
    Matrix<Real> gram, coefficients, rows;
  };

  void find(MatrixMap<Real> matrix, bool is_complex, const Goal& goal, ThreadPool& pool);

  // Descending.
  const Vector<double>& values() const { return values_; }

  // V as a real operator: matrix * basis() is M V. If M is complex each vector v has two columns, [Re v; -Im v] and
  // [Im v; Re v], which give the real and the imaginary part of M v.
  const Matrix<Real>& basis() const { return basis_; }

  // Calls visit(rows, share) on blocks of rows of the matrix last searched.
  template <class Visit>
  void for_each_row_block(MatrixMap<Real>& matrix, ThreadPool& pool, const Visit& visit) {
    const Index blocks = ceil_div(matrix.rows(), kBlockRows), shares = static_cast<Index>(shares_.size());
    pool.for_each(shares, [&](Index share, int) {
      for (Index block = blocks * share / shares; block < blocks * (share + 1) / shares; ++block) {
        pool.check_interrupt();
        const Index first = block * kBlockRows;
        visit(matrix.middleRows(first, std::min(kBlockRows, matrix.rows() - first)), shares_[share]);
      }
    });
  }

 private:
  static constexpr Index kBlockRows = 384, kMostShares = 32;

  double form_remainder_gram(MatrixMap<Real>& matrix, ThreadPool& pool);
  void extend_basis(const Matrix<Real>& planar_rows);

  Index parts_ = 1;  // 2 for a complex matrix.
  std::vector<Share> shares_;
  Matrix<Real> gram_;  // Planar, scaled to a trace of 1.
  Matrix<Real> basis_;
  Vector<double> values_;
  HouseholderReduction<Real> real_reduction_;
  HouseholderReduction<std::complex<Real>> complex_reduction_;
};

}  // namespace sparsight
