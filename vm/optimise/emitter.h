#pragma once

#include <map>
#include <optional>
#include <vector>

#include "vm/optimise/settle.h"
#include "vm/optimise/table_lowering.h"

namespace lutra::vm {

/// Writes a settled circuit out as the steps of a plan. Leaves come in program order, and a selector just
/// before its first use, so that running the steps in order keeps little alive.
class Emitter {
 public:
  /// Where a program makes many values long before it uses them, each had better be made as late as it can
  /// be.
  enum class Timing : uint8_t { AsWritten, Late };

  /// `plan` has its imported slots already. `roots` are all the leaves that will be asked for.
  /// `tables` is null if the circuit has no gates.
  Emitter(Circuit& circuit, const Demand& demand, Plan& plan, std::span<const Turned> roots,
          std::span<const uint32_t> selectors, const TableLowering* tables, Timing timing);

  /// Where the plan has a leaf of the circuit.
  Turned operand(Turned leaf);
  /// The slot of a selector, if the plan makes it.
  std::optional<uint32_t> slot_of(uint32_t selector) const;
  /// Refreshes of digits whose selectors had lain unused for too long.
  size_t repeated_refreshes() const { return repeated_refreshes_; }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;
  using Values = FlatMap<Turned>;
  struct Split {
    uint32_t selector;
    std::array<Edge, 2> low, high;  ///< Where it is 0, and 1.
  };

  void find_inputs(uint32_t leaf);
  void find_digits(Edge edge, uint32_t leaf, std::vector<uint32_t>& inputs);
  std::vector<uint32_t> in_order(const std::vector<bool>& reached, Timing timing) const;
  void emit_with_inputs(uint32_t leaf);
  Turned emit_leaf(const Circuit::Leaf& leaf);
  Turned emit_branch(Edge edge, Turned one, Turned zero);
  Turned emit_digit(Edge low, Edge high);
  std::optional<Split> split(Edge low, Edge high) const;
  bool is_joint_small(Edge low, Edge high, size_t most, FlatMap<bool>& pairs) const;
  Turned emit_joint(Edge low, Edge high);
  Turned emit_choice(uint32_t selector, Turned one, Turned zero);
  uint32_t emit_selector(uint32_t selector);
  Turned emit_step(const Operation& operation, std::span<const Turned> operands);

  Circuit& circuit_;
  Diagrams& diagrams_;
  const Demand& demand_;
  Plan& plan_;
  std::vector<std::optional<Turned>> leaves_;
  std::vector<std::vector<uint32_t>> inputs_;  ///< The leaves that each needs, through its selectors too.
  std::vector<uint32_t> seen_by_;  ///< For each selector, the last leaf whose inputs it was among.
  std::vector<uint32_t> plains_, selectors_;
  std::vector<uint64_t> last_uses_;  ///< In selectors made so far.
  uint64_t selectors_made_ = 0;
  size_t repeated_refreshes_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> fresh_bytes_;  ///< Their cuts.
  std::map<std::pair<uint64_t, uint64_t>, Values> between_plains_;
  FlatMap<Turned> joints_;
  std::unique_ptr<GateEmitter> tables_;
  uint32_t line_ = 0;
};

}  // namespace lutra::vm
