#pragma once

#include "compiler/lower/debug.h"
#include "compiler/lower/globals.h"

namespace lutra::compiler {

/// What the translations of a program's functions share.
struct Linkage {
  const Job& job;
  const llvm::Module& module;
  Globals& globals;
  DebugTables& debug;
  std::vector<const llvm::Function*> pointed_to;  ///< The functions that a pointer may stand for.
  Value exit_status;                              ///< Where `exit` puts its argument, if the entry is `main`.
};

/// Turns one function's LLVM instructions into the machine's.
class Translator {
 public:
  Translator(Linkage& linkage, Builder& builder, const llvm::Function& source)
      : linkage_(linkage), builder_(builder), source_(source), layout_(source.getDataLayout()) {}

  /// Goes on from the builder's block. The wrapper runs once, so its variables are the object's own, and it
  /// goes to `after` in place of returning.
  void run(std::optional<uint32_t> after = {});

 private:
  // translator.cpp
  void translate_block(const llvm::BasicBlock& block);
  Values translate(const llvm::Instruction& instruction);
  void translate_exit(const llvm::Instruction& exit);
  void translate_switch(const llvm::SwitchInst& choice);
  void translate_note(const llvm::DbgVariableRecord& record);
  Values translate_cast(const llvm::CastInst& cast);
  Values translate_element(const llvm::Instruction& instruction);
  Values values_of(const llvm::Value* value);
  Value value_of(const llvm::Value* value) { return values_of(value).at(0); }
  Values zeros_of(llvm::Type* type);
  Values add_parameters(uint32_t block, llvm::Type* type);
  Edge edge_to(const llvm::BasicBlock* target);
  Integers integers_of(const llvm::Value* value);

  // memory.cpp
  Value allocate(const llvm::AllocaInst& object);
  Value address_of(const llvm::GEPOperator& step);
  Values load(const llvm::LoadInst& read);
  void store(const Values& values, llvm::Type* type, Value address, uint64_t offset);
  void move_block(const llvm::MemIntrinsic& block);
  Value pack_arguments(const llvm::CallBase& call, unsigned first);

  // calls.cpp
  Values translate_call(const llvm::CallBase& call);
  Values call_through_pointer(const llvm::CallBase& call);
  Values call_function(const llvm::CallBase& call, const llvm::Function& callee);
  Values call_defined(const llvm::Function& callee, Values arguments);
  Values call_undefined(const llvm::CallBase& call, const llvm::Function& callee);
  Values call_library(const std::string& name, Values arguments);
  Values fitted(Values values, const std::vector<uint8_t>& widths);

  // intrinsics.cpp
  Values translate_intrinsic(const llvm::IntrinsicInst& call);
  Values funnel_shift(const llvm::IntrinsicInst& call);

  // floats.cpp
  Value float_function(std::string_view name, llvm::Type* type, Values arguments);
  Value compare_floats(const llvm::FCmpInst& comparison);
  Value convert_float(const llvm::CastInst& cast);

  Linkage& linkage_;
  Builder& builder_;
  const llvm::Function& source_;
  const llvm::DataLayout& layout_;
  std::optional<uint32_t> after_;
  const llvm::BasicBlock* current_ = nullptr;
  std::map<const llvm::BasicBlock*, uint32_t> blocks_;
  std::map<const llvm::Value*, Values> values_;
  Value variable_arguments_;  ///< The address of those that this function was given.
  Value packed_arguments_;    ///< The address of those that it passes on.
  uint64_t packed_bytes_ = 0;
};

}  // namespace lutra::compiler
