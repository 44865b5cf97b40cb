#pragma once

#include <optional>

#include "vm/graph.h"

/// New nodes, with the facts that follow from their operands'.
namespace lutra::vm {

/// Tight, as `vm/trace/ranges.h` wants them.
Facts facts_of(const Graph& graph, Value value, uint8_t width);

/// `known` is what else holds of the result.
Value compute(Graph& graph, const isa::Signature& signature, const std::array<Value, 3>& operands,
              const Facts& known = {});
inline Value compute(Graph& graph, isa::Op op, uint8_t width, Value x, Value y, const Facts& known = {}) {
  return compute(graph, {op, width, {width, width}}, {x, y}, known);
}
/// Extends a secret with zeros, or truncates it.
Value resized(Graph& graph, Value secret, uint8_t width, const Facts& known = {});

/// That a word is not 0 or, if `inverted`, that it is.
struct Condition {
  Value value = 0;
  bool inverted = false;

  Condition operator!() const { return {value, !inverted}; }
  bool operator==(const Condition&) const = default;
};

struct Choice {
  Condition condition;
  Value yes = 0, no = 0;

  Choice turned_round() const { return {!condition, no, yes}; }
};

/// Whether it can only be 0 or 1.
bool is_flag(const Graph& graph, Value value);
/// The same condition, without the instructions that only copy or invert it.
Condition plain(const Graph& graph, Condition condition);
/// A byte of 0 or 1.
Value flag_of(Graph& graph, Condition condition);

struct Comparison {
  isa::Op op;
  uint8_t width;  ///< Of the operands.
  Value x, y;

  bool operator==(const Comparison&) const = default;
  Comparison mirrored() const { return {isa::mirror_of(op), width, y, x}; }
};
/// The one that holds just when the condition does, if that is a comparison on `lhe`.
std::optional<Comparison> comparison_in(const Graph& graph, Condition condition);
/// A byte of 0 or 1.
Value compare(Graph& graph, const Comparison& comparison);

/// If it is a selection on a secret, on `lhe`. Its condition is plain.
std::optional<Choice> choice_of(const Graph& graph, Value value);
Value selection(Graph& graph, Choice choice, uint8_t width, const Facts& known = {});

}  // namespace lutra::vm
