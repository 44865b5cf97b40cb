#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "lutra/backend.h"
#include "runtime/lhe/ciphertexts.h"
#include "vm/backends/dispatch.h"

namespace lutra::vm {

using runtime::lhe::kDegree;
using runtime::lhe::Plain;

/// X^turn times what a slot holds, or times a public polynomial.
struct Operand {
  uint32_t index = 0;
  uint16_t turn = 0;
  bool is_plain = false;

  bool operator==(const Operand&) const = default;
};

/// `operand` times X^by. Half a circle, `kDegree`, negates it.
constexpr Operand turned(Operand operand, int by) {
  operand.turn = (operand.turn + by) & (2 * kDegree - 1);
  return operand;
}
constexpr Operand negated(Operand operand) { return turned(operand, kDegree); }

/// What a slot holds.
enum class Form : uint8_t { Leaf, Selector, Limb };

/// One operation on ciphertexts. Its results are in consecutive slots, which nothing else writes.
struct Step {
  enum class Kind : uint8_t {
    Input,    ///< The page of input file `source`, turned so that the record's `byte` comes first.
    Expand,   ///< Selectors for the bits `detail` of that byte of a fresh input.
    Cmux,     ///< (selector, zero, one)
    Add,      ///< The sum of its operands.
    Trace,    ///< Keeps `detail` evenly spaced coefficients of its operand.
    Refresh,  ///< Selectors for the bits `detail` of the digit in its operand's first coefficient.
    Block,    ///< The levels of the bits of that byte of a fresh input, turned so that its lowest bit's come
              ///< first.
    Lift,     ///< The levels of the two bits of a digit: a refresh that makes no selectors.
    Enter,    ///< A limb for bit `byte` of a table's index, from levels; those in `detail` are a block's.
    Table,    ///< The `byte` results of a table, from its limbs.
  };

  Kind kind = Kind::Add;
  uint8_t detail = 0;
  uint32_t first_operand = 0, operand_count = 0;
  uint32_t result = 0;
  uint32_t source = 0, byte = 0;
  uint32_t line = 0;
  float noise = 0;  ///< Of a refresh or a lift: the bound on its digit's.
  Backend backend = Backend::Lhe;
  uint32_t table = 0;

  /// Whether it takes one of `lhe`'s blind rotations. The scheduler and its counts call all those refreshes.
  bool rotates() const { return kind == Kind::Refresh || kind == Kind::Lift; }
  bool makes_selectors() const { return kind == Kind::Expand || kind == Kind::Refresh; }
  uint32_t result_count() const {
    return makes_selectors() ? std::popcount(detail) : kind == Kind::Table ? byte : 1;
  }
};

/// The work of one window, as plain data: it can be counted, run in the clear or run encrypted.
struct Plan {
  std::vector<Step> steps;  ///< Each comes after those it reads.
  std::vector<Operand> operands;
  std::vector<Plain> plains;
  std::vector<Form> slots;

  uint32_t imports = 0;           ///< The first slots are the previous window's exports.
  std::vector<uint32_t> exports;  ///< Each slot at most once.
  std::vector<Operand> pages;     ///< For a file.
  double page_noise = 0;

  std::map<Backend, uint64_t> nodes;  ///< How many nodes of the graph each backend evaluates.

  std::vector<std::shared_ptr<const runtime::LimbTable>> tables;
  Catalogue catalogue;
  bool batched = false;  ///< Its steps are all tables that wait for nothing but imports.

  /// Appends a step, gives it new slots, and returns the first.
  Operand add(Step step, std::span<const Operand> inputs);

  std::span<const Operand> operands_of(const Step& step) const {
    return std::span(operands).subspan(step.first_operand, step.operand_count);
  }
};

}  // namespace lutra::vm
