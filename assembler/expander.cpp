#include "assembler/expander.h"

#include <fmt/core.h>

#include <algorithm>

#include "assembler/expression.h"
#include "assembler/operands.h"

#include "assembler/fuzzing.h"

namespace lutra::assembler {
namespace {

constexpr int64_t kMaxTurns = 1'000'000;
constexpr unsigned kMaxScopes = 256;  // Bounds the search for a `\name`.

uint32_t index_after(const Line& line) {
  return static_cast<uint32_t>(&line - line.source->lines.data()) + 1;
}

/// Splits at the commas that are outside brackets and quotes.
std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  if (text.empty()) return arguments;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') i = closing_quote(text, i);
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (c == ',' && depth <= 0) {
      arguments.emplace_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  arguments.emplace_back(trimmed(text.substr(start)));
  return arguments;
}

void add_parameter(Lexer& lexer, Macro& macro) {
  const std::string_view name = lexer.expect_name("a parameter's name");
  if (name.find('.') != name.npos) lexer.fail(name, "a parameter's name cannot hold a dot");
  if (!macro.parameters.emplace(name, macro.parameters.size()).second) {
    lexer.fail(name, "two parameters are named " + in_quotes(name));
  }
}

}  // namespace

uint32_t main_line_of(Statement statement) {
  return statement.line->source->index == 0 ? statement.line->number : statement.expansion->main_line;
}

void Expander::start(const Source& main) {
  source_bytes_ = main.text.size() - 1;  // Its last newline may be one that `scan` added.
  frames_.push_back({&main, 0, static_cast<uint32_t>(main.lines.size()), nullptr});
}

std::optional<Statement> Expander::next() {
  while (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (frame.next < frame.end) {
      const Line& line = frame.source->lines[frame.next++];
      // A block is passed over unless its directive succeeds and enters it; `.else` is reached only
      // from the arm before it.
      if (line.block != Block::None && line.partner != 0) frame.next = line.partner + 1;
      if (line.block == Block::If && frame.source->lines[line.partner].block == Block::Else) {
        frame.next = frame.source->lines[line.partner].partner + 1;
      }
      return current_ = {&line, frame.expansion};
    }
    if (frame.turns == 0 || frame.expansion->turn + 1 == frame.turns) {
      frames_.pop_back();
      continue;
    }
    Expansion& turn = expansions_.emplace_back(*frame.expansion);
    ++turn.turn;
    turn.number = expansions_.size();
    frame.expansion = &turn;
    frame.next = index_after(*turn.macro->head);
  }
  return std::nullopt;
}

void Expander::spend(size_t bytes, const Place& place) {
  source_bytes_ += bytes;
  if (source_bytes_ > isa::kMaxSourceBytes / kFuzzingDivisor) throw too_much_source(place);
}

void Expander::charge(const Lexer& lexer) {
  // A file's own lines were counted when it was entered.
  if (current_.expansion == nullptr || current_.expansion->macro == nullptr) return;
  const std::string_view written = current_.line->text();
  // A `\name` is sought through every scope, so under very many of them it counts as longer than it is.
  const size_t searching = std::ranges::count(written, '\\') * (current_.expansion->macro->depth / 16);
  spend(std::max(lexer.text().size(), written.size()) + 1 + searching, lexer.place_of(lexer.peek().text));
}

Expansion& Expander::add_expansion(Expansion::Kind kind, Place origin, const Macro* macro) {
  const auto number = static_cast<uint32_t>(expansions_.size() + 1);
  return expansions_.emplace_back(Expansion{kind, main_line_of(current_), origin, macro, number});
}

Expander::Frame& Expander::enter(const Source& source, uint32_t begin, uint32_t end,
                                 const Expansion& expansion) {
  Frame frame{&source, begin, end, &expansion, 0, frames_.back().includes, frames_.back().macros};
  const bool is_include = expansion.kind == Expansion::Kind::Include;
  if (expansion.kind != Expansion::Kind::Turn &&
      ++(is_include ? frame.includes : frame.macros) > kMaxNesting) {
    throw fatal_error(expansion.origin, fmt::format("{} are nested past the limit of {} deep",
                                                    is_include ? "includes" : "macros", kMaxNesting));
  }
  return frames_.emplace_back(frame);
}

Expander::Frame& Expander::enter_body(const Expansion& expansion) {
  const Line& head = *expansion.macro->head;
  return enter(*head.source, index_after(head), head.partner, expansion);
}

void Expander::block(Lexer& lexer) {
  const std::string_view directive = lexer.take();
  if (current_.line->block == Block::If) conditional(lexer);
  if (current_.line->block == Block::Rept) repeat(lexer, directive);
  if (current_.line->block == Block::Macro) define_macro(lexer);
}

void Expander::conditional(Lexer& lexer) {
  const bool holds = take_value(lexer, assembly_).is_true();
  lexer.expect_end();
  frames_.back().next = holds ? index_after(*current_.line) : current_.line->partner + 1;
}

Macro Expander::body_here(const Lexer& lexer, std::string_view name) const {
  const Expansion* scope = current_.expansion;
  if (scope != nullptr && scope->macro == nullptr) scope = nullptr;  // A file sees no outer parameters.
  if (scope != nullptr && scope->macro->parameters.empty()) scope = scope->macro->scope;
  const unsigned depth = scope == nullptr ? 1 : scope->macro->depth + 1;
  if (depth > kMaxScopes) {
    throw fatal_error(lexer.place_of(name),
                      fmt::format("blocks with parameters are nested past the limit of {} deep", kMaxScopes));
  }
  return {std::string(name), lexer.place_of(name), current_.line, {}, scope, depth};
}

void Expander::repeat(Lexer& lexer, std::string_view directive) {
  const std::string_view first = lexer.peek().text;
  const Integer turns = take_integer(lexer, assembly_);
  if (turns < 0) lexer.fail(lexer.since(first), fmt::format("a .rept cannot have {} turns", turns));
  if (turns > kMaxTurns) {
    throw fatal_error(lexer.place_of(lexer.since(first)),
                      fmt::format("a .rept of {} turns is over the limit of a million turns", turns));
  }
  Macro body = body_here(lexer, directive);
  if (lexer.accept(",")) add_parameter(lexer, body);
  lexer.expect_end();
  if (turns == 0 || index_after(*current_.line) == current_.line->partner) {
    spend(static_cast<size_t>(turns), body.place);  // An empty turn counts as an empty line.
    return;
  }
  const Macro& kept = repeated_bodies_.emplace_back(std::move(body));
  enter_body(add_expansion(Expansion::Kind::Turn, kept.place, &kept)).turns = static_cast<uint32_t>(turns);
}

void Expander::define_macro(Lexer& lexer) {
  const std::string_view name = lexer.expect_name("a macro's name");
  if (const auto first = macros_.find(name); first != macros_.end()) {
    throw SourceError(lexer.place_of(name), fmt::format("macro {} is already defined", in_quotes(name)),
                      first->second.place);
  }
  Macro macro = body_here(lexer, name);
  if (lexer.accept(",") || !lexer.at(Token::Kind::End)) {
    do {
      add_parameter(lexer, macro);
    } while (lexer.accept(","));
  }
  lexer.expect_end();
  macros_.emplace(name, std::move(macro));
  assembly_.names.note_macro(name);
}

bool Expander::call_macro(Lexer& lexer) {
  const auto found = macros_.find(lexer.peek().text);
  if (found == macros_.end()) return false;
  const Macro& macro = found->second;
  // A macro may wrap the instruction that it is named after.
  const Line* line = current_.line;
  const bool is_in_own_body =
      line->source == macro.head->source && line > macro.head && index_after(*line) <= macro.head->partner;
  const std::optional<Mnemonic> wrapped = is_in_own_body ? find_mnemonic(macro.name) : std::nullopt;
  // Programs older than an instruction may have a macro of its name that calls itself.
  if (wrapped && wrapped->op <= isa::Op::Assert) return false;

  const std::string_view name = lexer.take();
  std::vector<std::string> arguments = split_arguments(lexer.rest());
  if (const size_t count = macro.parameters.size(); arguments.size() != count) {
    throw SourceError(lexer.place_of(name),
                      fmt::format("macro {} takes {} argument{}, not {}", in_quotes(name), count,
                                  count == 1 ? "" : "s", arguments.size()),
                      macro.place);
  }
  Expansion& call = add_expansion(Expansion::Kind::Macro, lexer.place_of(name), &macro);
  call.arguments = std::move(arguments);
  enter_body(call);
  return true;
}

void Expander::include(Lexer& lexer) {
  const Place origin = lexer.place_of(lexer.peek().text);
  const std::string name = lexer.take_string();
  lexer.expect_end();
  const Expansion& inclusion = add_expansion(Expansion::Kind::Include, origin, nullptr);
  const Source& source = sources_.include(name, inclusion);
  if (sources_.is_read_once(source)) return;
  spend(source.text.size(), origin);
  enter(source, 0, source.lines.size(), inclusion);
}

void Expander::add_candidates(Suggestion& suggestion) const {
  for (auto macro = macros_.begin(); macro != macros_.end() && !suggestion.has_enough(); ++macro) {
    suggestion.consider(macro->first);
  }
}

}  // namespace lutra::assembler
