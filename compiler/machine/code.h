#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "isa/address.h"
#include "isa/object.h"

/// The machine's own instructions, in single-assignment form over any number of registers.
namespace lutra::compiler {

using isa::Op;

struct Value {
  /// An address is a number that is printed by its variable's name.
  enum class Kind : uint8_t { None, Register, Number, Address };
  Kind kind = Kind::None;
  uint8_t width = 0;
  uint64_t bits = 0;  ///< Or which register of the function.

  static Value number(unsigned width, uint64_t bits) {
    return {Kind::Number, static_cast<uint8_t>(width), bits & isa::all_ones(width)};
  }
  static Value address(uint64_t bits) { return {Kind::Address, 64, bits}; }

  explicit operator bool() const { return kind != Kind::None; }
  bool is_register() const { return kind == Kind::Register; }
  bool is_constant() const { return kind >= Kind::Number; }
  /// Whether it is that constant, modulo its width.
  bool is(uint64_t constant) const { return is_constant() && bits == (constant & isa::all_ones(width)); }
  auto operator<=>(const Value&) const = default;
};
using Values = std::vector<Value>;

/// A run of bits in something larger.
struct Piece {
  uint64_t offset = 0;
  uint64_t bits = 0;
};

/// What `.loc` says. Line 0 stands for whatever came before.
struct Place {
  uint32_t file = 0, line = 0, column = 0;
  std::optional<uint32_t> scope;

  bool operator==(const Place&) const = default;
};

struct Instruction {
  /// A note tells the debugger a C variable's value, or its address.
  enum class Kind : uint8_t { Machine, ValueNote, AddressNote };

  Op op = Op::Nop;
  Values results;  ///< Only a call has several.
  Values operands;
  uint32_t target = 0;  ///< The function of `call`, the variable of `ld` and `st`, or a note's C variable.
  std::string text;     ///< A message, or the name of a note's variable.
  Place place;
  Kind kind = Kind::Machine;
  Piece piece;  ///< Of a note's variable; no bits for all of it.

  bool is_note() const { return kind != Kind::Machine; }
  /// Whether all it does is to compute its result.
  bool is_pure() const;
};

struct Comparison {
  Op op = Op::Ne;
  Value a, b;
};

struct Edge {
  uint32_t block = 0;
  Values arguments;  ///< For the block's parameters.
};

struct Block {
  Values parameters;
  std::vector<Instruction> code;
  /// None to return. Of two, the first is taken if `condition` holds.
  std::vector<Edge> edges;
  Comparison condition;
  Values returned;
  Place exit_place;
  std::optional<uint32_t> bound;  ///< Of the loop that starts here.

  /// Visits all that its exit reads.
  template <class Visit>
  void each_exit_operand(Visit visit) {
    if (edges.size() == 2) visit(condition.a), visit(condition.b);
    for (Value& value : returned) visit(value);
    for (Edge& edge : edges) {
      for (Value& value : edge.arguments) visit(value);
    }
  }
  template <class Visit>
  void each_operand(Visit visit) {
    for (Instruction& instruction : code) {
      for (Value& value : instruction.operands) visit(value);
    }
    each_exit_operand(visit);
  }
};

struct Function {
  std::string name;
  /// The first is the entry, whose parameters are the function's, and no edge leads to it.
  std::vector<Block> blocks;
  /// The blocks in use, as they will be printed. It is the source's order, in which a loop's body holds the
  /// code that leaves it: the tracer merges paths by it, and would else make the loop's counter secret there.
  std::vector<uint32_t> order;
  std::vector<uint8_t> result_widths;
  uint32_t register_count = 0;

  Value new_register(unsigned width) {
    return {Value::Kind::Register, static_cast<uint8_t>(width), register_count++};
  }
};

struct Data {
  isa::Variable variable;
  bool is_interface = false;     ///< Its name is the user's, and must stay.
  bool may_be_unset = false;     ///< It holds an `.inout`, which only `load` checks.
  std::set<uint32_t> addresses;  ///< The elements that start as addresses.
};

/// A `.var` of so many bytes, with elements of `unit` bytes if that can be.
Data blank_data(std::string name, uint64_t bytes, unsigned unit);

/// A whole program.
struct Code {
  std::vector<Function> functions;  ///< The first is the start, which nothing calls.
  std::vector<Data> data;           ///< In the order declared, which gives each its address.
  std::vector<isa::SourceFile> files;
  std::vector<std::string> debug_directives;
  std::optional<uint32_t> default_bound;

  /// Gives the address of the new variable.
  Value add(Data variable) {
    data.push_back(std::move(variable));
    return Value::address(isa::address_of_variable(data.size() - 1));
  }
};

/// The instruction that gives the same as `op` on values that are not negative.
Op unsigned_form_of(Op op);

/// For each block, those that lead to it, once for each edge.
std::vector<std::vector<uint32_t>> predecessors_of(const Function& function);
/// The blocks that can be reached, each after all that it depends on.
std::vector<uint32_t> reverse_post_order(const Function& function);
/// For each block in use, its place in the order.
std::vector<uint32_t> ranks_of(const Function& function);
/// Replaces each register that has an entry, and again if its replacement has one.
void substitute(Function& function, const Values& replacements);

}  // namespace lutra::compiler
