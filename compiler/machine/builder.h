#pragma once

#include <string>

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Appends instructions to a function, as they come. `simplify` tidies up afterwards.
class Builder {
 public:
  explicit Builder(Function& target) : function(target) {}

  Function& function;
  Place place;

  /// It takes its place in the order when it is entered.
  uint32_t new_block() {
    function.blocks.emplace_back();
    return function.blocks.size() - 1;
  }
  void enter(uint32_t block) { function.order.push_back(block); }
  Block& block() { return function.blocks[function.order.back()]; }
  Value add_parameter(uint32_t block, unsigned width) {
    return function.blocks[block].parameters.emplace_back(function.new_register(width));
  }

  Instruction& add(Instruction instruction) {
    instruction.place = place;
    return block().code.emplace_back(std::move(instruction));
  }
  void perform(Op op, Values operands, std::string text = {}) {
    add({.op = op, .operands = std::move(operands), .text = std::move(text)});
  }
  Value compute(Op op, unsigned width, Values operands, uint32_t target = 0) {
    return add({op, {function.new_register(width)}, std::move(operands), target}).results[0];
  }
  Value apply(Op op, Value a, Value b) { return compute(op, a.width, {a, b}); }
  Value apply(Op op, Value a, uint64_t b) { return apply(op, a, Value::number(a.width, b)); }
  Value compare(Op op, Value a, Value b) { return compute(op, 8, {a, b}); }
  Value select(Value condition, Value a, Value b) { return compute(Op::Csel, a.width, {condition, a, b}); }
  Value resize(Value value, unsigned width, Op extension = Op::Zext) {
    return value.width == width ? value
                                : compute(value.width < width ? extension : Op::Trunc, width, {value});
  }
  Value load(unsigned width, Value address, uint64_t offset, Op op = Op::Load) {
    return compute(op, width, {address, Value::number(64, offset)});
  }
  void store(Value value, Value address, uint64_t offset) {
    perform(Op::Store, {value, address, Value::number(64, offset)});
  }
  void fault(std::string why) { perform(Op::Assert, {Value::number(8, 0)}, std::move(why)); }

  void leave(std::vector<Edge> edges, Comparison condition = {}) {
    block().edges = std::move(edges);
    block().condition = condition;
    block().exit_place = place;
  }
  /// Takes `edge` if the condition holds, and otherwise goes on in a new block.
  void leave_if(Comparison condition, Edge edge) {
    const uint32_t next = new_block();
    leave({std::move(edge), {next}}, condition);
    enter(next);
  }
};

}  // namespace lutra::compiler
