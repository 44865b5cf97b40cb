#include "runtime/core/memory.h"

#include <sodium.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace lutra::runtime {
namespace {

constexpr size_t kCacheLine = 64;

constexpr size_t padded(size_t bytes, size_t unit) {
  return std::max(unit, (bytes + unit - 1) / unit * unit);
}

}  // namespace

void* Bulk::allocate(size_t bytes) {
  const size_t unit = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
  void* memory = std::aligned_alloc(unit, padded(bytes, unit));
  if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (unit == kHugePage) madvise(memory, padded(bytes, unit), MADV_HUGEPAGE);
#endif
  return memory;
}

void Bulk::operator()(void* memory) const { std::free(memory); }

void* Guard::allocate(size_t bytes) {
  // libsodium puts the end of the block against a guard page, so the padding aligns its start.
  void* memory = sodium_init() < 0 ? nullptr : sodium_malloc(padded(bytes, kCacheLine));
  if (!memory) throw std::bad_alloc();
  return std::memset(memory, 0, bytes);
}

void Guard::operator()(void* memory) const { sodium_free(memory); }

}  // namespace lutra::runtime
