#include "compiler/lower/bounds.h"
#include "compiler/lower/lifetimes.h"
#include "compiler/lower/link.h"
#include "compiler/lower/refusals.h"
#include "compiler/lower/translator.h"
#include "isa/libm.h"

namespace lutra::compiler {
namespace {

std::vector<uint8_t> widths_of_all(llvm::ArrayRef<llvm::Type*> types, const llvm::DataLayout& layout) {
  std::vector<uint8_t> widths;
  for (llvm::Type* type : types) std::ranges::copy(widths_of(type, layout), std::back_inserter(widths));
  return widths;
}

/// Whether the call passes the registers that `callee` takes.
bool suits(const llvm::CallBase& call, const llvm::Function& callee, const llvm::DataLayout& layout) {
  std::vector<llvm::Type*> given;
  for (const llvm::Use& argument : call.args()) given.push_back(argument->getType());
  if (callee.isVarArg() && given.size() > callee.arg_size()) given.resize(callee.arg_size());
  return widths_of_all(given, layout) == widths_of_all(callee.getFunctionType()->params(), layout) &&
         (call.getType()->isVoidTy() ||
          widths_of(call.getType(), layout) == widths_of(callee.getReturnType(), layout));
}

std::string text_at(const llvm::Value* address) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(address);
  const auto* text = variable != nullptr && variable->hasInitializer()
                         ? llvm::dyn_cast<llvm::ConstantDataArray>(variable->getInitializer())
                         : nullptr;
  return text != nullptr && text->isCString() ? text->getAsCString().str() : "";
}

}  // namespace

Values Translator::translate_call(const llvm::CallBase& call) {
  if (call.isInlineAsm()) throw Unsupported("inline assembly cannot run here; write it in C");
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call))
    return translate_intrinsic(*intrinsic);
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  return callee != nullptr ? call_function(call, *callee) : call_through_pointer(call);
}

Values Translator::call_through_pointer(const llvm::CallBase& call) {
  const Value pointer = value_of(call.getCalledOperand());
  const uint32_t end = builder_.new_block();
  const Values results = add_parameters(end, call.getType());
  for (const llvm::Function* callee : linkage_.pointed_to) {
    if (!suits(call, *callee, layout_)) continue;
    const uint32_t next = builder_.new_block();
    builder_.leave_if({Op::Ne, pointer, linkage_.globals.pointer_to(*callee)}, {next});
    try {
      builder_.leave({{end, call_function(call, *callee)}});
    } catch (const Unsupported& refusal) {
      builder_.perform(Op::Refuse, {}, refusal.what());
    }
    builder_.enter(next);
  }
  builder_.fault("this pointer is not that of a function of its type");
  builder_.leave({});
  builder_.enter(end);
  return results;
}

/// C lets a call disagree with its function, if it has seen no prototype.
Values Translator::fitted(Values values, const std::vector<uint8_t>& widths) {
  values.resize(widths.size());
  for (size_t k = 0; k < widths.size(); ++k) {
    values[k] = values[k] ? builder_.resize(values[k], widths[k], Op::Sext) : Value::number(widths[k], 0);
  }
  return values;
}

Values Translator::call_function(const llvm::CallBase& call, const llvm::Function& callee) {
  const std::vector<uint8_t> results = widths_of(call.getType(), layout_);
  if (callee.isDeclaration()) return fitted(call_undefined(call, callee), results);
  Values arguments;
  for (unsigned k = 0; k < std::min<size_t>(call.arg_size(), callee.arg_size()); ++k) {
    std::ranges::copy(values_of(call.getArgOperand(k)), std::back_inserter(arguments));
  }
  arguments = fitted(arguments, widths_of_all(callee.getFunctionType()->params(), layout_));
  if (callee.isVarArg()) arguments.push_back(pack_arguments(call, callee.arg_size()));
  return fitted(call_defined(callee, arguments), results);
}

Values Translator::call_defined(const llvm::Function& callee, Values arguments) {
  Values results;
  for (const unsigned width : widths_of(callee.getReturnType(), layout_))
    results.push_back(builder_.function.new_register(width));
  builder_.add({Op::Call, results, std::move(arguments), linkage_.globals.number_of(callee)});
  return results;
}

Values Translator::call_library(const std::string& name, Values arguments) {
  const llvm::Function& callee = *linkage_.module.getFunction("__lutra_" + name);
  return call_defined(
      callee, fitted(std::move(arguments), widths_of_all(callee.getFunctionType()->params(), layout_)));
}

/// These are instructions, or nothing at all.
Values Translator::call_undefined(const llvm::CallBase& call, const llvm::Function& callee) {
  const std::string name = source_name_of(callee);
  const auto is = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  };
  const auto argument = [&](unsigned k) {
    return k < call.arg_size() ? builder_.resize(value_of(call.getArgOperand(k)), 64) : Value::number(64, 0);
  };
  if (is({"malloc", "operator new", "operator new[]"}))
    return {builder_.compute(Op::Alloc, 64, {argument(0)})};
  if (is({"free", "operator delete", "operator delete[]"})) {
    builder_.perform(Op::Free, {argument(0)});
  } else if (name == kBeginMark) {
    const uint64_t bytes = layout_.getTypeAllocSize(call.getArgOperand(0)->getType());
    return {builder_.compute(Op::Alloca, 64, {Value::number(64, bytes)})};
  } else if (name == kEndMark) {
    builder_.perform(Op::Dealloca, {argument(0)});
  } else if (name == "__lutra_size_of_allocation") {
    return {builder_.compute(Op::Allocsize, 64, {argument(0)})};
  } else if (is({"printf", "fprintf"})) {
    const unsigned format = name == "fprintf" ? 1 : 0;
    builder_.perform(Op::Print, {argument(format), pack_arguments(call, format + 1)});
  } else if (name == kLoopMark) {
    if (argument(0).bits <= UINT32_MAX) builder_.function.blocks[blocks_[current_]].bound = argument(0).bits;
  } else if (name == kTurnMark) {
    const std::string bound = argument(1).is_constant() ? fmt::format(" of {}", argument(1).bits) : "";
    builder_.perform(Op::Assert, {argument(0)}, "the loop passed its bound" + bound);
  } else if (name == "__assert_fail" && call.arg_size() > 0) {
    builder_.fault("assertion failed: " + text_at(call.getArgOperand(0)));
  } else if (is({"abort", "std::terminate", "__cxa_pure_virtual", "std::__glibcxx_assert_fail"})) {
    builder_.fault("the program aborted");
  } else if (const std::string_view start = "std::__throw_"; name.starts_with(start)) {
    builder_.fault("the C++ library reported " +
                   name.substr(start.size(), name.rfind("_fmt") - start.size()));
  } else if (is({"exit", "_Exit"}) && linkage_.exit_status) {
    builder_.store(builder_.resize(argument(0), 32), linkage_.exit_status, 0);
    builder_.perform(Op::Halt, {});
  } else if (!is({"__cxa_atexit", "__cxa_thread_atexit", "atexit", "std::ios_base::Init::Init"})) {
    const bool is_float = call.getType()->isFloatTy() && name.ends_with('f');
    const std::string function = name.substr(0, name.size() - (is_float ? 1 : 0));
    if (!call.getType()->isFloatingPointTy() || isa::libm_arity(function) == 0)
      throw Unsupported(refusal_of(name));
    Values arguments;
    for (const llvm::Use& given : call.args()) arguments.push_back(value_of(given));
    return {float_function(function, call.getType(), arguments)};
  }
  return {};
}

}  // namespace lutra::compiler
