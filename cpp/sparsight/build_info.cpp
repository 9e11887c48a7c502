#include "sparsight/build_info.h"

namespace sparsight {

const char* instruction_level() {
#if defined(__AVX512F__)
  return "avx512";
#elif defined(__AVX2__)
  return "avx2";
#else
  return "baseline";
#endif
}

}  // namespace sparsight
