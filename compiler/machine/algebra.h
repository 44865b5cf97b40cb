#pragma once

#include <functional>

#include "compiler/machine/terms.h"

namespace lutra::compiler {

/// Rewrites pure instructions into fewer, narrower and more telling ones. Constants fold by the instructions'
/// own meanings, so what C leaves undefined gives the same whether it is folded or run.
class Algebra {
 public:
  /// `make` emits a term that no rule improves.
  Algebra(const Terms& terms, std::function<Value(const Term&)> make)
      : terms_(terms), make_(std::move(make)) {}

  Value apply(Term term);
  Comparison simplify(Comparison comparison) const;
  /// The comparison that holds when `value` is not 0.
  Comparison test_of(Value value) const { return simplify({Op::Ne, value, Value::number(value.width, 0)}); }

 private:
  Value resize(Value value, unsigned width, Op extension = Op::Zext);
  Value arithmetic(const Term& term);
  Value logic(const Term& term);
  Value extreme(const Term& term);
  Value compare(const Term& term);
  Value choose(const Term& term);
  Value advance(const Term& term);
  Value extend(const Term& term);
  Value truncate(const Term& term);
  bool can_narrow(Value value, unsigned width, int depth) const;

  const Terms& terms_;
  std::function<Value(const Term&)> make_;
};

/// The value of a comparison of constants.
std::optional<bool> decide(const Comparison& comparison);

}  // namespace lutra::compiler
