#include "sealed/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lutra::sealed {
namespace {

using isa::Op;

uint8_t evaluate_bytes(Op op, Cell x, Cell y) { return isa::evaluate({op, 8, {8, 8}}, {x.value, y.value}); }

Cell result_of(Operation operation, Cell x, Cell y) {
  // Tables and jumps are never folded.
  constexpr std::array kMeanings = {Op::Or,  Op::Sub,  Op::Add, Op::Xor, Op::And, Op::Lt,  Op::Mov, Op::Mov,
                                    Op::Mul, Op::Mulm, Op::Div, Op::Mod, Op::Shl, Op::Shr, Op::Sar, Op::Rol};
  return Cell::constant(evaluate_bytes(kMeanings.at(static_cast<size_t>(operation)), x, y));
}

bool passes_test(Operation operation, Cell x, Cell y) {
  constexpr std::array kTests = {Op::Eq, Op::Lt, Op::Carry, Op::Slt};
  return evaluate_bytes(kTests.at(static_cast<size_t>(operation) % kTests.size()), x, y) != 0;
}

bool commutes(Operation operation, bool with_test) {
  using enum Operation;
  if (operation == Or || operation == And || operation == Add) return true;
  return !with_test && (operation == Xor || operation == Mul || operation == Mulm);
}

}  // namespace

TooLarge::TooLarge(uint32_t limit, std::string_view what)
    : Error(fmt::format("it goes past the limit of {} {}", limit, what)) {}

Cells constant_cells(uint64_t value, size_t count) {
  Cells cells;
  for (; cells.size() < count; value >>= 8) cells.push_back(Cell::constant(value));
  return cells;
}

std::optional<uint64_t> constant_in(const Cells& cells) {
  if (!std::ranges::all_of(cells, &Cell::is_constant)) return std::nullopt;
  uint64_t value = 0;
  for (size_t byte = cells.size(); byte-- > 0;) value = value << 8 | cells[byte].value;
  return value;
}

Cells part_of(const Cells& cells, size_t first, size_t count) {
  return {cells.begin() + first, cells.begin() + first + count};
}

Cells rest_of(const Cells& cells, size_t first) { return part_of(cells, first, cells.size() - first); }

Cells joined(Cells low, const Cells& high) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

Cells resized(Cells cells, size_t count) {
  cells.resize(count, Cell::constant(0));
  return cells;
}

Builder::Builder(SizeClass size_class) : limits_(limits_of(size_class)), bytecode_{size_class} {
  bytecode_.banks.resize(limits_.banks());
  halt_ = add_stop(0);
}

Cells Builder::allocate(size_t count, uint64_t initial) {
  std::vector<uint8_t>& memory = bytecode_.memory;
  if (memory.size() + count > limits_.cells())
    throw TooLarge(limits_.cells(), "bytes of variables and registers");
  Cells cells;
  for (const Cell byte : constant_cells(initial, count)) {
    cells.push_back({static_cast<uint16_t>(memory.size()), false});
    memory.push_back(byte.value);
  }
  return cells;
}

Cells Builder::scratch(size_t count) {
  Cells cells;
  while (cells.size() < count) {
    if (scratch_used_ == scratch_.size()) scratch_.push_back(allocate(1)[0]);
    cells.push_back(scratch_[scratch_used_++]);
  }
  return cells;
}

Label Builder::label() {
  labels_.push_back(0);
  return static_cast<Label>(labels_.size() - 1);
}

void Builder::bind(Label label) { labels_[static_cast<size_t>(label)] = nodes_.size(); }

void Builder::go(Label label) { nodes_.push_back({.next = label}); }

void Builder::choose(const Condition& condition, const Block& yes, const Block& no) {
  const Label taken = label();
  const Label end = label();
  condition(taken);
  no();
  go(end);
  bind(taken);
  yes();
  bind(end);
}

Instruction Builder::idle(std::optional<uint32_t> stop) const {
  return {.destination = limits_.sink(), .stop = stop};
}

Label Builder::add_stop(uint32_t line) {
  const Label stop = label();
  const Label after = label();
  go(after);
  bind(stop);
  nodes_.push_back({idle(line), stop});
  bind(after);
  return stop;
}

Label Builder::fault(uint32_t line) { return add_stop(std::max(line, 1U)); }

Builder::Node& Builder::add(Operation operation, Cell d, Cell x, Cell y) {
  // `link` counts exactly. This only cuts short what could not fit even if most of it were out of reach.
  constexpr size_t kSlack = 8;
  if (++emitted_ > kSlack * limits_.instructions)
    throw TooLarge(limits_.own_instructions(), "bytecode instructions");
  if (x == Cell::constant(0)) x = zero();
  if (x.is_constant) {
    if (!spill_) spill_ = allocate(1)[0];
    add(Operation::Or, *spill_, zero(), std::exchange(x, *spill_));
  }
  return nodes_.emplace_back(Node{Instruction{.operation = operation,
                                              .immediate = y.is_constant,
                                              .first = x.value,
                                              .second = y.value,
                                              .destination = d.value}});
}

void Builder::emit(Operation operation, Cell d, Cell x, Cell y, std::optional<Label> target) {
  if (x.is_constant && y.is_constant) {
    move({d}, {result_of(operation, x, y)});
    if (target && passes_test(operation, x, y)) go(*target);
    return;
  }
  if (x.is_constant && commutes(operation, target.has_value())) std::swap(x, y);
  add(operation, d, x, y).target = target;
}

Cell Builder::compute(Operation operation, Cell x, Cell y) {
  if (x.is_constant && y.is_constant) return result_of(operation, x, y);
  const Cell d = scratch(1)[0];
  emit(operation, d, x, y);
  return d;
}

void Builder::move(const Cells& d, const Cells& from) {
  for (size_t byte = 0; byte < d.size(); ++byte) {
    if (d[byte] != from[byte] && d[byte] != sink()) add(Operation::Or, d[byte], zero(), from[byte]);
  }
}

void Builder::point_at(const Cells& address) {
  for (size_t byte = address.size(); byte-- > 0;) add(Operation::Or, sink(), zero(), address[byte]);
}

void Builder::load_pointed(Cell d) { add(Operation::Or, d, zero(), zero()).instruction->indirect = true; }

void Builder::store_pointed(Cell value) {
  // The mode that stores through the pointer takes an immediate y.
  const Cell none = Cell::constant(0);
  Node& node =
      value.is_constant ? add(Operation::Or, sink(), none, value) : add(Operation::Or, sink(), value, none);
  node.instruction->indirect = true;
}

void Builder::jump_through(std::optional<Cell> cell) {
  Node& node = add(Operation::Jump, cell.value_or(sink()), zero(), cell.value_or(zero()));
  node.instruction->indirect = !cell;
  node.next = halt_;
}

void Builder::store_label(std::optional<Cell> cell, Label label) {
  Node& node = add(Operation::Or, cell.value_or(sink()), zero(), Cell::constant(0));
  node.instruction->indirect = !cell;
  node.operand = label;
}

}  // namespace lutra::sealed
