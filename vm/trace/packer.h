#pragma once

#include <cstdint>
#include <vector>

#include "vm/trace/page.h"

namespace lutra::vm {

/// Lays words and pages out as the pages of an encrypted byte string.
class Packer {
 public:
  explicit Packer(Recorder& recorder) : recorder_(recorder) {}

  /// Makes room by `next_place`, and returns its first byte.
  uint32_t reserve(uint32_t bytes);
  void put(uint32_t byte, uint8_t width, const Datum& value);
  void put(uint32_t byte, Page page);
  /// All that has been put so far becomes zeros if the byte `condition` is set.
  void blank_if(const Datum& condition);

  uint32_t bytes() const { return used_; }
  /// The last page holds nothing past the end, so that short records can share one.
  std::vector<Value> finish();

 private:
  struct Content {
    Value whole = 0;
    std::vector<Graph::Placed> words;
  };

  Recorder& recorder_;
  uint32_t used_ = 0;
  std::vector<Content> pages_;
};

}  // namespace lutra::vm
