// A module of its own, as the choice of a build must come before any build is loaded.
#include "sparsight/cpu.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

PYBIND11_MODULE(_cpu, module) { module.def("supported_levels", &sparsight::supported_levels); }
