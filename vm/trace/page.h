#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "vm/graph.h"

namespace lutra::vm {

/// Up to 256 bytes of a variable on one path: element by element, packed in one value, or both.
struct Page {
  static constexpr uint32_t kBytes = 256;
  /// A secret element that is only in `packed`.
  static constexpr Value kPacked = UINT32_MAX;

  uint8_t width = 8;
  std::vector<Value> cells;
  Value packed = 0;           ///< 0 if there is none.
  std::bitset<kBytes> stale;  ///< The cells that `packed` does not hold.

  uint32_t bytes() const { return cells.size() * width / 8; }
  bool has_secret() const;
  bool needs_packed() const;

  Value get(uint32_t cell, Graph& graph) const;
  void set(uint32_t cell, Value value);
  /// A page value with all the cells. It is not remembered.
  Value pack(Graph& graph) const;
  /// From now on `page` holds all the cells.
  void adopt(Value page) { packed = page, stale.reset(); }

  /// What a page holds where two paths meet; `yes` counts if the secret `condition` is set.
  static Page merge(Value condition, const Page& yes, const Page& no, Graph& graph);
};

/// Lays words and pages out as the pages of an encrypted byte string.
class Packer {
 public:
  explicit Packer(Graph& graph) : graph_(graph) {}

  /// Makes room by `next_place`, and returns its first byte.
  uint32_t reserve(uint32_t bytes);
  void put(uint32_t byte, uint8_t width, Value value);
  void put(uint32_t byte, const Page& page);

  uint32_t bytes() const { return used_; }
  /// The last page holds nothing past the end, so that short records can share one.
  std::vector<Value> finish();

 private:
  Graph& graph_;
  uint32_t used_ = 0;
  std::vector<std::vector<Value>> patches_;  ///< For each page, the operands of its `Patch`.
};

}  // namespace lutra::vm
