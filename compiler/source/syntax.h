#pragma once

#include <clang-c/Index.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/interface.h"

/// The syntax tree of a source file, through libclang.
namespace lutra::compiler {

/// Takes over the string.
std::string text_of(CXString text);
inline std::string spelling_of(CXCursor cursor) { return text_of(clang_getCursorSpelling(cursor)); }
Position position_of(CXSourceLocation location);
inline Position position_of(CXCursor cursor) { return position_of(clang_getCursorLocation(cursor)); }
Position end_of(CXCursor cursor);

std::vector<CXCursor> children_of(CXCursor parent);
std::vector<CXCursor> fields_of(CXType record);
void visit_descendants(CXCursor parent, const std::function<void(CXCursor)>& visit);

/// What follows the name of that mark of <lutra.h>, if the declaration has it.
std::optional<std::string> mark_of(CXCursor declaration, std::string_view name);

class Syntax {
 public:
  /// Throws `ProgramError` with clang's own diagnostics. `appendix` is read after the last line.
  Syntax(const Job& job, const std::string& source, const std::string& appendix = "");

  /// Everything declared outside functions, classes and the system's headers.
  const std::vector<CXCursor>& declarations() const { return declarations_; }
  const std::vector<Pragma>& pragmas() const { return pragmas_; }
  /// Where an attribute of that name stands, which clang does not know and so leaves out of the tree.
  std::vector<Position> unknown_attributes(std::string_view name) const;

 private:
  void gather(CXCursor scope);
  bool may_have_pragmas() const;

  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
  std::vector<CXCursor> declarations_;
  std::vector<Pragma> pragmas_;
  std::vector<std::pair<Position, std::string>> warnings_;
};

}  // namespace lutra::compiler
