// Between NumPy's arrays and the library's, without copies, and the way every computation is called.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "sparsight/image/half.h"
#include "sparsight/image/image.h"
#include "sparsight/parallel/thread_pool.h"
#include "sparsight/require.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight::bindings {

namespace py = pybind11;

// Any strides, and never converted: the Python layer chooses the type.
template <class Value>
using Array = py::array_t<Value, 0>;

template <class Value>
TensorView<Value> view_of(const Array<Value>& array) {
  require(array.ndim() == 3, "expected an array with three axes");
  TensorView<Value> view{array.data()};
  for (int axis = 0; axis < 3; ++axis) {
    view.shape[axis] = array.shape(axis);
    view.strides[axis] = array.strides(axis) / static_cast<Index>(sizeof(Value));
  }
  return view;
}

template <class Value>
std::optional<TensorView<Value>> view_of(const std::optional<Array<Value>>& array) {
  return array ? std::optional(view_of(*array)) : std::nullopt;
}

// Row after row; other layouts are copied.
template <class Value>
using Dense = py::array_t<Value, py::array::c_style>;

template <class Value>
ImageView<const Value> image_of(const Dense<Value>& array) {
  require(array.ndim() == 2, "expected an array with two axes");
  return {array.data(), array.shape(0), array.shape(1)};
}

// Bind the argument with noconvert, or a copy may be changed in its place.
inline ImageView<float> writable_image_of(Dense<float>& array) {
  return {array.mutable_data(), image_of(array).height, image_of(array).width};
}

inline std::optional<ImageView<const float>> image_of(const std::optional<Dense<float>>& array) {
  return array ? std::optional(image_of(*array)) : std::nullopt;
}

template <class Value>
PlanesView<const Value> planes_of(const Dense<Value>& array) {
  require(array.ndim() == 3, "expected an array with three axes");
  return {array.data(), array.shape(0), array.shape(1), array.shape(2)};
}

// Dense images at any distance from one another, such as every third of a stack.
template <class Value>
PlanesView<const Value> spaced_planes_of(const Array<Value>& array) {
  const auto [data, shape, strides] = view_of(array);
  require(strides[2] == 1 && (strides[1] == shape[2] || shape[1] == 1), "each image must be dense");
  return {data, shape[0], shape[1], shape[2], strides[0]};
}

template <class Value>
PlanesView<Value> writable_planes_of(Array<Value>& array) {
  const auto own = spaced_planes_of(array);
  return {array.mutable_data(), own.count, own.height, own.width, own.stride};
}

template <class Value>
Dense<Value> to_numpy(const std::vector<Value>& values) {
  return Dense<Value>(values.size(), values.data());
}

template <class Real>
Array<Real> to_numpy(Tensor<Real>&& tensor) {
  TensorView<Real> view = tensor.view();
  for (Index& stride : view.strides) stride *= sizeof(Real);
  const py::capsule owner(new Tensor<Real>(std::move(tensor)),
                          [](void* owned) { delete static_cast<Tensor<Real>*>(owned); });
  return Array<Real>(view.shape, view.strides, view.data, owner);
}

// For work of a moment, which needs neither threads nor Ctrl-C.
template <class Compute>
auto without_gil(const Compute& compute) {
  py::gil_scoped_release released;
  return compute();
}

// A new image, which fill(its view) makes without the GIL.
template <class Value = float, class Fill>
Dense<Value> new_image(Index height, Index width, const Fill& fill) {
  Dense<Value> result({height, width});
  without_gil([&, view = ImageView<Value>{result.mutable_data(), height, width}] { fill(view); });
  return result;
}

// Runs compute(pool) without the GIL. A signal handler that raises, as Ctrl-C's does, abandons it.
template <class Compute>
auto run_released(int threads, const Compute& compute) {
  py::gil_scoped_release released;
  ThreadPool pool(threads, [] {
    py::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  return compute(pool);
}

}  // namespace sparsight::bindings
