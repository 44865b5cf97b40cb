#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/recipe.h"

namespace lutra::isa {

/// A wire that may be inverted. Inverting is free until the result: the table that reads it absorbs it.
struct Bit {
  uint16_t source = Wire::kConstant;
  uint8_t position = 0;
  bool is_inverted = false;  ///< A constant is 0, or 0 inverted.

  bool is_constant() const { return source == Wire::kConstant; }
  Bit operator~() const { return {source, position, !is_inverted}; }
  auto operator<=>(const Bit&) const = default;
};

/// Lowest first.
using Bits = std::vector<Bit>;

Bits constant_bits(unsigned value, size_t width);
Bits source_bits(uint16_t source, size_t width);
/// At most `count` bits from `first` on.
Bits slice(const Bits& bits, size_t first, size_t count = 64);
Bits joined(Bits low, const Bits& high);
Bits resized(Bits bits, size_t width, Bit fill = {});
Bits inverted(Bits bits);

/// A function of some bits, by its value on each of their assignments.
struct Truth {
  Bits inputs;
  std::vector<uint16_t> values;

  void drop_unused_inputs();
  auto operator<=>(const Truth&) const = default;
};

/// A recipe under construction. It folds constants, turns copied bits into wiring, shares equal steps
/// and drops what the result does not need, so that its callers can be naive.
class Circuit {
 public:
  /// Takes the value of each field.
  using Formula = std::function<unsigned(std::span<const unsigned>)>;

  explicit Circuit(unsigned limb) : limb_(limb) {}

  unsigned limb() const { return limb_; }

  /// Whether one table can read all of `fields`.
  bool fits(const std::vector<Bits>& fields) const;

  /// `formula` of fields that fit, with a table for each limb of its `width` bits.
  Bits look_up(std::string_view name, const std::vector<Bits>& fields, size_t width, const Formula& formula);

  Recipe finish(const Bits& result);

 private:
  struct Step {
    std::string name;
    const Truth* truth;
  };

  Bits add_step(std::string_view name, Truth truth, size_t width);
  Bits without_inversions(const Bits& bits);

  unsigned limb_;
  std::vector<Step> steps_;
  std::map<Truth, uint16_t> sources_;
};

}  // namespace lutra::isa
