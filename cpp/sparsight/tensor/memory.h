// Memory for tensors, obtained so as to avoid page faults: on a band of video they cost a fifth of the whole solve.
#pragma once

#include <cstddef>

namespace sparsight {

constexpr std::size_t kCacheLine = 64;

// Aligned to a cache line.
void* acquire_memory(std::size_t bytes);

// A few small blocks are kept for the next caller.
void release_memory(void* memory);

}  // namespace sparsight
