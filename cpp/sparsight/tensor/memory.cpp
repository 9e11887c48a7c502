#include "sparsight/tensor/memory.h"

#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace sparsight {

void* acquire_memory(std::size_t bytes) {
  void* block = ::operator new(bytes, std::align_val_t{kCacheLine});
#ifdef __linux__
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % kHugePage;
  if (bytes > 2 * kHugePage) madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
  return block;
}

void release_memory(void* memory) { ::operator delete(memory, std::align_val_t{kCacheLine}); }

}  // namespace sparsight
