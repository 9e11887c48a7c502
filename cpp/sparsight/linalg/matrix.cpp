#include "sparsight/linalg/matrix.h"

namespace sparsight {

template <class Real>
void Products<Real>::multiply(In a, In b, Out out) {
  out.noalias() = a * b;
}

template <class Real>
void Products<Real>::multiply_transposed(In a, In b, Out out) {
  out.noalias() = a * b.transpose();
}

template <class Real>
void Products<Real>::add_gram(In a, Out out) {
  // Panels of general products: as fast as Eigen's rank update, which allocates twice the matrix for each call.
  constexpr Index kPanel = 48;
  for (Index end = a.cols(); end > 0; end -= kPanel) {  // From the end, so that the short panel is the narrowest.
    const Index count = std::min(kPanel, end), first = end - count;
    out.block(first, 0, count, end).noalias() += a.middleCols(first, count).transpose() * a.leftCols(end);
  }
}

template struct Products<float>;
template struct Products<double>;

}  // namespace sparsight
