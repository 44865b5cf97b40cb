#pragma once

#include "compiler/job.h"
#include "compiler/lower/llvm.h"
#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Numbers the files, types, scopes and variables of the source as they are asked for. The library has one
/// line and no variables: its work is put on the line that called it.
class DebugTables {
 public:
  DebugTables(const Job& job, Code& code);

  Place place_of(const Position& position);
  /// Where the function itself has the instruction, whatever was inlined there.
  Place place_of(const llvm::DILocation* location);
  Place place_of(const llvm::DISubprogram* function);
  Place place_of_library();
  /// Nothing for one of the library's or of the compiler's own.
  std::optional<uint32_t> number_of(const llvm::DIVariable* variable);

  /// Adds the tables to the code.
  void finish();

 private:
  /// An array of several dimensions is a type for each.
  using TypeKey = std::pair<const llvm::DIType*, unsigned>;

  Place place_in(const llvm::DILocalScope* scope, uint32_t line, uint32_t column);
  uint32_t number_of(const llvm::DILocalScope* scope);
  uint32_t number_of(TypeKey type);
  std::string describe(TypeKey type);
  std::string describe_members(const llvm::DICompositeType& type);

  const Job& job_;
  Code& code_;
  std::map<std::string, Place, std::less<>> files_;
  std::map<const llvm::Metadata*, uint32_t> numbers_;  ///< Of scopes and variables.
  std::map<TypeKey, uint32_t> type_numbers_;
  std::vector<TypeKey> types_;
  std::vector<std::string> scopes_, variables_;
};

}  // namespace lutra::compiler
