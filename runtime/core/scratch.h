#pragma once

#include "runtime/core/memory.h"

namespace lutra::runtime {

/// Working memory for one function, which declares it `thread_local`. It allocates only when it has to grow.
template <class T>
class Scratch {
 public:
  T* get(size_t size) {
    if (buffer_.size() < size) buffer_ = Buffer<T>(size);
    return buffer_.data();
  }

 private:
  Buffer<T> buffer_;
};

}  // namespace lutra::runtime
