// Which builds of the library this processor can run. Include it only from code compiled for the baseline.
#pragma once

#include <string>
#include <vector>

namespace sparsight {

// Slowest first. The features are those that CMakeLists.txt turns on for each level.
inline std::vector<std::string> supported_levels() {
  std::vector<std::string> levels{"baseline"};
#ifdef SPARSIGHT_X86_LEVELS
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("avx") &&
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))) {
    return levels;
  }
  levels.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw")) {
    levels.emplace_back("avx512");
  }
#endif
  return levels;
}

}  // namespace sparsight
