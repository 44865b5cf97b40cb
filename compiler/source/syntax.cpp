#include "compiler/source/syntax.h"

#include <fmt/core.h>

#include "compiler/source/clang.h"

namespace lutra::compiler {

std::string text_of(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters != nullptr ? characters : "";
  clang_disposeString(text);
  return copy;
}

Position position_of(CXSourceLocation location) {
  CXString file;
  Position position;
  clang_getPresumedLocation(location, &file, &position.line, &position.column);
  position.file = text_of(file);
  return position;
}

Position end_of(CXCursor cursor) { return position_of(clang_getRangeEnd(clang_getCursorExtent(cursor))); }

std::vector<CXCursor> children_of(CXCursor parent) {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent, add, &children);
  return children;
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  clang_Type_visitFields(record, add, &fields);
  return fields;
}

void visit_descendants(CXCursor parent, const std::function<void(CXCursor)>& visit) {
  const auto call = [](CXCursor child, CXCursor, CXClientData visitor) {
    (*static_cast<const std::function<void(CXCursor)>*>(visitor))(child);
    return CXChildVisit_Recurse;
  };
  clang_visitChildren(parent, call, const_cast<std::function<void(CXCursor)>*>(&visit));
}

std::optional<std::string> mark_of(CXCursor declaration, std::string_view name) {
  const std::string start = fmt::format("lutra.{}", name);
  for (const CXCursor child : children_of(declaration)) {
    if (child.kind != CXCursor_AnnotateAttr) continue;
    if (const std::string text = spelling_of(child); text.starts_with(start))
      return text.substr(start.size());
  }
  return std::nullopt;
}

Syntax::Syntax(const Job& job, const std::string& source, const std::string& appendix)
    : index_(clang_createIndex(0, 0), clang_disposeIndex), unit_(nullptr, clang_disposeTranslationUnit) {
  std::vector<std::string> command = clang_command(job, source);
  // The other warnings come when it is compiled.
  command.insert(command.end(), {"-D__LUTRA_READS_MARKS__", "-Wno-everything", "-Wunknown-attributes"});
  std::vector<const char*> words;
  words.reserve(command.size());
  for (const std::string& word : command) words.push_back(word.c_str());
  // A name that starts like an option is given as a path, and keeps its name through #line.
  const std::string path = source.starts_with('-') || source.starts_with('@') ? "./" + source : source;
  const std::string text = line_directive({source}) + job.text_of(source) + appendix;
  CXUnsavedFile file{path.c_str(), text.data(), text.size()};
  CXTranslationUnit unit = nullptr;
  // A crash is then a signal, which the caller explains.
  clang_toggleCrashRecovery(0);
  clang_parseTranslationUnit2FullArgv(index_.get(), path.c_str(), words.data(), words.size(), &file, 1, 0,
                                      &unit);
  unit_.reset(unit);

  std::optional<std::pair<Position, std::string>> error;
  if (!unit_) error = {{source}, "clang cannot read this file"};
  for (unsigned k = 0; !error && k < clang_getNumDiagnostics(unit); ++k) {
    CXDiagnostic diagnostic = clang_getDiagnostic(unit, k);
    warnings_.emplace_back(position_of(clang_getDiagnosticLocation(diagnostic)),
                           text_of(clang_getDiagnosticSpelling(diagnostic)));
    if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) error = warnings_.back();
    clang_disposeDiagnostic(diagnostic);
  }
  if (error) {
    // The program prints them in full. It passes only if the error is about a mark, which it does not see.
    compile_to_bitcode(job, source, "");
    job.fail(error->first, error->second);
  }
  gather(clang_getTranslationUnitCursor(unit));
  if (may_have_pragmas()) pragmas_ = pragmas_of(job, source);
}

void Syntax::gather(CXCursor scope) {
  for (const CXCursor child : children_of(scope)) {
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(child)) != 0) continue;
    const bool is_scope = child.kind == CXCursor_Namespace || child.kind == CXCursor_LinkageSpec;
    is_scope ? gather(child) : declarations_.push_back(child);
  }
}

bool Syntax::may_have_pragmas() const {
  std::vector<CXFile> files;
  const auto add = [](CXFile file, CXSourceLocation*, unsigned, CXClientData list) {
    static_cast<std::vector<CXFile>*>(list)->push_back(file);
  };
  clang_getInclusions(unit_.get(), add, &files);
  for (CXFile file : files) {
    size_t size = 0;
    const char* characters = clang_getFileContents(unit_.get(), file, &size);
    const std::string_view text(characters, size);
    if (text.find("loopbound") != text.npos || text.find("hls_top") != text.npos) return true;
  }
  return false;
}

std::vector<Position> Syntax::unknown_attributes(std::string_view name) const {
  std::vector<Position> positions;
  for (const auto& [position, text] : warnings_) {
    if (text.starts_with(fmt::format("unknown attribute '{}'", name))) positions.push_back(position);
  }
  return positions;
}

}  // namespace lutra::compiler
