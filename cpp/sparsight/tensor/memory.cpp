#include "sparsight/tensor/memory.h"

#include <atomic>
#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace sparsight {
namespace {

constexpr std::size_t kHugePage = 2 << 20, kLargestKept = 2 * kHugePage, kSmallestKept = 64 << 10;

struct alignas(kCacheLine) Header {
  std::size_t bytes;
};

// No lock, so a fork can never catch one held.
std::atomic<Header*> kept[8];

void free_block(Header* block) { ::operator delete(block, std::align_val_t{kCacheLine}); }

bool worth_keeping(std::size_t bytes) { return bytes >= kSmallestKept && bytes <= kLargestKept; }

}  // namespace

void* acquire_memory(std::size_t bytes) {
  for (auto& slot : kept) {
    Header* block = worth_keeping(bytes) ? slot.exchange(nullptr) : nullptr;
    if (!block) continue;
    if (block->bytes >= bytes && block->bytes < 2 * bytes) return block + 1;
    free_block(block);
  }
  auto* block = new (::operator new(sizeof(Header) + bytes, std::align_val_t{kCacheLine})) Header{bytes};
#ifdef __linux__
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % kHugePage;
  if (bytes > kLargestKept) madvise(reinterpret_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
  return block + 1;
}

void release_memory(void* memory) {
  Header* block = static_cast<Header*>(memory) - 1;
  for (auto& slot : kept) {
    Header* empty = nullptr;
    if (worth_keeping(block->bytes) && slot.compare_exchange_strong(empty, block)) return;
  }
  free_block(block);
}

}  // namespace sparsight
