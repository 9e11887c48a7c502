// The private extension module. It is compiled once and linked against each build of the library.
#include <pybind11/pybind11.h>

#include <stdexcept>

#include "sparsight/build_info.h"

namespace sparsight::bindings {
void bind_background(pybind11::module_& module);
void bind_image(pybind11::module_& module);
void bind_track(pybind11::module_& module);
void bind_rivals(pybind11::module_& module);
void bind_tree(pybind11::module_& module);
void bind_tensor(pybind11::module_& module);
}  // namespace sparsight::bindings

PYBIND11_MODULE(_core, module) {
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::invalid_argument& error) {
      pybind11::set_error(pybind11::module_::import("sparsight.base.errors").attr("InputError"), error.what());
    }
  });
  module.def("transform_name", &sparsight::transform_name);
  module.def("instruction_level", &sparsight::instruction_level);
  sparsight::bindings::bind_background(module);
  sparsight::bindings::bind_image(module);
  sparsight::bindings::bind_track(module);
  sparsight::bindings::bind_rivals(module);
  sparsight::bindings::bind_tree(module);
  sparsight::bindings::bind_tensor(module);
}
