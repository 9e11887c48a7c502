#pragma once

namespace sparsight {

// "fftw" or "dense".
const char* transform_name();

// The instruction level that the library was compiled for: "baseline", "avx2" or "avx512".
const char* instruction_level();

}  // namespace sparsight
