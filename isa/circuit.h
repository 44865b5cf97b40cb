#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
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

Bits constant_bits(uint64_t value, size_t width);
Bits source_bits(uint16_t source, size_t width);
/// At most `count` bits from `first` on.
Bits slice(const Bits& bits, size_t first, size_t count = SIZE_MAX);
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
  using Formula = std::function<unsigned(std::span<const uint64_t>)>;

  explicit Circuit(unsigned limb) : limb_(limb) {}

  unsigned limb() const { return limb_; }

  /// Whether one table can read all of `fields`.
  bool fits(const std::vector<Bits>& fields) const;

  /// `formula` of fields that fit, with a table for each limb of its `width` bits, which are at most 16. A
  /// wide instruction asks for the same few tables again and again, so they are kept: `name` and the fields'
  /// lengths must decide the formula.
  Bits look_up(std::string_view name, const std::vector<Bits>& fields, size_t width, const Formula& formula);
  /// Likewise for a formula that its name does not decide.
  Bits look_up_once(std::string_view name, const std::vector<Bits>& fields, size_t width,
                    const Formula& formula);

  Recipe finish(const Bits& result);

 private:
  struct Step {
    std::shared_ptr<const Table> table;
    Bits inputs;

    auto operator<=>(const Step&) const = default;
  };

  /// One limb of a look-up, in terms of any wires: source 0 stands for the look-up's distinct wires, and
  /// source 1 for the step's result.
  struct Limb {
    Step step;  ///< It has no table if the limb is only wiring.
    Bits result;
  };

  static Limb limb_of(std::string_view name, Truth truth, size_t width);
  static Step restricted(std::string_view name, Truth truth, unsigned mask);
  std::vector<Limb> limbs_of(std::string_view name, const std::vector<Bits>& pattern, size_t width,
                             const Formula& formula) const;
  Bits connect(const std::vector<Limb>& limbs, const Bits& wires);
  Bits without_inversions(const Bits& bits);
  std::vector<Step> needed_steps(std::vector<uint64_t>& needed) const;

  unsigned limb_;
  std::vector<Step> steps_;
  std::map<Step, uint16_t> sources_;
  std::map<std::tuple<std::string, size_t, std::vector<Bits>>, std::vector<Limb>> known_;
};

}  // namespace lutra::isa
