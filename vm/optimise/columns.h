#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vm/optimise/circuit.h"
#include "vm/optimise/weight.h"

namespace lutra::vm {

/// Which bits of a sum are wanted.
struct SumShape {
  unsigned first = 0;
  unsigned bits = 0;         ///< Any above these are 0.
  unsigned columns = 0;      ///< `bits`, in whole digits.
  bool bits_wanted = false;  ///< So that its digits will be refreshed anyway.
};

/// A term as `size` times the product of `row` and `bit` or, if it `falls`, times one minus that product.
struct Summand {
  Edge row = kTrue, bit = kTrue;
  Weight size = 0;
  bool falls = false;
  uint16_t row_depth = 0, bit_depth = 0;
};

/// An index is an exponent of X, which counts modulo twice the degree.
inline constexpr unsigned kIndexBits = std::bit_width(kDegree);

/// Some digits of a sum, as a polynomial that the summands' bits in some columns turn.
struct DigitTable {
  unsigned low = 0, top = 0;  ///< The columns that turn it.
  unsigned from = 0, to = 0;  ///< The columns of its digits. The last may have only its low bit.
  /// The greatest index. Without one, it holds one digit, whose top bit stands for half a circle: that
  /// negates a digit, so the index may go round any number of times.
  std::optional<unsigned> most;

  unsigned digits() const { return (to - from + 1) / 2; }
  bool ends_in_low_bit() const { return (to - from) % 2 == 1; }
};

/// Columns `from` to `to` of a sum, which wait for the slice below in one of two ways.
///
/// That slice may make the whole *carry* as further digits, which are refreshed and added here.
///
/// Or this one starts at a column `low` a little below `from`, and ignores all that is lower. The top bits
/// of the slice below are its *guide*: to subtract them leaves nearly a multiple of 2^from, and what was
/// ignored is too little to reach the next. So a carry of any size costs one refresh, of a digit of the
/// result.
struct Slice {
  unsigned low = 0, from = 0, to = 0;
  unsigned guide_bits = 0;
  bool takes_carry = false;  ///< The last that was made, which enters at `low`.
  unsigned carry_bits = 0;   ///< That it makes.
  bool makes_carry = false;
  std::vector<DigitTable> tables;
};

/// Parts the columns of a sum into the slices that cost least, within the ring and the noise.
class Slicing {
 public:
  /// Summands of one row are together.
  Slicing(std::span<const Summand> summands, Weight constant, const SumShape& shape, double budget);

  /// The lower of the first two columns that are too tall for any slice, if there are such.
  std::optional<unsigned> obstacle() const;
  size_t cost() const;
  std::vector<Slice> slices() const;

 private:
  /// The cheapest way to a boundary.
  struct Way {
    Slice last;
    size_t cost = 0;
    bool after_carry = false;   ///< Which of the two ways to `last.from` it continues.
    unsigned carry_column = 0;  ///< Where the latest carry was made.
  };

  void note(Weight size, double depth);
  double depth_of(unsigned low, unsigned top) const;
  uint64_t most_of(unsigned low, unsigned top) const;
  Slice start(unsigned from, unsigned carry_column) const;
  std::optional<size_t> fill(Slice& slice) const;
  void extend(unsigned from, bool after_carry);
  const std::optional<Way>& best() const { return ways_.back()[0]; }

  SumShape shape_;
  double budget_;
  std::vector<uint64_t> heights_;
  std::vector<uint64_t> carries_;  ///< The most that each column gets from those below.
  /// By `low` and distance: the depth of the summands whose first bit from `low` on is that far up.
  std::vector<std::array<double, kIndexBits>> depths_;
  std::vector<std::array<std::optional<Way>, 2>> ways_;  ///< By digit, and by whether they end in a carry.
};

}  // namespace lutra::vm
