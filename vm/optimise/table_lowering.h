#pragma once

#include <functional>
#include <memory>
#include <span>

#include "isa/meaning.h"
#include "isa/object.h"
#include "vm/optimise/arrays.h"

/// All that the optimiser knows of the table backends.
namespace lutra::vm {

/// Writes out the steps that the circuit's gates and exits stand for.
class GateEmitter {
 public:
  /// Gives the plan's operand for a leaf of the circuit.
  using Locate = std::function<Turned(Turned)>;

  virtual ~GateEmitter() = default;
  /// After all the leaves that the gate needs.
  virtual void emit_gate(uint32_t gate) = 0;
  /// After its gate.
  virtual Turned exit(uint32_t exit) const = 0;
};

/// Evaluates some of a window's nodes on the table backends.
class TableLowering {
 public:
  virtual ~TableLowering() = default;

  /// The backend for the window's node of this number. Unless that is `lhe`, one of the next five follows.
  virtual Backend take(size_t node) = 0;

  virtual Word apply(const isa::Signature& signature, const std::array<Word, 3>& operands) = 0;
  virtual Word look_up(const isa::Elements& values, const Word& index, unsigned width) = 0;
  virtual Word load(std::span<const PageLeaf> pages, uint32_t first, const Word& index, unsigned width) = 0;
  virtual std::vector<PageLeaf> store(std::span<const PageLeaf> pages, uint32_t first, const Word& index,
                                      const Word& inside, const Word& value) = 0;
  virtual PageLeaf select(const Word& condition, const PageLeaf& yes, const PageLeaf& no) = 0;

  /// In place of those of `Arrays`, for every node. They remember which words a page was made of, so that a
  /// backend gets its own bits back.
  virtual PageLeaf patch(const PageLeaf& base, uint32_t bytes, std::span<const Arrays::Entry> entries,
                         bool lasting) = 0;
  virtual Word element(const PageLeaf& page, uint32_t byte, unsigned width) = 0;

  /// `reached` says which leaves of the circuit the plan needs.
  virtual std::unique_ptr<GateEmitter> emitter(const std::vector<bool>& reached, Plan& plan,
                                               GateEmitter::Locate locate) const = 0;
};

using MakeTableLowering = std::function<std::unique_ptr<TableLowering>(Words&, Arrays&)>;

}  // namespace lutra::vm
