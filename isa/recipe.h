#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/meaning.h"
#include "isa/object.h"

namespace lutra::isa {

/// A look-up table. Tables with equal contents are one object.
struct Table {
  std::string name;  ///< For listings.
  unsigned input_bits = 0;
  unsigned output_bits = 0;
  std::vector<uint8_t> entries;  ///< 2^input_bits of them.
};

/// A hash of the entries.
size_t fingerprint_of(const Table& table);

/// One bit: a constant, or a bit of an operand (`source` 0 to 2) or of step `source - kFirstStep`'s result.
struct Wire {
  static constexpr uint16_t kFirstStep = 3;
  static constexpr uint16_t kConstant = 0xffff;
  uint16_t source = kConstant;
  uint8_t bit = 0;  ///< The bit's position or, for a constant, its value.
};

/// An instruction as tables and wiring. Bits are listed lowest first.
struct Recipe {
  struct Step {
    std::shared_ptr<const Table> table;
    std::vector<Wire> inputs;
  };
  std::vector<Step> steps;
  std::vector<Wire> result;
};

/// Lowers an instruction that `has_meaning` onto tables of at most two limbs in and one limb out.
/// `limb` is 8 or 4 bits. Recipes are built when first needed and kept; any thread may ask.
const Recipe& recipe_of(const Signature& signature, unsigned limb = 8);

using KnownOperands = std::array<std::optional<uint64_t>, 3>;

/// Likewise, with the operands in `known` folded into the tables. Built afresh at each call.
Recipe specialised_recipe(const Signature& signature, const KnownOperands& known, unsigned limb = 8);

/// Lowers a table of 2^k results of `output_bits` likewise. Its index is operand 0.
Recipe recipe_of(const std::vector<uint16_t>& values, unsigned output_bits, unsigned limb = 8);

/// Runs a recipe on plain integers.
uint64_t evaluate(const Recipe& recipe, const Arguments& arguments);

}  // namespace lutra::isa
