#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "vm/optimise/sums.h"

namespace lutra::vm {

constexpr uint32_t mask_of(unsigned bits) { return static_cast<uint32_t>((uint64_t{1} << bits) - 1); }

/// `weight` or its negative modulo 2^columns, whichever has fewer bits set.
constexpr uint32_t size_of_weight(uint32_t weight, unsigned columns) {
  const uint32_t up = weight & mask_of(columns);
  const uint32_t down = -weight & mask_of(columns);
  return std::popcount(down) < std::popcount(up) ? down : up;
}

/// Sums by turning a table: CMux(b, t, X^-w t) adds a weighted bit to the index of the table t.
/// The columns are taken in chunks whose totals fit in the ring, and only the carries between chunks are
/// refreshed. The chunks are chosen for the least cost within the noise.
class Rotation {
 public:
  /// The terms are of selectors alone, and sorted by their first factor.
  Rotation(Words& words, const Sum& sum, unsigned first, unsigned width);

  /// In CMuxes.
  size_t cost() const { return cost_; }
  Word build() const;

 private:
  /// A term as `size` times a b or, if it `falls`, times 1 - a b.
  struct Piece {
    Edge a, b;
    uint32_t size;
    bool falls;
  };
  /// What the terms come to within some columns.
  struct Load {
    uint64_t most = 0;
    double depth = 0;
  };
  /// Digits `from` to `to` of a chunk's total, which one table holds.
  struct Group {
    unsigned from, to;
    uint64_t most;  ///< Of its index.
  };
  struct Chunk {
    unsigned from = 0, to = 0;  ///< Columns.
    unsigned bits = 0;          ///< Of its total, the carry out included.
    uint64_t carry = 0;         ///< The most that it passes on.
    size_t cost = 0;
    std::vector<Group> groups;
  };

  bool choose_chunks();
  const Load& load_of(unsigned from, unsigned to);
  std::optional<Chunk> shape_chunk(unsigned from, unsigned to, uint64_t carry_in);
  Digits turn_table(const Chunk& chunk, const Group& group, std::span<const Bit> carry) const;

  Words& words_;
  unsigned first_, columns_;
  uint32_t constant_;
  std::vector<Piece> pieces_;
  std::array<std::array<std::optional<Load>, 17>, 16> loads_;
  std::vector<Chunk> chunks_;
  size_t cost_ = 0;
};

}  // namespace lutra::vm
