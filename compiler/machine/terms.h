#pragma once

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// How a register is computed. Its op is `Nop` unless that is by a pure instruction.
struct Term {
  Op op = Op::Nop;
  uint8_t width = 0;
  Value a, b, c;

  bool is_extension() const { return op == Op::Zext || op == Op::Sext; }
  auto operator<=>(const Term&) const = default;
};

/// The term of each register of a function, and how often it is read.
class Terms {
 public:
  explicit Terms(Function& function);

  Term of(Value value) const {
    return value.is_register() && value.bits < terms_.size() ? terms_[value.bits] : Term{};
  }
  uint32_t uses_of(Value value) const {
    return value.is_register() && value.bits < uses_.size() ? uses_[value.bits] : 0;
  }

  void define(Value value, const Term& term);
  void add_uses(Value value, uint32_t count);

  /// Whether it can only be 0 or 1.
  bool is_flag(Value value, int depth = 4) const;
  /// The narrower value that `extension` would turn into this one, if it has one of that width.
  Value before(Op extension, Value value, unsigned width) const;

 private:
  std::vector<Term> terms_;
  std::vector<uint32_t> uses_;
};

Term term_of(const Instruction& instruction);
bool is_comparison(Op op);

}  // namespace lutra::compiler
