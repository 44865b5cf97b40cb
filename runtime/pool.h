#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "runtime/core/memory.h"

namespace lutra::runtime {

/// A thread-safe free list of large objects on huge pages. They come uninitialised and live as long as the
/// pool. The one given back last is taken first, since it is the likeliest to be in the cache.
template <class T>
class Pool {
 public:
  T* take() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) grow();
    T* object = free_.back();
    free_.pop_back();
    return object;
  }

  void give(T* object) {
    const std::scoped_lock lock(mutex_);
    free_.push_back(object);
  }

 private:
  static constexpr size_t kPerSlab = std::max<size_t>(1, 2 * kHugePage / sizeof(T));

  void grow() {
    Buffer<T>& slab = slabs_.emplace_back(kPerSlab);
    for (size_t i = kPerSlab; i-- > 0;) free_.push_back(&slab[i]);
  }

  std::mutex mutex_;
  std::vector<Buffer<T>> slabs_;
  std::vector<T*> free_;
};

}  // namespace lutra::runtime
