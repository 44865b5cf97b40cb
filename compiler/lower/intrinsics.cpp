#include "compiler/lower/translator.h"

namespace lutra::compiler {
namespace {

namespace id = llvm::Intrinsic;

const std::map<id::ID, Op> kBinaryIntrinsics = {{id::umin, Op::Min},         {id::umax, Op::Max},
                                                {id::smin, Op::Smin},        {id::smax, Op::Smax},
                                                {id::uadd_sat, Op::Addsat},  {id::usub_sat, Op::Subsat},
                                                {id::sadd_sat, Op::Saddsat}, {id::ssub_sat, Op::Ssubsat}};

/// "sqrt" for `llvm.sqrt.f32`.
std::string short_name_of(const llvm::IntrinsicInst& call) {
  return id::getBaseName(call.getIntrinsicID()).substr(5).str();
}

}  // namespace

Values Translator::funnel_shift(const llvm::IntrinsicInst& call) {
  const Value high = value_of(call.getArgOperand(0)), low = value_of(call.getArgOperand(1));
  const Value given = value_of(call.getArgOperand(2));
  const bool is_left = call.getIntrinsicID() == id::fshl;
  if (high == low) return {builder_.apply(is_left ? Op::Rol : Op::Ror, high, given)};
  const Value count = builder_.apply(Op::And, given, high.width - 1);
  const Value rest = builder_.apply(Op::Sub, Value::number(high.width, high.width), count);
  const Value raised = builder_.apply(Op::Shl, high, is_left ? count : rest);
  return {builder_.apply(Op::Or, raised, builder_.apply(Op::Shr, low, is_left ? rest : count))};
}

Values Translator::translate_intrinsic(const llvm::IntrinsicInst& call) {
  const auto argument = [&](unsigned k) { return values_of(call.getArgOperand(k)); };
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) {
    move_block(*block);
    return {};
  }
  if (const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    const auto code = checked->getBinaryOp();
    const Op op = code == llvm::Instruction::Add   ? Op::Add
                  : code == llvm::Instruction::Sub ? Op::Sub
                                                   : Op::Mul;
    return integers_of(checked->getLHS()).apply_checked(op, checked->isSigned(), argument(0), argument(1));
  }
  const id::ID which = call.getIntrinsicID();
  switch (which) {
    case id::expect:
    case id::expect_with_probability:
    case id::annotation:
    case id::ptr_annotation:
    case id::launder_invariant_group:
    case id::threadlocal_address:
      return argument(0);
    case id::objectsize:
      return {Value::number(call.getType()->getIntegerBitWidth(), argument(1)[0].is(0) ? UINT64_MAX : 0)};
    case id::donothing:
    case id::is_constant:
    case id::prefetch:
    case id::stacksave:
    case id::stackrestore:
    case id::vaend:
      return zeros_of(call.getType());
    case id::trap:
    case id::debugtrap:
      builder_.fault("the program aborted");
      return {};
    case id::vastart:
      return call_library("start_arguments", {argument(0)[0], variable_arguments_});
    case id::vacopy:
      return call_library("copy_arguments", {argument(0)[0], argument(1)[0]});
    default:
      if (call.isAssumeLikeIntrinsic()) return zeros_of(call.getType());
  }
  llvm::Type* type = call.arg_size() > 0 ? call.getArgOperand(0)->getType() : call.getType();
  if (type->isFloatingPointTy() && call.arg_size() > 0) {
    Values arguments;
    for (const llvm::Use& given : call.args()) arguments.push_back(value_of(given));
    if (which == id::frexp)
      return {float_function("mantissa", type, arguments), float_function("power", type, arguments)};
    const std::string name = which == id::is_fpclass ? "is_class"
                             : which == id::minnum   ? "fmin"
                             : which == id::maxnum   ? "fmax"
                                                     : short_name_of(call);
    return fitted({float_function(name, type, arguments)}, widths_of(call.getType(), layout_));
  }
  if (call.arg_size() > 0 && type->isIntegerTy() && isa::is_width(type->getIntegerBitWidth())) {
    const Value a = argument(0)[0];
    const Integers integers = integers_of(call.getArgOperand(0));
    if (const auto op = kBinaryIntrinsics.find(which); op != kBinaryIntrinsics.end())
      return integers.apply(op->second, {a}, argument(1));
    if (which == id::abs) return {builder_.compute(Op::Abs, a.width, {a})};
    if (which == id::ctpop) return {builder_.compute(Op::Popcnt, a.width, {a})};
    if (which == id::ctlz) return {builder_.compute(Op::Clz, a.width, {a})};
    // Moving bits about is free under encryption, where the usual subtraction is not.
    if (which == id::cttz) return {builder_.compute(Op::Clz, a.width, {integers.reverse(a, 1)})};
    if (which == id::bitreverse || which == id::bswap)
      return {integers.reverse(a, which == id::bswap ? 8 : 1)};
    if (which == id::fshl || which == id::fshr) return funnel_shift(call);
  }
  throw Unsupported(
      fmt::format("the builtin '{}' is not supported here; write it in plain C", short_name_of(call)));
}

}  // namespace lutra::compiler
