cmake_minimum_required(VERSION 3.20...4.1)
project(sparsight LANGUAGES CXX)

option(SPARSIGHT_FFTW "Use FFTW for the transform along tubes if it is installed" ON)
option(SPARSIGHT_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Threads REQUIRED)

add_library(sparsight_settings INTERFACE)
target_include_directories(sparsight_settings INTERFACE cpp)
target_include_directories(sparsight_settings SYSTEM INTERFACE cpp/third_party/eigen)
target_link_libraries(sparsight_settings INTERFACE Threads::Threads)
if(NOT MSVC)
  # The two -f flags let loops with comparisons and roots vectorise; they change no result.
  target_compile_options(sparsight_settings INTERFACE -Wall -Wextra -Wshadow -fno-math-errno -fno-trapping-math
                         $<$<BOOL:${SPARSIGHT_WERROR}>:-Werror>)
endif()

# The same sources once for each instruction level. cpp/sparsight/cpu.h tests for these features.
set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT MSVC)
  list(APPEND levels avx2 avx512)
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 takes the deliberately undefined registers in its own AVX-512 headers for mistakes.
    list(APPEND flags_avx512 -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
  set(level_definition -DSPARSIGHT_X86_LEVELS)
  target_compile_definitions(sparsight_settings INTERFACE ${level_definition})
endif()

set(transform dense)
if(SPARSIGHT_FFTW)
  find_path(FFTW_INCLUDE_DIR fftw3.h)
  find_library(FFTW_DOUBLE_LIBRARY fftw3)
  find_library(FFTW_FLOAT_LIBRARY fftw3f)
  if(FFTW_INCLUDE_DIR AND FFTW_DOUBLE_LIBRARY AND FFTW_FLOAT_LIBRARY)
    set(transform fftw)
    target_include_directories(sparsight_settings SYSTEM INTERFACE ${FFTW_INCLUDE_DIR})
    target_link_libraries(sparsight_settings INTERFACE ${FFTW_DOUBLE_LIBRARY} ${FFTW_FLOAT_LIBRARY})
  endif()
endif()
message(STATUS "Sparsight: levels ${levels}; transform ${transform}")

set(sources
    background/coefficients.cpp
    background/evidence.cpp
    background/light.cpp
    background/local_light.cpp
    background/low_rank.cpp
    background/planes.cpp
    background/regions.cpp
    background/regression.cpp
    background/sensor.cpp
    build_info.cpp
    image/align.cpp
    image/filters.cpp
    image/half.cpp
    image/objects.cpp
    image/outlines.cpp
    image/peaks.cpp
    image/quantile.cpp
    image/resample.cpp
    image/sums.cpp
    linalg/householder.cpp
    linalg/matrix.cpp
    linalg/partial_svt.cpp
    linalg/singular_search.cpp
    linalg/svd.cpp
    linalg/tridiagonal.cpp
    parallel/thread_pool.cpp
    tensor/algebra.cpp
    tensor/load.cpp
    tensor/memory.cpp
    tensor/rpca.cpp
    tensor/rpca_data.cpp
    tensor/tube_transform_${transform}.cpp
    rivals/grid_cut.cpp
    rivals/mixture.cpp
    rivals/windows.cpp
    track/clutter.cpp
    track/judge.cpp
    track/linker.cpp
    track/sharing.cpp
    track/tracker.cpp
    tree/connect.cpp
    tree/prox.cpp
    tree/slic.cpp)
list(TRANSFORM sources PREPEND cpp/sparsight/)

foreach(level IN LISTS levels)
  add_library(sparsight_${level} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(sparsight_${level} PUBLIC sparsight_settings)
  target_compile_options(sparsight_${level} PRIVATE ${flags_${level}})
  target_precompile_headers(sparsight_${level} PRIVATE <Eigen/Core>)
endforeach()

# A checkout runs where it is built, so it needs no level that this machine lacks.
if(NOT SKBUILD OR SKBUILD_STATE STREQUAL "editable")
  set(runs_here ON)
  try_run(probe_status probe_built ${CMAKE_BINARY_DIR}/probe ${PROJECT_SOURCE_DIR}/cmake/best_level.cpp
          CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/cpp COMPILE_DEFINITIONS ${level_definition}
          RUN_OUTPUT_VARIABLE best_level)
  string(REGEX REPLACE "(${best_level});.*" "\\1" levels "${levels}")
endif()

if(SKBUILD)
  add_subdirectory(cpp/bindings)
endif()
if(runs_here)
  # The benchmarks and the C++ tests take one level: by default this machine's best.
  set(SPARSIGHT_CPU_LEVEL ${best_level} CACHE STRING "The instruction level of the benchmarks and C++ tests")
  add_library(sparsight ALIAS sparsight_${SPARSIGHT_CPU_LEVEL})
  # Code that includes Eigen must be compiled for the same level as the library.
  target_compile_options(sparsight_${SPARSIGHT_CPU_LEVEL} INTERFACE ${flags_${SPARSIGHT_CPU_LEVEL}})
  enable_testing()
  # In a checkout they share the package's objects, and are built on request.
  if(SKBUILD)
    set(on_request EXCLUDE_FROM_ALL)
  endif()
  add_subdirectory(bench ${on_request})
  add_subdirectory(tests/cpp ${on_request})
endif()
