#include "assembler/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace lutra::assembler {
namespace {

std::string_view description_of(Entry::Kind kind) {
  constexpr std::array<std::string_view, 6> kDescriptions = {"a label",    "a variable", "a function",
                                                             "a constant", "a register", "a register"};
  return kDescriptions.at(static_cast<size_t>(kind));
}

/// The number in a name shaped like a register's, in range or not.
std::optional<unsigned> register_number(std::string_view name) {
  if (name.size() < 2 || std::string_view("rRwW").find(name[0]) == name.npos) return std::nullopt;
  unsigned number = 0;
  const auto [stop, error] = std::from_chars(name.data() + 1, name.data() + name.size(), number);
  const bool is_plain = stop == name.data() + name.size() && (name[1] != '0' || name.size() == 2);
  return is_plain && error == std::errc() ? std::optional(number) : std::nullopt;
}

bool is_local_label(std::string_view name) { return name.size() == 1 && name[0] >= '1' && name[0] <= '9'; }

}  // namespace

std::optional<isa::Operand> register_spelled(std::string_view name) {
  const std::optional<unsigned> number = register_number(name);
  if (!number || *number >= isa::kRegisters) return std::nullopt;
  const uint8_t width = name[0] == 'r' || name[0] == 'R' ? 8 : 16;
  return isa::Operand{isa::Operand::Kind::Register, width, static_cast<uint16_t>(*number)};
}

void Names::require_free(const Lexer& lexer, std::string_view written, std::string_view name) const {
  if (register_spelled(name) && !written.starts_with('`'))
    lexer.fail(written, in_quotes(name) + " is a register, and cannot name anything else");
  if (const Entry* first = find(name)) {
    throw SourceError(lexer.place_of(written), in_quotes(name) + " is already defined", first->place);
  }
}

void Names::define(const Lexer& lexer, std::string_view written, std::string_view name,
                   const std::function<Entry()>& parse) {
  require_free(lexer, written, name);
  const auto record = [&](Entry entry) {
    entry.from = position_;
    entry.place = lexer.place_of(written);
    entries_.emplace(name, std::move(entry));
  };
  try {
    record(parse());
  } catch (const SourceError&) {
    record({Entry::Kind::Broken});
    throw;
  }
}

void Names::give_up_on(const Lexer& lexer, std::string_view name) {
  entries_.emplace(name,
                   Entry{.kind = Entry::Kind::Broken, .from = position_, .place = lexer.place_of(name)});
}

void Names::define_alias(const Lexer& lexer, std::string_view name, isa::Operand target) {
  const Entry* earlier = find(name);
  if (earlier == nullptr || earlier->kind != Entry::Kind::Alias) {
    define(lexer, name, [] { return Entry{Entry::Kind::Alias}; });
  }
  entries_.find(name)->second.registers.emplace_back(position_, target);
  auto kind = target.width == 8 ? isa::Symbol::Kind::ByteRegister : isa::Symbol::Kind::WordRegister;
  if (target.value >= isa::kFirstNamedRegister) kind = isa::Symbol::Kind::NamedRegister;
  aliases_.push_back({std::string(name), kind, static_cast<uint32_t>(target.value), position_});
}

void Names::define_label(const Lexer& lexer, std::string_view name) {
  last_label_ = position_;
  if (is_local_label(name)) {
    local_labels_.at(name[0] - '0').push_back(position_);
    return;
  }
  if (!isa::is_variable_name(name)) {
    lexer.fail(name, "a label is a name, or a digit from 1 to 9");
  }
  define(lexer, name, [&] { return Entry{Entry::Kind::Label, position_}; });
  labels_.push_back({std::string(name), isa::Symbol::Kind::Label, position_});
}

bool Names::is_defined(std::string_view name) const {
  const Entry* entry = find(name);
  const auto macro = macros_.find(name);
  return (entry != nullptr && entry->from <= position_) ||
         (macro != macros_.end() && macro->second <= position_);
}

const Entry* Names::find(std::string_view name) const {
  const auto found = entries_.find(unquoted(name));
  return found == entries_.end() ? nullptr : &found->second;
}

const Entry& Names::look_up(const Lexer& lexer, std::string_view name) const {
  const Entry* entry = find(name);
  if (entry == nullptr) {
    if (register_number(name) >= isa::kRegisters) {
      lexer.fail(name,
                 fmt::format("there is no register {}; they are r0 to r31 and w0 to w31", in_quotes(name)));
    }
    Suggestion suggestion(name);
    add_candidates(suggestion);
    lexer.fail(name, fmt::format("{} is not defined{}", in_quotes(name), suggestion.text()));
  }
  if (entry->kind == Entry::Kind::Broken) lexer.fail(name, "");
  if ((entry->kind == Entry::Kind::Constant || entry->kind == Entry::Kind::Alias) &&
      entry->from > position_) {
    throw SourceError(lexer.place_of(name), in_quotes(name) + " is used before its definition", entry->place);
  }
  return *entry;
}

const Entry& Names::look_up(const Lexer& lexer, std::string_view name, Entry::Kind kind) const {
  if (register_spelled(name) || look_up(lexer, name).kind != kind) reject(lexer, name, description_of(kind));
  return *find(name);
}

void Names::reject(const Lexer& lexer, std::string_view name, std::string_view expected) const {
  const auto message = [&](Entry::Kind kind) {
    return fmt::format("expected {}, but {} is {}", expected, in_quotes(name), description_of(kind));
  };
  if (register_spelled(name)) lexer.fail(name, message(Entry::Kind::Alias));
  const Entry& entry = look_up(lexer, name);
  throw SourceError(lexer.place_of(name), message(entry.kind), entry.place);
}

void Names::add_candidates(Suggestion& suggestion) const {
  for (auto entry = entries_.begin(); entry != entries_.end() && !suggestion.has_enough(); ++entry) {
    suggestion.consider(entry->first);
  }
}

std::optional<isa::Operand> Names::register_at(const Lexer& lexer) const {
  if (!lexer.at(Token::Kind::Name) || lexer.following() == '(') return std::nullopt;
  if (const auto spelled = register_spelled(lexer.peek().text)) return spelled;
  const Entry* entry = find(lexer.peek().text);
  if (entry != nullptr && entry->kind == Entry::Kind::Register) return entry->registers.front().second;
  if (entry == nullptr || entry->kind != Entry::Kind::Alias || entry->from > position_) return std::nullopt;
  const auto after = std::partition_point(entry->registers.begin(), entry->registers.end(),
                                          [&](const auto& binding) { return binding.first <= position_; });
  return after[-1].second;
}

uint32_t Names::take_label(Lexer& lexer) const {
  const std::string_view text = lexer.peek().text;
  const std::string direction =
      text.size() == 2 && is_local_label(text.substr(0, 1)) ? lower_case(text.substr(1)) : "";
  if (direction != "f" && direction != "b") {
    return look_up(lexer, lexer.expect_name("a label"), Entry::Kind::Label).index;
  }
  lexer.take();
  const std::vector<uint32_t>& positions = local_labels_.at(text[0] - '0');
  const auto next = std::upper_bound(positions.begin(), positions.end(), position_);
  const bool is_forward = direction == "f";
  if (next == (is_forward ? positions.end() : positions.begin())) {
    lexer.fail(text,
               fmt::format("there is no label '{}:' {} this line", text[0], is_forward ? "after" : "before"));
  }
  return is_forward ? *next : next[-1];
}

std::vector<isa::Symbol> Names::symbols() const {
  std::vector<isa::Symbol> symbols = labels_;
  symbols.insert(symbols.end(), aliases_.begin(), aliases_.end());
  return symbols;
}

}  // namespace lutra::assembler
