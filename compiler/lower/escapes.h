#pragma once

#include <functional>

#include "compiler/lower/llvm.h"

namespace lutra::compiler {

/// Follows an address through the values that are made from it, and into the functions that it is passed to.
class Escapes {
 public:
  struct Spread {
    bool is_kept =
        false;  ///< It may be put in memory, where it is not followed. The rest is then incomplete.
    bool is_returned = false;
    std::set<const llvm::Value*> values;  ///< Those of its own function that may hold it.
  };

  /// `prepare` brings a function into its final form, or says that it cannot yet.
  explicit Escapes(std::function<bool(llvm::Function&)> prepare) : prepare_(std::move(prepare)) {}

  Spread spread_of(const llvm::Value& address);

 private:
  struct Summary {
    bool is_kept = true, is_returned = true;
  };
  Summary summary_of(const llvm::CallBase& call, unsigned argument);

  std::function<bool(llvm::Function&)> prepare_;
  std::map<const llvm::Argument*, Summary> summaries_;
};

}  // namespace lutra::compiler
