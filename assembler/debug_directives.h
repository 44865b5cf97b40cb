#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "assembler/lexer.h"
#include "assembler/names.h"
#include "isa/debug_info.h"

namespace lutra::assembler {

/// The directives by which a compiler says where its assembly came from: `.file`, `.loc` and `.debug`. Each
/// function of those names takes what follows the directive.
class DebugDirectives {
 public:
  explicit DebugDirectives(Assembly& assembly) : assembly_(assembly) {}

  void file(Lexer& lexer);
  void location(Lexer& lexer);
  void debug(Lexer& lexer);

  /// Where the next instruction, which was written at `own`, is said to come from.
  isa::Location place_instruction(const isa::Location& own);
  /// Puts the files and the debug information in the object, once all else is there.
  void finish();

 private:
  void type(Lexer& lexer);
  void scope(Lexer& lexer);
  void variable(Lexer& lexer);
  void binding(Lexer& lexer, isa::DebugBinding::Kind kind);
  void take_bound_operand(Lexer& lexer, isa::DebugBinding& binding);
  isa::DebugType::Structure take_structure(Lexer& lexer);
  void take_own_number(Lexer& lexer, size_t expected);
  uint32_t take_reference(Lexer& lexer, std::string_view what, size_t count);
  uint32_t take_next(Lexer& lexer, std::string_view what, uint32_t highest = UINT32_MAX);

  Assembly& assembly_;
  std::vector<isa::SourceFile> files_;
  isa::Location location_ = {0, 1, 0, 1};
  std::optional<uint32_t> scope_;
  isa::DebugInfo debug_;
  std::optional<Place> first_debug_;
};

}  // namespace lutra::assembler
