#include "compiler/source/entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

namespace lutra::compiler {
namespace {

std::string qualified_name(CXCursor declaration) {
  std::string name = spelling_of(declaration);
  for (CXCursor scope = clang_getCursorSemanticParent(declaration); clang_isDeclaration(scope.kind) != 0;
       scope = clang_getCursorSemanticParent(scope)) {
    if (scope.kind == CXCursor_LinkageSpec || clang_Cursor_isAnonymous(scope) != 0) continue;
    name.insert(0, spelling_of(scope) + "::");
  }
  return name;
}

bool is_same_path(const std::string& first, const std::string& second) {
  return std::filesystem::path(first).lexically_normal() == std::filesystem::path(second).lexically_normal();
}

/// The names of the functions that are declared next after each of `marks`, or around it.
std::set<std::string> functions_at(const Job& job, const Syntax& syntax, const std::vector<Position>& marks) {
  std::set<std::string> names;
  for (const Position& mark : marks) {
    const auto is_past = [&](const Position& place) {
      return is_same_path(place.file, mark.file) &&
             std::pair(place.line, place.column) > std::pair(mark.line, mark.column);
    };
    const auto found = std::ranges::find_if(syntax.declarations(), [&](CXCursor declaration) {
      const bool is_function = declaration.kind == CXCursor_FunctionDecl ||
                               declaration.kind == CXCursor_CXXMethod ||
                               declaration.kind == CXCursor_FunctionTemplate;
      const bool is_class = declaration.kind == CXCursor_ClassDecl || declaration.kind == CXCursor_StructDecl;
      return is_past(end_of(declaration)) &&
             (is_function || (is_class && !is_past(position_of(declaration))));
    });
    if (found == syntax.declarations().end()) continue;
    if (found->kind == CXCursor_FunctionDecl) {
      names.insert(qualified_name(*found));
    } else if (job.entry.empty()) {
      job.fail(mark, "a method or a template cannot be the entry; mark a plain function that calls it");
    }
  }
  return names;
}

std::vector<Definition> definitions_in(const Job& job, std::span<const Syntax> sources) {
  std::vector<Definition> definitions;
  for (size_t k = 0; k < sources.size(); ++k) {
    std::vector<Position> tops;
    for (const Pragma& pragma : sources[k].pragmas()) {
      if (pragma.text.starts_with("hls_top")) tops.push_back(pragma.position);
    }
    const auto for_google = functions_at(job, sources[k], tops);
    const auto for_parasol = functions_at(job, sources[k], sources[k].unknown_attributes("fhe_program"));
    for (const CXCursor cursor : sources[k].declarations()) {
      if (cursor.kind != CXCursor_FunctionDecl || clang_isCursorDefinition(cursor) == 0) continue;
      const std::string name = qualified_name(cursor);
      // An inline function of a header comes once with each file.
      const auto is_same = [&](const Definition& other) {
        return other.source != k && other.name == name &&
               position_of(other.cursor).line == position_of(cursor).line &&
               is_same_path(position_of(other.cursor).file, position_of(cursor).file);
      };
      if (k > 0 && std::ranges::any_of(definitions, is_same)) continue;
      const bool is_marked =
          mark_of(cursor, "entry") || for_google.contains(name) || for_parasol.contains(name);
      definitions.push_back({name, cursor, k, is_marked, for_parasol.contains(name)});
    }
  }
  return definitions;
}

/// The functions that something other than themselves mentions.
std::set<std::string> mentioned_functions(std::span<const Syntax> sources) {
  std::set<std::string> names;
  for (const Syntax& syntax : sources) {
    for (const CXCursor declaration : syntax.declarations()) {
      const std::string own = qualified_name(declaration);
      const auto note = [&](CXCursor function) {
        if (function.kind != CXCursor_FunctionDecl) return;
        if (std::string name = qualified_name(function); name != own) names.insert(std::move(name));
      };
      visit_descendants(declaration, [&](CXCursor cursor) {
        if (cursor.kind == CXCursor_DeclRefExpr) note(clang_getCursorReferenced(cursor));
        for (unsigned k = 0; k < clang_getNumOverloadedDecls(cursor); ++k)
          note(clang_getOverloadedDecl(cursor, k));
      });
    }
  }
  return names;
}

std::string names_of(const std::vector<Definition>& definitions) {
  constexpr size_t kMostNames = 20;
  std::string list;
  for (size_t k = 0; k < std::min(definitions.size(), kMostNames); ++k) {
    list += (k > 0 ? ", " : "") + definitions[k].name;
  }
  return definitions.size() > kMostNames ? list + " and others" : list;
}

/// Keeps those that pass, if any does, and says whether.
template <class Test>
bool prefer(std::vector<Definition>& candidates, Test passes) {
  if (std::ranges::none_of(candidates, passes)) return false;
  std::erase_if(candidates, std::not_fn(passes));
  return true;
}

}  // namespace

Definition find_entry(const Job& job, std::span<const Syntax> sources) {
  std::vector<Definition> candidates = definitions_in(job, sources);
  if (candidates.empty()) job.fail("there is no function to run");
  if (!job.entry.empty()) {
    if (!prefer(candidates, [&](const Definition& f) { return f.name == job.entry; }) &&
        !prefer(candidates, [&](const Definition& f) { return f.name.ends_with("::" + job.entry); })) {
      job.fail(fmt::format("--entry {}: no function of that name is defined; there are {}", job.entry,
                           names_of(candidates)));
    }
    prefer(candidates, [](const Definition& f) { return f.is_marked; });
    if (candidates.size() > 1) {
      job.fail(position_of(candidates[1].cursor),
               fmt::format("several functions are named {}; mark one with LUTRA_ENTRY", job.entry));
    }
  } else if (!prefer(candidates, [](const Definition& f) { return f.is_marked; }) &&
             !prefer(candidates, [](const Definition& f) { return f.name == "main"; })) {
    const std::set<std::string> mentioned = mentioned_functions(sources);
    prefer(candidates,
           [](const Definition& f) { return clang_getCursorLinkage(f.cursor) == CXLinkage_External; });
    prefer(candidates, [&](const Definition& f) { return !mentioned.contains(f.name); });
    prefer(candidates, [](const Definition& f) { return clang_Cursor_isFunctionInlined(f.cursor) == 0; });
  }
  if (candidates.size() > 1) {
    job.fail(fmt::format("any of {} could be the entry; choose one with --entry NAME", names_of(candidates)));
  }
  return candidates[0];
}

}  // namespace lutra::compiler
