#include "compiler/source/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/command.h"
#include "compiler/source/clang.h"
#include "compiler/source/entry.h"
#include "compiler/source/members.h"
#include "isa/object.h"

namespace lutra::compiler {
namespace {

using Passing = Parameter::Passing;

bool is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
         type.kind == CXType_VariableArray;
}

bool has_comma_between(const Job& job, const Position& from, const Position& to) {
  const std::string& text = job.text_of(from.file);
  const auto offset_of = [&](const Position& position) {
    size_t start = 0;
    for (uint32_t line = 1; line < position.line; ++line) start = text.find('\n', start) + 1;
    return start + position.column - 1;
  };
  return text.find(',', offset_of(from)) < offset_of(to);
}

/// Which parameters have Parasol's [[clang::encrypted]], in any declaration of the entry.
std::set<int> encrypted_parameters(const Job& job, const Syntax& syntax, CXCursor entry) {
  std::set<int> marked;
  const int count = clang_Cursor_getNumArguments(entry);
  for (const CXCursor declaration : syntax.declarations()) {
    if (clang_equalCursors(clang_getCursorDefinition(declaration), entry) == 0) continue;
    for (const Position& mark : syntax.unknown_attributes("encrypted")) {
      if (mark < position_of(declaration) || mark > end_of(declaration)) continue;
      // It may stand before its parameter or after it, so the commas decide.
      int k = 0;
      while (k + 1 < count && has_comma_between(job, end_of(clang_Cursor_getArgument(declaration, k)), mark))
        ++k;
      marked.insert(k);
    }
  }
  return marked;
}

std::string source_text_of(CXType type) {
  std::string text = text_of(clang_getTypeSpelling(type));
  constexpr std::string_view kNameless = "(anonymous namespace)::";
  for (size_t at = 0; (at = text.find(kNameless)) != std::string::npos;) text.erase(at, kNameless.size());
  return text;
}

/// Source that instantiates the class templates which the entry's parameters only refer to.
std::string instantiations_for(CXCursor entry) {
  std::string text;
  for (int k = 0; k < clang_Cursor_getNumArguments(entry); ++k) {
    const CXCursor parameter = clang_Cursor_getArgument(entry, k);
    const CXType type = clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(parameter)));
    if (clang_Type_getNumTemplateArguments(type) < 0 || clang_Type_getSizeOf(type) >= 0) continue;
    text += fmt::format("\n\n{}static_assert(sizeof({}) > 0);", line_directive(position_of(parameter)),
                        source_text_of(type));
  }
  return text;
}

class ParameterReader {
 public:
  ParameterReader(const Job& job, bool is_cpp) : job_(job), is_cpp_(is_cpp) {}

  Parameter read(CXCursor cursor, int place) const {
    Parameter parameter{.name = spelling_of(cursor), .position = position_of(cursor)};
    if (parameter.name.empty()) parameter.name = fmt::format("argument{}", place + 1);
    parameter.is_public = mark_of(cursor, "public") || job_.public_inputs.contains(parameter.name);
    parameter.is_output = mark_of(cursor, "output").has_value();

    CXType type = clang_getCursorType(cursor);
    const CXType canonical = clang_getCanonicalType(type);
    std::optional<uint64_t> count;
    if (is_array(canonical) || canonical.kind == CXType_Pointer) {
      parameter.passing = Passing::Pointer;
      type = is_array(canonical) ? clang_getArrayElementType(canonical) : clang_getPointeeType(canonical);
      if (canonical.kind == CXType_ConstantArray && clang_getArraySize(canonical) > 0)
        count = clang_getArraySize(canonical);
    } else if (canonical.kind == CXType_LValueReference || canonical.kind == CXType_RValueReference) {
      parameter.passing = Passing::Reference;
      parameter.is_rvalue = canonical.kind == CXType_RValueReference;
      type = clang_getPointeeType(canonical);
    }
    // A canonical array holds the qualifiers of its elements.
    parameter.is_const = clang_isConstQualifiedType(is_array(canonical) ? canonical : type) != 0;

    const auto fail = [&](std::string_view problem) {
      job_.fail(parameter.position, fmt::format("'{}' {}", parameter.name, problem));
    };
    if (const auto size = job_.sizes.find(parameter.name); size != job_.sizes.end()) {
      if (parameter.passing != Passing::Pointer) fail("is not a pointer, so --size does not apply to it");
      count = size->second;
    }
    if (clang_getCanonicalType(type).kind == CXType_VariableArray)
      fail("has rows of a variable length; give them a constant one");
    if (!count && (canonical.kind == CXType_VariableArray || type.kind == CXType_Void)) {
      fail(fmt::format("has no fixed size; give it one with --size {}=N", parameter.name));
    }
    if (parameter.is_output && parameter.passing == Passing::Value)
      fail("is passed by value, so it cannot be an output; pass a pointer");
    if (parameter.is_output && parameter.is_public) fail("cannot be both public and an output");
    shape(parameter, cursor, type, count);
    return parameter;
  }

  Parameter read_result(CXCursor entry, const std::string& name) const {
    Parameter result{
        .name = name, .position = position_of(entry), .passing = Passing::Result, .is_output = true};
    shape(result, entry, clang_getNonReferenceType(clang_getCursorResultType(entry)), std::nullopt);
    return result;
  }

 private:
  void shape(Parameter& parameter, CXCursor cursor, CXType type, std::optional<uint64_t> count) const {
    // C++ needs names with their namespaces; in C, a typedef may be a structure's only name.
    parameter.spelling = source_text_of(is_cpp_ ? clang_getCanonicalType(type) : type);
    const int64_t size = type.kind == CXType_Void ? 1 : clang_Type_getSizeOf(type);
    if (size < 0) {
      job_.fail(parameter.position,
                fmt::format("the type '{}' of '{}' is incomplete", parameter.spelling, parameter.name));
    }
    if (static_cast<uint64_t>(size) > isa::kMaxVariableBytes / count.value_or(1)) {
      job_.fail(parameter.position, fmt::format("'{}' is larger than the limit of {} MiB on all data",
                                                parameter.name, isa::kMaxVariableBytes >> 20));
    }
    parameter.bytes = size * count.value_or(1);
    Member path{.name = parameter.name, .scale = mark_of(cursor, "scale").value_or("")};
    if (count) path.extents.push_back({{static_cast<uint32_t>(*count)}, static_cast<uint64_t>(size)});
    type.kind == CXType_Void ? parameter.members.push_back(path) : add_members(job_, parameter, type, path);
  }

  const Job& job_;
  bool is_cpp_;
};

bool takes_command_line(const Definition& entry) {
  if (entry.name != "main" || clang_Cursor_getNumArguments(entry.cursor) < 2) return false;
  const CXType second =
      clang_getCanonicalType(clang_getCursorType(clang_Cursor_getArgument(entry.cursor, 1)));
  return (is_array(second) ? clang_getArrayElementType(second) : clang_getPointeeType(second)).kind ==
         CXType_Pointer;
}

bool has_parameter(const Interface& interface, const std::string& name) {
  return std::ranges::count(interface.parameters, name, &Parameter::name) > 0;
}

}  // namespace

Interface interface_of(const Job& job, std::span<Syntax> sources) {
  Definition entry = find_entry(job, sources);
  if (const std::string appendix = instantiations_for(entry.cursor); !appendix.empty()) {
    // The old tree must go before its index does.
    Syntax again(job, job.sources[entry.source], appendix);
    std::swap(sources[entry.source], again);
    entry = find_entry(job, sources);
  }
  Interface interface{.entry = entry.name, .position = position_of(entry.cursor), .source = entry.source};
  const ParameterReader reader(job, is_cpp_name(job.sources[entry.source]));
  const int count = clang_Cursor_getNumArguments(entry.cursor);
  if (takes_command_line(entry)) interface.command_line_arguments = count;
  const std::set<int> encrypted = encrypted_parameters(job, sources[entry.source], entry.cursor);
  for (int k = interface.command_line_arguments; k < count; ++k) {
    Parameter parameter = reader.read(clang_Cursor_getArgument(entry.cursor, k), k);
    parameter.is_public |= entry.is_for_parasol && !encrypted.contains(k) && !parameter.is_output;
    interface.parameters.push_back(std::move(parameter));
  }
  const auto require = [&](std::string_view option, const std::string& name) {
    if (has_parameter(interface, name)) return;
    job.fail(interface.position,
             fmt::format("{} {}: {} has no parameter of that name", option, name, entry.name));
  };
  for (const auto& [name, size] : job.sizes) require("--size", name);
  for (const std::string& name : job.public_inputs) require("--public", name);
  if (clang_getCanonicalType(clang_getCursorResultType(entry.cursor)).kind != CXType_Void) {
    interface.parameters.push_back(
        reader.read_result(entry.cursor, has_parameter(interface, "result") ? "return" : "result"));
  }
  return interface;
}

}  // namespace lutra::compiler
