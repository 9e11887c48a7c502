find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
# An FFTW outside the loader's path, such as Homebrew's or conda's, must still be found after the install.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

pybind11_add_module(_cpu NO_EXTRAS OPT_SIZE cpu.cpp)
target_link_libraries(_cpu PRIVATE sparsight_settings)
install(TARGETS _cpu DESTINATION sparsight/_native)

# No header that the bindings include brings in Eigen, so one compilation serves every level.
add_library(bindings OBJECT background.cpp image.cpp module.cpp rivals.cpp tensor.cpp track.cpp tree.cpp)
target_link_libraries(bindings PUBLIC sparsight_settings pybind11::module pybind11::opt_size)

# One module for each level: in a single binary the linker would merge Eigen's templates across levels.
foreach(level IN LISTS levels)
  python_add_library(core_${level} MODULE WITH_SOABI)
  target_link_libraries(core_${level} PRIVATE bindings sparsight_${level})
  set_target_properties(core_${level} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${level})
  install(TARGETS core_${level} DESTINATION sparsight/_native/${level})
endforeach()
