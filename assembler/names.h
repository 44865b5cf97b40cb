#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assembler/lexer.h"
#include "isa/object.h"

namespace lutra::assembler {

/// The register spelled `r0` to `r31` or `w0` to `w31`, in either letter case.
std::optional<isa::Operand> register_spelled(std::string_view name);

/// What a name stands for.
struct Entry {
  /// A name is `Broken` when its definition failed; its uses then fail without another message.
  enum class Kind : uint8_t { Label, Variable, Function, Constant, Alias, Register, Broken };
  Kind kind = Kind::Broken;
  uint32_t index = 0;  ///< The instruction, variable, function or `.reg`.
  Number value;        ///< A constant's.
  uint32_t from = 0;   ///< The first instruction after the definition.
  Place place;
  std::vector<std::pair<uint32_t, isa::Operand>> registers;  ///< What it names, from each instruction on.
};

/// The program's one name space, and its local labels.
class Names {
 public:
  /// The instruction that definitions come before, and that look-ups are made for.
  void set_position(uint32_t instruction) { position_ = instruction; }

  /// Defines `name` as what `parse` returns. The name is not in scope while `parse` runs.
  void define(const Lexer& lexer, std::string_view name, const std::function<Entry()>& parse) {
    define(lexer, name, name, parse);
  }
  /// For a name that is not one stretch of the text, as `orders.price` in `orders[8].price`.
  void define(const Lexer& lexer, std::string_view written, std::string_view name,
              const std::function<Entry()>& parse);
  /// Makes a name `Broken`, if it is free.
  void give_up_on(const Lexer& lexer, std::string_view name);
  void define_alias(const Lexer& lexer, std::string_view name, isa::Operand target);
  void define_label(const Lexer& lexer, std::string_view name);
  /// Macros have names of their own, which only `is_defined` looks at.
  void note_macro(std::string_view name) { macros_.emplace(name, position_); }

  /// Whether the name or macro exists so far.
  bool is_defined(std::string_view name) const;
  /// Whether a label stands before the next instruction.
  bool is_at_label() const { return last_label_ == position_; }
  const Entry* find(std::string_view name) const;
  /// Throws if the name is unknown, or is a constant or an alias that is defined later.
  const Entry& look_up(const Lexer& lexer, std::string_view name) const;
  const Entry& look_up(const Lexer& lexer, std::string_view name, Entry::Kind kind) const;
  /// Throws: `name` is not what was `expected`.
  [[noreturn]] void reject(const Lexer& lexer, std::string_view name, std::string_view expected) const;
  void add_candidates(Suggestion& suggestion) const;

  /// The register or alias that the lexer is at, if it is at one.
  std::optional<isa::Operand> register_at(const Lexer& lexer) const;
  /// Takes a label, or a reference such as `1f`, and gives its instruction.
  uint32_t take_label(Lexer& lexer) const;

  std::vector<isa::Symbol> symbols() const;

 private:
  void require_free(const Lexer& lexer, std::string_view written, std::string_view name) const;

  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, uint32_t, std::less<>> macros_;  ///< To the first instruction after each.
  std::array<std::vector<uint32_t>, 10> local_labels_;
  std::vector<isa::Symbol> labels_;
  std::vector<isa::Symbol> aliases_;
  uint32_t position_ = 0;
  uint32_t last_label_ = 0;  ///< Control also arrives at the first instruction.
};

/// The part of a directive that waits until every name is known.
struct Deferred {
  Statement statement;
  uint32_t offset = 0;    ///< Where the lexer starts.
  uint32_t position = 0;  ///< The next instruction.
  std::function<void(Lexer&)> finish;
};

/// What has been assembled so far.
struct Assembly {
  isa::Object object;
  Names names;
  uint64_t operations = 0;  ///< Spent on expressions.
  std::vector<Deferred> deferred;
  std::set<uint32_t> unfinished;  ///< Variables whose values are deferred.
  /// If set, it may take any operand of an expression before the parser does. The debugger's reads the
  /// machine.
  std::function<std::optional<Number>(Lexer&)> take_operand;

  void defer(const Lexer& lexer, std::function<void(Lexer&)> finish) {
    deferred.push_back({lexer.statement(), static_cast<uint32_t>(lexer.offset()),
                        static_cast<uint32_t>(object.code.size()), std::move(finish)});
  }
};

}  // namespace lutra::assembler
