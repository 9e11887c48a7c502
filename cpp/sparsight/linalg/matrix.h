// Eigen's types, and the dense products that the library uses.
//
// A complex matrix is held "planar": its real and imaginary parts side by side, [Re | Im], in one real matrix.
// Every complex product is then a real one, and each product kernel is compiled once.
#pragma once

#include <Eigen/Core>

#include "sparsight/index.h"

namespace sparsight {

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
template <class Scalar>
using MatrixMap = Eigen::Map<Matrix<Scalar>, 0, Eigen::OuterStride<>>;

template <class Real>
struct Products {
  using In = const Eigen::Ref<const Matrix<Real>>&;
  using Out = Eigen::Ref<Matrix<Real>>;

  // out = a b
  static void multiply(In a, In b, Out out);
  // out = a b'
  static void multiply_transposed(In a, In b, Out out);
  // out += a' a, in the lower triangle; the upper one is left undefined.
  static void add_gram(In a, Out out);
};

}  // namespace sparsight
