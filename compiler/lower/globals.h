#pragma once

#include "compiler/job.h"
#include "compiler/lower/types.h"

namespace lutra::compiler {

/// Gives numbers to functions and addresses to variables as the code comes to need them.
class Globals {
 public:
  Globals(const Job& job, const llvm::DataLayout& layout, Code& code)
      : job_(job), layout_(layout), code_(code) {}

  /// One for each piece. Throws `Unsupported` if it mentions a variable that nothing defines.
  Values values_of(const llvm::Constant& constant);
  /// Its place in `Code::functions`.
  uint32_t number_of(const llvm::Function& function);
  /// A pointer to a function or label is a small number, so nothing can be loaded through it. It is even, or
  /// C++ would take a pointer to a member function for a virtual one.
  Value pointer_to(const llvm::Value& code);

  /// Makes `symbol` stand for an object that is already there.
  void bind(const llvm::GlobalVariable& symbol, Value address) { addresses_[&symbol] = address; }
  bool has_address(const llvm::GlobalVariable& variable) const {
    return variable.hasInitializer() || addresses_.contains(&variable);
  }
  /// A new variable of zeros. Throws `ProgramError` past the limit on data.
  Value add_object(const std::string& name, llvm::Type* type, uint64_t bytes, const Position& position);
  /// Likewise throws, if the variables that others have added pass the limit.
  void count_data(const std::string& name, const Position& position, uint64_t more = 0);
  /// Gives the variables so far their starting values, which may mention others.
  void fill_variables();

  const std::vector<const llvm::Function*>& functions() const { return functions_; }
  const std::vector<std::pair<const llvm::GlobalVariable*, Value>>& variables() const { return variables_; }

 private:
  Value address_of(const llvm::GlobalVariable& variable);
  Value evaluate(const llvm::Constant& scalar);
  void write(const llvm::Constant& constant, uint64_t offset, Data& data);

  const Job& job_;
  const llvm::DataLayout& layout_;
  Code& code_;
  std::vector<const llvm::Function*> functions_;
  std::map<const llvm::Function*, uint32_t> numbers_;
  std::map<const llvm::Value*, uint32_t> pointers_;
  std::vector<std::pair<const llvm::GlobalVariable*, Value>> variables_;
  std::map<const llvm::GlobalVariable*, Value> addresses_;
  size_t filled_ = 0, counted_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace lutra::compiler
