#include "compiler/lower/refusals.h"
#include "compiler/lower/translator.h"
#include "isa/libm.h"

namespace lutra::compiler {
namespace {

unsigned width_of_float(const llvm::Type* type) {
  if (type->isFloatTy() || type->isDoubleTy()) return type->getScalarSizeInBits();
  if (type->isVectorTy())
    throw Unsupported("arithmetic on vector types is not supported; use an array and a loop");
  throw Unsupported(fmt::format("{} is not supported; use float or double",
                                type->getScalarSizeInBits() > 64 ? "long double" : "a 16-bit float"));
}

}  // namespace

/// By the library's arithmetic on the bits, which works on secrets, or else by the host's, which does not.
Value Translator::float_function(std::string_view name, llvm::Type* type, Values arguments) {
  const unsigned width = width_of_float(type);
  const uint64_t sign = uint64_t{1} << (width - 1);
  if (name == "negate") return builder_.apply(Op::Xor, arguments[0], sign);
  if (name == "fabs") return builder_.apply(Op::And, arguments[0], sign - 1);
  const std::string own = fmt::format("{}_f{}", name, width);
  if (linkage_.module.getFunction("__lutra_" + own) != nullptr)
    return call_library(own, std::move(arguments))[0];
  if (isa::libm_arity(name) == 0) throw Unsupported(refusal_of(std::string(name)));
  arguments = fitted(arguments, std::vector<uint8_t>(isa::libm_arity(name), width));
  return builder_.add({Op::Libm, {builder_.function.new_register(width)}, arguments, 0, std::string(name)})
      .results[0];
}

Value Translator::compare_floats(const llvm::FCmpInst& comparison) {
  using Predicate = llvm::CmpInst;
  // One that holds for a NaN is the negation of one that does not.
  const bool is_negated = (comparison.getPredicate() & Predicate::FCMP_UNO) != 0;
  const auto ordered = is_negated ? comparison.getInversePredicate() : comparison.getPredicate();
  Values operands = {value_of(comparison.getOperand(0)), value_of(comparison.getOperand(1))};
  if (ordered == Predicate::FCMP_OGT || ordered == Predicate::FCMP_OGE) std::swap(operands[0], operands[1]);
  constexpr std::string_view kNames[] = {"",     "equal",   "less",   "at_most",
                                         "less", "at_most", "differ", "ordered"};
  const Value holds = ordered == Predicate::FCMP_FALSE
                          ? Value::number(8, 0)
                          : float_function(kNames[ordered], comparison.getOperand(0)->getType(), operands);
  return is_negated ? builder_.compare(Op::Eq, holds, Value::number(8, 0)) : holds;
}

Value Translator::convert_float(const llvm::CastInst& cast) {
  const llvm::Value* operand = cast.getOperand(0);
  llvm::Type *from = cast.getSrcTy(), *to = cast.getType();
  if (from->isFloatingPointTy() && to->isFloatingPointTy()) {
    return float_function(width_of_float(to) == 64 ? "widen" : "narrow", from, {value_of(operand)});
  }
  const unsigned bits = (from->isIntegerTy() ? from : to)->getIntegerBitWidth();
  if (bits > 64) throw Unsupported("only integers of up to 64 bits convert to and from floating point");
  const bool is_signed =
      cast.getOpcode() == llvm::Instruction::SIToFP || cast.getOpcode() == llvm::Instruction::FPToSI;
  if (from->isIntegerTy()) {
    return float_function(is_signed ? "from_signed" : "from_unsigned", to,
                          integers_of(operand).convert(values_of(operand), 64, is_signed));
  }
  // As the hardware does, which shows when the value does not fit.
  const bool fits_int = bits < 32 || (bits == 32 && is_signed);
  const Value whole = float_function(fits_int                 ? "to_int"
                                     : bits < 64 || is_signed ? "to_long"
                                                              : "to_unsigned_long",
                                     from, {value_of(operand)});
  return Integers(builder_, whole.width).convert({whole}, bits, false)[0];
}

}  // namespace lutra::compiler
