#pragma once

#include <map>
#include <unordered_map>

#include "runtime/table_backend.h"
#include "vm/backends/network.h"
#include "vm/optimise/table_lowering.h"

namespace lutra::vm {

/// Writes the needed part of a network out as steps. Bits of one gate that always go to the same tables share
/// a limb, so that no limb ever has to be taken apart.
class TableEmitter final : public GateEmitter {
 public:
  /// `reached` says which leaves of the circuit the plan needs.
  TableEmitter(const Network& network, const Circuit& circuit, const std::vector<bool>& reached, Plan& plan,
               Locate locate);

  void emit_gate(uint32_t gate) override;
  Turned exit(uint32_t exit) const override { return {exit_slots_[exit]}; }

 private:
  /// What is wanted of a gate.
  struct Order {
    Signals bits;  ///< Those that other gates read.
    std::vector<uint32_t> exits;
    std::vector<Signals> limbs;  ///< `bits`, as they are grouped.
    Signals inputs;              ///< Those of the gate's that these depend on.
  };

  /// A result of a table, and where its slot is to be noted.
  struct Result {
    Function function;
    unsigned bits;
    bool digit;
    uint32_t* slot;
  };

  void settle_order(uint32_t gate);
  std::vector<Result> results_of(uint32_t gate);
  std::vector<Signals> input_limbs(uint32_t gate) const;
  void emit_table(const Network::Gate& gate, const std::vector<Signals>& limbs,
                  std::span<const Result> results);
  Turned emit_entry(step::Enter enter, const Signals& limb, uint32_t line);
  Turned emit_levels(const Network::Entry& entry, uint32_t line);
  uint32_t number_of(runtime::LimbTable table);

  const Network& network_;
  const Circuit& circuit_;
  Plan& plan_;
  Locate locate_;
  std::vector<Order> orders_;
  std::vector<std::vector<uint32_t>> readers_;  ///< The gates that read each variable.
  std::vector<uint32_t> limb_slots_;            ///< By the limb's lowest variable.
  std::vector<uint32_t> exit_slots_;
  std::map<std::pair<bool, uint64_t>, Turned> levels_;  ///< Blocks and lifted digits.
  std::unordered_multimap<uint64_t, uint32_t> tables_by_hash_;
};

}  // namespace lutra::vm
