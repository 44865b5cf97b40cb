#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace lutra::runtime {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// Uninitialised memory aligned to a cache line; from half a huge page up, on huge pages where there are any.
struct Bulk {
  static void* allocate(size_t bytes);
  void operator()(void* memory) const;
};

/// Zeroed memory between guard pages, kept out of swap and core dumps, and wiped when freed.
struct Guard {
  static void* allocate(size_t bytes);
  void operator()(void* memory) const;
};

/// A move-only array of fixed size.
template <class T, class Source>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  explicit Array(size_t size) : data_(static_cast<T*>(Source::allocate(size * sizeof(T)))), size_(size) {}

  size_t size() const { return data_ ? size_ : 0; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size(); }
  const T* end() const { return data() + size(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

 private:
  std::unique_ptr<T, Source> data_;
  size_t size_ = 0;
};

template <class T>
using Buffer = Array<T, Bulk>;

template <class T>
using Guarded = Array<T, Guard>;

}  // namespace lutra::runtime
