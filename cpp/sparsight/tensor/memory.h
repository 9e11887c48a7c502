// Memory for tensors. Large ones get large pages, which spare most faults.
#pragma once

#include <cstddef>

namespace sparsight {

constexpr std::size_t kCacheLine = 64;

// Aligned to a cache line.
void* acquire_memory(std::size_t bytes);

void release_memory(void* memory);

}  // namespace sparsight
