#pragma once

#include <array>
#include <optional>

#include "vm/trace/assumptions.h"
#include "vm/trace/recorder.h"

namespace lutra::vm {

/// Computes on data as one path sees them. It adds a node only for what the facts leave open. A result of a
/// secret with no node has none either.
class Calculator {
 public:
  /// With no assumptions, the results hold wherever the operands do.
  explicit Calculator(Recorder& recorder, const Assumptions& assumptions = kNoAssumptions)
      : recorder_(&recorder), assumptions_(&assumptions), records_(recorder.records()) {}

  Recorder& recorder() const { return *recorder_; }
  Graph& graph() const { return recorder_->graph(); }
  const Assumptions& assumptions() const { return *assumptions_; }
  bool records() const { return records_; }
  /// The same, but it adds no nodes.
  Calculator silent() const {
    Calculator quiet = *this;
    quiet.records_ = false;
    return quiet;
  }

  Facts facts_of(const Datum& datum, unsigned width) const { return assumptions_->facts_of(datum, width); }
  /// Public if it has only one possible value here.
  Datum resolved(const Datum& datum) const {
    if (!datum.is_secret()) return datum;
    const Facts facts = facts_of(datum, datum.secret().width);
    return is_exact(facts) ? facts.lowest : datum;
  }

  Datum apply(const isa::Signature& signature, const Datum& x, const Datum& y = {},
              const Datum& z = {}) const {
    if (!x.is_secret() && !y.is_secret() && !z.is_secret())
      return isa::evaluate(signature, {x.bits(), y.bits(), z.bits()});
    if (!recorder_->keeps_facts() && !records_) return recorder_->unknown(signature.width);
    return apply_to_secrets(signature, {&x, &y, &z});
  }
  /// An instruction whose operands and result have one width.
  Datum apply(isa::Op op, uint8_t width, const Datum& x, const Datum& y) const {
    return apply({op, width, {width, width}}, x, y);
  }
  /// A byte of 0 or 1.
  Datum compare(isa::Op op, uint8_t width, const Datum& x, const Datum& y) const {
    return apply({op, 8, {width, width}}, x, y);
  }
  /// Extends or truncates.
  Datum resize(const Datum& x, uint8_t from, uint8_t to, bool is_signed = false) const;
  /// `condition` is a byte.
  Datum select(const Datum& condition, uint8_t width, const Datum& yes, const Datum& no) const {
    return yes == no ? yes : apply({isa::Op::Csel, width, {8, width, width}}, condition, yes, no);
  }

  /// One side of a selection, with what is known of it when it is the one chosen.
  struct Arm {
    const Datum& datum;
    const Assumptions& assumptions;
  };
  Datum choose(const Datum& condition, uint8_t condition_width, uint8_t width, const Arm& yes,
               const Arm& no) const;

  static const Assumptions kNoAssumptions;

 private:
  /// An operand, and what is known of it here.
  struct Known {
    const Datum* datum;
    Facts facts;

    bool is(uint64_t bits) const { return is_exact(facts) && facts.lowest == bits; }
  };
  using Operands = std::array<Known, 3>;

  Datum apply_to_secrets(const isa::Signature& signature, const std::array<const Datum*, 3>& data) const;
  Datum apply_selection(const isa::Signature& signature, const Operands& operands) const;
  std::optional<Datum> simplified(const isa::Signature& signature, const Known& a, const Known& b) const;
  std::optional<Datum> by_common_root(const isa::Signature& signature, const Datum& a, const Datum& b) const;
  std::optional<Linear> linear_result(const isa::Signature& signature, const Known& a, const Known& b) const;
  Linear extended(const Datum& datum, bool is_signed) const;
  Datum record(const isa::Signature& signature, const Operands& operands, const Knowledge& known,
               Origin origin) const;

  Recorder* recorder_;
  const Assumptions* assumptions_;
  bool records_;
};

}  // namespace lutra::vm
