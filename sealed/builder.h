#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "lutra/error.h"
#include "sealed/bytecode.h"

namespace lutra::sealed {

/// A program does not fit a class. The message says what it needs more of.
class TooLarge : public Error {
 public:
  TooLarge(uint32_t limit, std::string_view what);
};

/// A byte of memory, or a constant.
struct Cell {
  uint16_t value = 0;  ///< The address, or the constant.
  bool is_constant = true;

  static Cell constant(unsigned byte) { return {static_cast<uint8_t>(byte)}; }
  bool operator==(const Cell&) const = default;
};

/// A number, lowest byte first.
using Cells = std::vector<Cell>;

Cells constant_cells(uint64_t value, size_t count);
/// The number that they hold, if all are constants.
std::optional<uint64_t> constant_in(const Cells& cells);
Cells part_of(const Cells& cells, size_t first, size_t count);
/// All from `first` on.
Cells rest_of(const Cells& cells, size_t first);
Cells joined(Cells low, const Cells& high);
/// Cut to `count`, or filled up with zeros.
Cells resized(Cells cells, size_t count);

enum class Label : uint32_t {};

/// Code that goes to a label if something holds, and otherwise falls through.
using Condition = std::function<void(Label)>;
using Block = std::function<void()>;

/// Bytecode under construction. It folds constants and drops what cannot be reached, so that its callers can
/// be naive. Any call may throw `TooLarge`.
class Builder {
 public:
  using Formula = std::function<uint64_t(uint32_t)>;

  explicit Builder(SizeClass size_class);

  /// Consecutive cells, which start as `initial`.
  Cells allocate(size_t count, uint64_t initial = 0);
  /// Of an address: 1 or 2.
  size_t address_bytes() const { return limits_.addresses() > 256 ? 2 : 1; }
  /// Cells that hold anything, and are given out again after `release_scratch`.
  Cells scratch(size_t count);
  void release_scratch() { scratch_used_ = 0; }
  Cell sink() const { return {limits_.sink(), false}; }
  Cell zero() const { return {limits_.zero(), false}; }

  Label label();
  void bind(Label label);
  void go(Label label);
  void choose(const Condition& condition, const Block& yes, const Block& no = [] {});
  Label halt() const { return halt_; }
  Label fault(uint32_t line);

  /// d = operation(x, y), and then a branch to `target` if the operation's test holds.
  void emit(Operation operation, Cell d, Cell x, Cell y, std::optional<Label> target = {});
  /// The result in a scratch cell, or as a constant.
  Cell compute(Operation operation, Cell x, Cell y);
  void move(const Cells& d, const Cells& from);
  /// d = formula(index), for an index of one or two bytes that `d` does not overlap unless it is one byte.
  void look_up(const Cells& d, const Cells& index, const Formula& formula);

  /// Points at the address formula(index), for the very next instruction: one of the three below.
  void point(const Cells& index, const Formula& formula);
  /// Likewise at the address that `address_bytes` cells hold.
  void point_at(const Cells& address);
  void load_pointed(Cell d);
  void store_pointed(Cell value);
  /// Goes to the instruction whose number is in `cell`, which becomes 0, or else is pointed at.
  void jump_through(std::optional<Cell> cell);
  /// Puts the number of the instruction at `label` into `cell`, or else where the pointer points.
  void store_label(std::optional<Cell> cell, Label label);

  /// The program that starts with the first thing emitted.
  Bytecode link(Interface interface);

 private:
  /// Control falls through to the node after it, unless it has a `next`.
  struct Node {
    std::optional<Instruction> instruction;  ///< A jump has none.
    std::optional<Label> next, target, operand;
  };

  Node& add(Operation operation, Cell d, Cell x, Cell y);
  Instruction idle(std::optional<uint32_t> stop) const;
  Label add_stop(uint32_t line);
  /// Emits what must come first, and returns what emits the one instruction that gives the byte.
  std::function<void(Cell)> prepare_byte(const Cells& index, const Formula& formula, unsigned byte);
  /// Returns the bank that holds them all, and each page's number in it.
  std::pair<uint8_t, std::vector<uint8_t>> place(const std::vector<Page>& pages);
  size_t position_of(Label label) const { return labels_[static_cast<size_t>(label)]; }
  size_t resolve(size_t node);
  std::vector<size_t> successors(size_t node);

  Limits limits_;
  Bytecode bytecode_;
  std::vector<Node> nodes_;
  std::vector<size_t> labels_;
  size_t emitted_ = 0;
  Cells scratch_;
  size_t scratch_used_ = 0;
  std::optional<Cell> spill_;  ///< For a constant x, since only y can be an immediate.
  Label halt_ = {};
};

}  // namespace lutra::sealed
