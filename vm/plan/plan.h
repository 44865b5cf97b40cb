#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "lutra/backend.h"
#include "runtime/lhe/ciphertexts.h"
#include "vm/dispatch.h"

namespace lutra::vm {

using runtime::lhe::kDegree;
using runtime::lhe::Plain;

/// X^turn times what a slot holds, or times a public polynomial.
struct Turned {
  uint32_t index = 0;
  uint16_t turn = 0;
  bool is_plain = false;

  bool operator==(const Turned&) const = default;
};

/// `operand` times X^by. Half a circle, `kDegree`, negates it.
constexpr Turned turned(Turned operand, int by) {
  operand.turn = (operand.turn + by) & (2 * kDegree - 1);
  return operand;
}
constexpr Turned negated(Turned operand) { return turned(operand, kDegree); }

/// What a slot holds.
enum class Form : uint8_t { Leaf, Selector, Limb };

/// A bit of a fresh input, and what it counts for modulo 2^16.
struct WeightedBit {
  uint32_t source = 0, byte = 0;
  uint16_t weight = 0;
  uint8_t bit = 0;
};
using LinearForm = std::vector<WeightedBit>;
/// How far from its place rounded weights may put a digit, in units of 2^-16. Its bound on noise covers that
/// too.
inline constexpr unsigned kMostDigitOffset = 1 << 10;

/// What a step can do. Bytes are counted from the start of the record in input file `source`.
namespace step {

/// That file's page, turned so that the byte comes first.
struct Page {
  uint32_t source = 0, byte = 0;
};
/// The levels of a fresh byte's bits, turned so that those of its lowest come first.
struct Block {
  uint32_t source = 0, byte = 0;
};
/// A selector for each of the `bits` of a fresh byte.
struct Expand {
  uint32_t source = 0, byte = 0;
  uint8_t bits = 0;
};
/// One of the plan's forms plus `constant`, in the first coefficient and in units of 2^-16. With a form, the
/// other coefficients hold junk.
struct Weigh {
  static constexpr uint32_t kNoForm = UINT32_MAX;

  uint32_t form = kNoForm;
  uint16_t constant = 0;

  bool operator==(const Weigh&) const = default;
};
/// (selector, zero, one)
struct Cmux {};
/// The sum of its operands.
struct Add {};
/// Keeps `keep` evenly spaced coefficients of its operand.
struct Trace {
  unsigned keep = 1;
};
/// A selector for each of the `bits` of the digit in its operand's first coefficient.
struct Refresh {
  uint8_t bits = 0;
  float noise = 0;  ///< The bound on the digit's.
};
/// The levels of the two bits of a digit: a refresh that makes no selectors.
struct Lift {
  float noise = 0;
};
/// A limb for the place from bit `shift` on in the index of one of the plan's tables, from its bits' levels.
struct Enter {
  Backend backend = Backend::Lhe;
  uint32_t table = 0;
  uint8_t shift = 0;
  uint8_t from_blocks = 0;  ///< A bit for each operand that is a block, and not a lift.
};
/// The results of one of the plan's tables, from its limbs.
struct Table {
  Backend backend = Backend::Lhe;
  uint32_t table = 0;
};

}  // namespace step

using Operation = std::variant<step::Page, step::Block, step::Expand, step::Weigh, step::Cmux, step::Add,
                               step::Trace, step::Refresh, step::Lift, step::Enter, step::Table>;

/// One operation on ciphertexts. Its results are in consecutive slots, which nothing else writes.
struct Step {
  Operation operation;
  uint32_t line = 0;
  uint32_t first_operand = 0, operand_count = 0;
  uint32_t result = 0, result_count = 0;

  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(operation);
  }
  /// Null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }

  /// Whether it takes one of `lhe`'s blind rotations. The scheduler and its counts call all those refreshes.
  bool rotates() const { return is<step::Refresh>() || is<step::Lift>(); }
  bool makes_selectors() const { return is<step::Expand>() || is<step::Refresh>(); }
  /// The bound on the digit that it rotates by, or 0.
  double noise() const;
};

/// The work of one window, as plain data: it can be counted, run in the clear or run encrypted.
struct Plan {
  std::vector<Step> steps;  ///< Each comes after those it reads.
  std::vector<Turned> operands;
  std::vector<Plain> plains;
  std::vector<std::shared_ptr<const LinearForm>> forms;
  std::vector<Form> slots;

  uint32_t imports = 0;           ///< The first slots are the previous window's exports.
  std::vector<uint32_t> exports;  ///< Each slot at most once.
  std::vector<Turned> pages;      ///< For a file.
  double page_noise = 0;
  uint64_t planning_steps = 0;  ///< The counted work of making it.

  std::map<Backend, uint64_t> nodes;  ///< How many nodes of the graph each backend evaluates.

  std::vector<std::shared_ptr<const runtime::LimbTable>> tables;
  Catalogue catalogue;
  bool batched = false;  ///< Its steps are all tables that wait for nothing but imports.

  /// Appends a step, gives it new slots, and returns the first.
  Turned add(const Operation& operation, std::span<const Turned> inputs, uint32_t line);

  std::span<const Turned> operands_of(const Step& step) const {
    return std::span(operands).subspan(step.first_operand, step.operand_count);
  }
};

}  // namespace lutra::vm
