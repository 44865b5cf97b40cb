#include "assembler/debug_directives.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "assembler/expression.h"
#include "assembler/notation.h"
#include "assembler/operands.h"
#include "isa/address.h"

namespace lutra::assembler {
namespace {

bool accept_word(Lexer& lexer, std::string_view word) {
  if (!lexer.at(Token::Kind::Name) || lower_case(lexer.peek().text) != word) return false;
  lexer.take();
  return true;
}

std::string take_next_string(Lexer& lexer) {
  lexer.expect(",");
  return lexer.take_string();
}

}  // namespace

void DebugDirectives::take_own_number(Lexer& lexer, size_t expected) {
  const std::string_view first = lexer.peek().text;
  if (take_integer(lexer, assembly_) == expected) return;
  lexer.fail(lexer.since(first), fmt::format("these are numbered in order, and the next is {}", expected));
}

uint32_t DebugDirectives::take_reference(Lexer& lexer, std::string_view what, size_t count) {
  const std::string_view first = lexer.peek().text;
  const Integer number = take_integer(lexer, assembly_);
  if (number < 0 || number >= count)
    lexer.fail(lexer.since(first), fmt::format("there is no {} {} so far", what, number));
  return static_cast<uint32_t>(number);
}

uint32_t DebugDirectives::take_next(Lexer& lexer, std::string_view what, uint32_t highest) {
  lexer.expect(",");
  return take_count(lexer, assembly_, what, highest);
}

void DebugDirectives::file(Lexer& lexer) {
  if (files_.empty() && !assembly_.object.code.empty())
    lexer.fail(lexer.peek().text, "the first .file must come before any instruction");
  take_own_number(lexer, files_.size());
  isa::SourceFile& file = files_.emplace_back();
  file.name = take_next_string(lexer);
  while (lexer.accept(",")) file.text += lexer.take_string();
}

void DebugDirectives::location(Lexer& lexer) {
  isa::Location location{take_reference(lexer, ".file", files_.size())};
  location.line = take_next(lexer, "a line", isa::kMaxSourceBytes);
  if (location.line == 0) lexer.fail(lexer.text(), "lines are counted from 1");
  if (lexer.at(",")) location.column = take_next(lexer, "a column");
  if (location.file == 0) location.main_line = location.line;
  if (lexer.at(",")) location.main_line = take_next(lexer, "a line", isa::kMaxSourceBytes);
  location_ = location;
  scope_.reset();
  if (lexer.accept(",")) scope_ = take_reference(lexer, ".debug scope", debug_.scopes.size());
}

void DebugDirectives::debug(Lexer& lexer) {
  if (!first_debug_) first_debug_ = lexer.place_of(lexer.peek().text);
  if (accept_word(lexer, "type")) return type(lexer);
  if (accept_word(lexer, "scope")) return scope(lexer);
  if (accept_word(lexer, "variable")) return variable(lexer);
  if (accept_word(lexer, "value")) return binding(lexer, isa::DebugBinding::Kind::Value);
  if (accept_word(lexer, "address")) return binding(lexer, isa::DebugBinding::Kind::Address);
  lexer.fail_expecting("type, scope, variable, value or address");
}

void DebugDirectives::type(Lexer& lexer) {
  take_own_number(lexer, debug_.types.size());
  isa::DebugType& type = debug_.types.emplace_back();
  type.name = take_next_string(lexer);
  lexer.expect(",");
  if (accept_word(lexer, "pointer")) {
    auto& pointer = type.shape.emplace<isa::DebugType::Pointer>();
    if (lexer.at(",")) pointer.target = take_next(lexer, "a type");
  } else if (accept_word(lexer, "array")) {
    type.shape = isa::DebugType::Array{take_next(lexer, "a type"), take_next(lexer, "a length")};
  } else if (accept_word(lexer, "struct")) {
    type.shape = take_structure(lexer);
  } else {
    const Type scalar = lexer.take_type();
    type.shape = isa::DebugType::Scalar{scalar, take_label_list(lexer, assembly_, scalar)};
  }
}

isa::DebugType::Structure DebugDirectives::take_structure(Lexer& lexer) {
  isa::DebugType::Structure structure{take_next(lexer, "a size")};
  while (lexer.at(",")) {
    structure.members.push_back({take_next_string(lexer), take_next(lexer, "a type"),
                                 take_next(lexer, "an offset"), take_next(lexer, "a width", 64)});
  }
  return structure;
}

void DebugDirectives::scope(Lexer& lexer) {
  const size_t earlier = debug_.scopes.size();
  take_own_number(lexer, earlier);
  isa::DebugScope& scope = debug_.scopes.emplace_back();
  scope.function = take_next_string(lexer);
  if (lexer.accept(",")) scope.parent = take_reference(lexer, ".debug scope", earlier);
  if (!lexer.accept(",")) return;
  scope.call_file = take_reference(lexer, ".file", files_.size());
  scope.call_line = take_next(lexer, "a line");
}

void DebugDirectives::variable(Lexer& lexer) {
  take_own_number(lexer, debug_.variables.size());
  isa::DebugVariable& variable = debug_.variables.emplace_back();
  variable.name = take_next_string(lexer);
  variable.type = take_next(lexer, "a type");
  if (lexer.accept(",")) variable.scope = take_reference(lexer, ".debug scope", debug_.scopes.size());
}

void DebugDirectives::binding(Lexer& lexer, isa::DebugBinding::Kind kind) {
  const size_t index = debug_.bindings.size();
  debug_.bindings.push_back({.variable = take_reference(lexer, ".debug variable", debug_.variables.size()),
                             .position = static_cast<uint32_t>(assembly_.object.code.size()),
                             .on_arrival = assembly_.names.is_at_label()});
  if (kind == isa::DebugBinding::Kind::Value && lexer.at(Token::Kind::End)) return;
  lexer.expect(",");
  debug_.bindings.back().kind = kind;
  assembly_.defer(lexer, [this, index](Lexer& again) { take_bound_operand(again, debug_.bindings[index]); });
  while (!lexer.at(Token::Kind::End)) lexer.take();
}

void DebugDirectives::take_bound_operand(Lexer& lexer, isa::DebugBinding& binding) {
  const std::string_view first = lexer.peek().text;
  if (assembly_.names.register_at(lexer)) {
    binding.operand = take_register(lexer, assembly_.names);
  } else {
    binding.operand = {isa::Operand::Kind::Constant, 64,
                       static_cast<uint64_t>(take_integer(lexer, assembly_))};
  }
  if (binding.kind == isa::DebugBinding::Kind::Address) {
    if (binding.operand.width != isa::kAddressWidth) lexer.fail(first, "an address has 64 bits");
  } else if (lexer.at(",")) {
    binding.bit_offset = take_next(lexer, "an offset");
    binding.bits = take_next(lexer, "a width", 64);
  }
  lexer.expect_end();
}

isa::Location DebugDirectives::place_instruction(const isa::Location& own) {
  debug_.scope_at.push_back(scope_);
  return files_.empty() ? own : location_;
}

void DebugDirectives::finish() {
  if (!files_.empty()) assembly_.object.files = std::move(files_);
  if (!first_debug_) return;
  if (const char* fault = isa::fault_in(debug_, assembly_.object)) throw SourceError(*first_debug_, fault);
  assembly_.object.debug = std::make_shared<const isa::DebugInfo>(std::move(debug_));
}

}  // namespace lutra::assembler
