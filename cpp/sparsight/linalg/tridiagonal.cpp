#include "sparsight/linalg/tridiagonal.h"

#include <Eigen/Eigenvalues>
#include <limits>

namespace sparsight {
namespace {

// Eigenvalues treated together: enough vector registers to hide the latency of a division.
constexpr int kGroup = 32;
template <class Real>
using Group = Eigen::Array<Real, kGroup, 1>;
using Groups = Eigen::Array<double, kGroup, Eigen::Dynamic>;

template <class Real>
constexpr Real kEpsilon = std::numeric_limits<Real>::epsilon();

// How many eigenvalues exceed each shift. A zero pivot becomes an infinite one next, which counts correctly.
template <class Real>
Group<Real> sturm_counts(const Tridiagonal<Real>& matrix, const Group<Real>& shifts) {
  Group<Real> pivots = Group<Real>::Ones(), counts = Group<Real>::Zero();
  for (Index i = 0; i < matrix.diagonal.size(); ++i) {
    const Real off = i ? matrix.off_diagonal[i - 1] : Real(0);
    pivots = (matrix.diagonal[i] - shifts) - std::max(off * off, std::numeric_limits<Real>::min()) / pivots;
    counts += pivots.cwiseTypedGreaterOrEqual(Real(0)).select(Group<Real>::Ones(), Group<Real>::Zero());
  }
  return counts;
}

// Estimates of the `count` largest eigenvalues, each far nearer to its own value than to any other.
template <class Real>
Vector<double> isolate(const Tridiagonal<Real>& matrix, Index count, Real lower, ThreadPool& pool) {
  constexpr Real kGapOverWidth = 64;
  constexpr int kMostSteps = std::numeric_limits<Real>::digits + 5;
  // One value more is bracketed, as the last one wanted must stand clear of it too.
  const Index padded = round_up(count + 1, kGroup);
  Vector<Real> low = Vector<Real>::Constant(padded, lower), high = Vector<Real>::Constant(padded, matrix.bound());
  const auto isolated = [&](Index j) {
    const Real gap = std::min(j ? low[j - 1] - high[j] : high[j], low[j] - high[j + 1]);
    return gap > kGapOverWidth * (high[j] - low[j]);
  };
  for (int step = 0, busy = true; busy && step < kMostSteps; ++step) {
    pool.check_interrupt();
    busy = false;
    for (Index first = 0; first < padded; first += kGroup) {
      // Values span orders of magnitude, so intervals are halved on a logarithmic scale.
      const Group<Real> middle = (low.array().segment(first, kGroup) * high.array().segment(first, kGroup)).sqrt();
      const Group<Real> above = sturm_counts(matrix, middle);
      for (Index j = first; j < first + kGroup; ++j) (above[j - first] > Real(j) ? low : high)[j] = middle[j - first];
    }
    for (Index j = 0; j < count && !busy; ++j) busy = !isolated(j);
  }
  return ((low + high) / 2).head(count).template cast<double>();
}

// Solves (T - shift) z = gamma e_twist, at the twist where gamma is least. In double for either precision, so that
// vectors of close eigenvalues come out orthogonal.
class TwistedSolver {
 public:
  TwistedSolver(Vector<double> diagonal, Vector<double> off_diagonal)
      : d_(std::move(diagonal)), e_(std::move(off_diagonal)), down_(kGroup, d_.size()), up_(down_), z_(down_) {}

  // Moves the shifts to the Rayleigh quotients of the new vectors, and returns the residual norms before the move.
  Group<double> refine(Group<double>& shifts) {
    const Index n = d_.size();
    down_.col(0) = up_.col(n - 1) = Group<double>::Zero();
    for (Index i = 1, j = n - 2; i < n; ++i, --j) {
      down_.col(i) = e_[i - 1] / pivot(d_[i - 1] - shifts - (i > 1 ? e_[i - 2] : 0) * down_.col(i - 1));
      up_.col(j) = e_[j] / pivot(d_[j + 1] - shifts - (j < n - 2 ? e_[j + 1] : 0) * up_.col(j + 1));
    }
    Group<double> gamma = Group<double>::Constant(std::numeric_limits<double>::max()), twist = Group<double>::Zero();
    for (Index i = 0; i < n; ++i) {
      const Group<double> here =
          d_[i] - shifts - (i ? e_[i - 1] : 0) * down_.col(i) - (i < n - 1 ? e_[i] : 0) * up_.col(i);
      const Group<double> better = here.abs().cwiseTypedLess(gamma.abs());
      gamma = better.select(here, gamma);
      twist = better.select(Group<double>::Constant(double(i)), twist);
    }
    Group<double> z = Group<double>::Zero();
    for (Index i = n - 1; i >= 0; --i) {
      z_.col(i) = z = twist.cwiseTypedEqual(double(i)).select(Group<double>::Ones(), z);
      z *= -down_.col(i);
    }
    Group<double> squared_norm = z = Group<double>::Zero();
    for (Index i = 0; i < n; ++i) {
      z_.col(i) = z = twist.cwiseTypedLess(double(i)).select(z, z_.col(i));
      squared_norm += z.square();
      z *= -up_.col(i);
    }
    inverse_norm_ = squared_norm.sqrt().inverse();
    shifts += gamma / squared_norm;
    return gamma.abs() * inverse_norm_;
  }

  // Component i of the unit vectors. Negligible ones are zeroed: as subnormal numbers they would slow later products.
  Group<double> component(Index i) const {
    const Group<double> value = z_.col(i) * inverse_norm_;
    return value.abs().cwiseTypedLess(1e-18).select(Group<double>::Zero(), value);
  }

 private:
  EIGEN_ALWAYS_INLINE static Group<double> pivot(const Group<double>& value) {
    constexpr double kLeast = 1e-40;
    return value.abs().cwiseTypedLess(kLeast).select(Group<double>::Constant(kLeast), value);
  }

  const Vector<double> d_, e_;
  Groups down_, up_, z_;  // The multipliers of the factorisations from the top and from the bottom, and the vectors.
  Group<double> inverse_norm_;
};

template <class Real>
bool find_vectors(const Tridiagonal<Real>& matrix, Eigenpairs<Real>& pairs, ThreadPool& pool) {
  constexpr int kMostRounds = 6;
  const Index count = pairs.values.size();
  const double rounding = 16 * kEpsilon<double> * matrix.bound();
  TwistedSolver solver(matrix.diagonal.template cast<double>(), matrix.off_diagonal.template cast<double>());
  for (Index first = 0; first < count; first += kGroup) {
    pool.check_interrupt();
    const Index used = std::min<Index>(kGroup, count - first);
    Group<double> shifts = Group<double>::Constant(pairs.values[first]);
    shifts.head(used) = pairs.values.segment(first, used);
    const Group<double> enough = (shifts * (kEpsilon<Real> / 16)).max(rounding);
    for (int round = 1; !(solver.refine(shifts) <= enough).all(); ++round) {
      if (round == kMostRounds) return false;
    }
    pairs.values.segment(first, used) = shifts.head(used);
    for (Index i = 0; i < matrix.diagonal.size(); ++i) {
      const Group<Real> component = solver.component(i).template cast<Real>();
      pairs.vectors.col(i).segment(first, used) = component.head(used);
    }
  }
  return true;
}

// Newton-Schulz steps mend a slight loss of orthogonality. False if two rows are much the same vector.
template <class Real>
bool orthonormalise(Matrix<Real>& rows, ThreadPool& pool) {
  constexpr int kMostSteps = 4;
  Matrix<Real> defect(rows.rows(), rows.rows()), correction(rows.rows(), rows.cols());
  for (int step = 0; step < kMostSteps; ++step) {
    pool.check_interrupt();
    Products<Real>::multiply_transposed(rows, rows, defect);
    defect.diagonal().array() -= 1;
    const Real worst = defect.cwiseAbs().template maxCoeff<Eigen::PropagateNaN>();
    if (worst < 64 * kEpsilon<Real>) return true;
    if (!(worst < Real(0.01))) return false;
    Products<Real>::multiply(defect, rows, correction);
    rows -= correction / 2;
    if (worst * worst < kEpsilon<Real>) return true;
  }
  return false;
}

template <class Real>
Eigenpairs<Real> largest_by_qr(const Tridiagonal<Real>& matrix, Index count) {
  Eigen::SelfAdjointEigenSolver<Matrix<double>> solver;
  solver.computeFromTridiagonal(matrix.diagonal.template cast<double>(), matrix.off_diagonal.template cast<double>());
  if (solver.info() != Eigen::Success) throw std::runtime_error("the eigenvalue iteration did not converge");
  return {solver.eigenvalues().tail(count).reverse(),
          solver.eigenvectors().rightCols(count).rowwise().reverse().transpose().template cast<Real>()};
}

}  // namespace

template <class Real>
Real Tridiagonal<Real>::bound() const {
  Vector<Real> sums = diagonal.cwiseAbs();
  sums.head(off_diagonal.size()) += off_diagonal.cwiseAbs();
  sums.tail(off_diagonal.size()) += off_diagonal.cwiseAbs();
  return sums.maxCoeff();
}

template <class Real>
Index Tridiagonal<Real>::count_above(Real value) const {
  return static_cast<Index>(sturm_counts<Real>(*this, Group<Real>::Constant(value))[0]);
}

template <class Real>
Eigenpairs<Real> Tridiagonal<Real>::largest(Index count, Real lower, ThreadPool& pool) const {
  Eigenpairs<Real> pairs{isolate(*this, count, lower, pool), Matrix<Real>(count, diagonal.size())};
  if (find_vectors(*this, pairs, pool) && orthonormalise(pairs.vectors, pool)) return pairs;
  return largest_by_qr(*this, count);
}

template struct Tridiagonal<float>;
template struct Tridiagonal<double>;

}  // namespace sparsight
