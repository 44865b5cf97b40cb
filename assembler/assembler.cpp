#include "assembler/assembler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "assembler/debug_directives.h"
#include "assembler/declarations.h"
#include "assembler/expander.h"
#include "assembler/expression.h"
#include "assembler/notation.h"
#include "assembler/operands.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::assembler {
namespace {

/// Two passes. The first expands the source, carries out directives and sets instructions aside; the
/// second reads their operands, when every label, variable and function is known.
class Assembler {
 public:
  explicit Assembler(const Options& options) : options_(options), sources_(options.include_folders) {}

  isa::Object run(std::string_view text, std::string_view name) {
    for (const std::string& define : options_.defines) diagnostics_.attempt(0, [&] { add_override(define); });
    diagnostics_.attempt(0, [&] { expander_.start(sources_.add_main(name, text)); });
    first_pass();
    second_pass();
    // These would mislead after another error, which may have hidden the `.equ` or the branch.
    if (diagnostics_.empty()) check_overrides_and_bounds();
    assembly_.object.files = sources_.files();
    if (diagnostics_.empty()) diagnostics_.attempt(0, [&] { debug_.finish(); });
    if (!diagnostics_.empty()) throw ProgramError(diagnostics_.report(options_.colour));
    drop_unused_functions();
    assembly_.object.symbols = assembly_.names.symbols();
    return std::move(assembly_.object);
  }

 private:
  struct Override {
    const Line* line;
    bool is_used = false;
  };
  struct Pending {
    Statement statement;
    uint32_t offset;  ///< Of the mnemonic.
  };
  struct Bound {
    size_t instruction;
    uint32_t count;
    Place place;
  };
  using Directive = std::pair<std::string_view, void (*)(Assembler&, Lexer&)>;

  template <isa::Storage storage>
  static void declare(Assembler& self, Lexer& lexer) {
    self.declarations_.variables(lexer, storage);
  }

  static std::span<const Directive> directives() {
    static constexpr auto kDirectives = std::to_array<Directive>({
        {".input", declare<isa::Storage::Input>},
        {".public", declare<isa::Storage::Public>},
        {".output", declare<isa::Storage::Output>},
        {".state", declare<isa::Storage::State>},
        {".var", declare<isa::Storage::Var>},
        {".const", declare<isa::Storage::Const>},
        {".inout", declare<isa::Storage::InOut>},
        {".reg", [](Assembler& self, Lexer& lexer) { self.declarations_.registers(lexer); }},
        {".scale", [](Assembler& self, Lexer& lexer) { take_scale(lexer, self.assembly_); }},
        {".clamp", [](Assembler& self, Lexer& lexer) { take_clamp(lexer, self.assembly_); }},
        {".labels", [](Assembler& self, Lexer& lexer) { take_labels(lexer, self.assembly_); }},
        {".headings", [](Assembler& self, Lexer& lexer) { take_headings(lexer, self.assembly_); }},
        {".func", [](Assembler& self, Lexer& lexer) { self.declarations_.function(lexer); }},
        {".include", [](Assembler& self, Lexer& lexer) { self.expander_.include(lexer); }},
        {".once", [](Assembler& self, Lexer&) { self.expander_.once(); }},
        {".equ", [](Assembler& self, Lexer& lexer) { self.equate(lexer); }},
        {".alias", [](Assembler& self, Lexer& lexer) { self.alias(lexer); }},
        {".bound", [](Assembler& self, Lexer& lexer) { self.bound(lexer); }},
        {".default_bound", [](Assembler& self, Lexer& lexer) { self.default_bound(lexer); }},
        {".backend", [](Assembler& self, Lexer& lexer) { self.backend(lexer); }},
        {".assert", [](Assembler& self, Lexer& lexer) { self.assertion(lexer); }},
        {".file", [](Assembler& self, Lexer& lexer) { self.debug_.file(lexer); }},
        {".loc", [](Assembler& self, Lexer& lexer) { self.debug_.location(lexer); }},
        {".debug", [](Assembler& self, Lexer& lexer) { self.debug_.debug(lexer); }},
    });
    return kDirectives;
  }

  std::vector<isa::Instruction>& code() { return assembly_.object.code; }

  void add_override(const std::string& define) {
    Source& source = command_line_.emplace_back(Source{"<command line>"});
    scan(source, define, nullptr);
    if (source.lines.size() != 1) throw SourceError({&source}, "-D takes NAME=VALUE");
    Lexer lexer({source.lines.data()});
    const std::string_view name = lexer.expect_name("NAME=VALUE after -D");
    if (!lexer.at("=")) lexer.fail_expecting("NAME=VALUE after -D");
    overrides_.insert_or_assign(std::string(name), Override{source.lines.data()});
  }

  void first_pass() {
    while (!diagnostics_.should_stop()) {
      const std::optional<Statement> next = expander_.next();
      if (!next) return;
      assembly_.names.set_position(code().size());
      diagnostics_.attempt(2 * code().size(), [&] { statement(*next); });
    }
  }

  void second_pass() {
    for (const Deferred& rest : assembly_.deferred) {
      if (diagnostics_.should_stop()) return;
      assembly_.names.set_position(rest.position);
      diagnostics_.attempt(2 * size_t{rest.position}, [&] {
        Lexer lexer(rest.statement, rest.offset);
        rest.finish(lexer);
      });
    }
    for (uint32_t position = 0; position < pending_.size() && !diagnostics_.should_stop(); ++position) {
      assembly_.names.set_position(position);
      diagnostics_.attempt(2 * position + 1, [&] {
        Lexer lexer(pending_[position].statement, pending_[position].offset);
        take_instruction(lexer, assembly_, code()[position]);
      });
    }
  }

  void statement(Statement current) {
    Lexer lexer(current);
    expander_.charge(lexer);
    if (current.line->block != Block::None) return expander_.block(lexer);
    while ((lexer.at(Token::Kind::Name) || lexer.at(Token::Kind::Number)) && lexer.following() == ':') {
      assembly_.names.define_label(lexer, lexer.take());
      lexer.take();
    }
    if (lexer.at(Token::Kind::End)) return;
    if (lexer.at(Token::Kind::Directive)) return directive(lexer);
    if (!lexer.at(Token::Kind::Name)) lexer.fail_expecting("a label, an instruction or a directive");
    if (!expander_.call_macro(lexer)) set_aside(lexer, current);
  }

  void directive(Lexer& lexer) {
    const std::string_view spelling = lexer.take();
    const std::string name = lower_case(spelling);
    for (const auto& [known, carry_out] : directives()) {
      if (known != name) continue;
      carry_out(*this, lexer);
      return lexer.expect_end();
    }
    if (block_of(name) != Block::None) lexer.fail(spelling, name + " cannot come from a macro's argument");
    Suggestion suggestion(name);
    for (const Directive& known : directives()) suggestion.consider(known.first);
    for (const std::string_view known : kBlockNames) suggestion.consider(known);
    lexer.fail(spelling, fmt::format("unknown directive {}{}", in_quotes(spelling), suggestion.text()));
  }

  void set_aside(const Lexer& lexer, Statement current) {
    const std::string_view spelling = lexer.peek().text;
    const std::optional<Mnemonic> mnemonic = find_mnemonic(spelling);
    if (!mnemonic) {
      Suggestion suggestion(spelling);
      for (const isa::Definition& row : isa::kInstructions) suggestion.consider(row.mnemonic);
      for (const Directive& known : directives()) suggestion.consider(known.first);
      expander_.add_candidates(suggestion);
      lexer.fail(spelling,
                 fmt::format("unknown instruction or macro {}{}", in_quotes(spelling), suggestion.text()));
    }
    const Line& line = *current.line;
    const uint32_t column = line.column + lexer.place_of(spelling).offset - line.begin;
    code().push_back({.op = mnemonic->op,
                      .backend = backend_,
                      .location = debug_.place_instruction(
                          {line.source->index, line.number, column, main_line_of(current)})});
    pending_.push_back({current, static_cast<uint32_t>(lexer.offset())});
  }

  void equate(Lexer& lexer) {
    const std::string_view name = lexer.expect_name("a constant's name");
    assembly_.names.define(lexer, name, [&] {
      lexer.expect("=");
      const auto found = overrides_.find(name);
      if (found == overrides_.end()) return Entry{Entry::Kind::Constant, 0, take_value(lexer, assembly_)};
      parse_expression(lexer, assembly_);
      found->second.is_used = true;
      Lexer given({found->second.line});
      given.take();
      given.expect("=");
      const Number value = take_value(given, assembly_);
      given.expect_end();
      return Entry{Entry::Kind::Constant, 0, value};
    });
  }

  void alias(Lexer& lexer) {
    const std::string_view name = lexer.expect_name("an alias's name");
    lexer.expect("=");
    assembly_.names.define_alias(lexer, name, take_register(lexer, assembly_.names));
  }

  void bound(Lexer& lexer) {
    const std::string_view written = lexer.rest();
    const uint32_t count = take_count(lexer, assembly_, "a .bound");
    if (!bounds_.empty() && bounds_.back().instruction == code().size()) {
      throw SourceError(lexer.place_of(written), "the next instruction already has a .bound",
                        bounds_.back().place);
    }
    bounds_.push_back({code().size(), count, lexer.place_of(written)});
  }

  void default_bound(Lexer& lexer) {
    if (assembly_.object.default_bound) lexer.fail(lexer.rest(), "the program already has a .default_bound");
    assembly_.object.default_bound = take_count(lexer, assembly_, "a .default_bound");
  }

  void backend(Lexer& lexer) {
    const std::string_view name = trimmed(lexer.rest());  // Not one token: it may hold a hyphen.
    const auto* found = std::find(kBackendNames.begin(), kBackendNames.end(), lower_case(name));
    if (found == kBackendNames.end()) {
      std::string names;
      for (const std::string_view known : kBackendNames)
        names += fmt::format("{}{}", names.empty() ? "" : ", ", known);
      lexer.fail(name, fmt::format("unknown backend {}; they are {}", in_quotes(name), names));
    }
    backend_ = static_cast<Backend>(found - kBackendNames.begin());
    while (!lexer.at(Token::Kind::End)) lexer.take();
  }

  void assertion(Lexer& lexer) {
    const std::string_view first = lexer.peek().text;
    const bool holds = take_value(lexer, assembly_).is_true();
    const std::string_view condition = lexer.since(first);
    const std::string text = lexer.accept(",") ? lexer.take_string() : "";
    if (!holds)
      lexer.fail(condition, "assertion failed: " + (text.empty() ? in_quotes(condition) : printable(text)));
  }

  void check_overrides_and_bounds() {
    for (const auto& entry : overrides_) {
      if (entry.second.is_used) continue;
      diagnostics_.attempt(0, [&] {
        Suggestion suggestion(entry.first);
        if (assembly_.names.find(entry.first) == nullptr) assembly_.names.add_candidates(suggestion);
        const Lexer lexer({entry.second.line});
        lexer.fail(lexer.peek().text,
                   fmt::format("-D {} matches no .equ{}", in_quotes(entry.first), suggestion.text()));
      });
    }
    std::vector<bool> heads = isa::loop_heads(code());
    for (const isa::Instruction& instruction : code()) {
      if (instruction.op == isa::Op::Call && instruction.target < heads.size())
        heads[instruction.target] = true;
    }
    for (const Bound& limit : bounds_) {
      if (diagnostics_.should_stop()) return;
      diagnostics_.attempt(limit.instruction, [&] {
        if (limit.instruction == heads.size() || !heads[limit.instruction]) {
          throw SourceError(limit.place,
                            "a .bound must come before the target of a backward branch or of a call");
        }
        code()[limit.instruction].bound = limit.count;
      });
    }
  }

  /// Those that only expressions call would add up to 128 kB each to the object.
  void drop_unused_functions() {
    std::vector<isa::Function> defined = std::exchange(assembly_.object.functions, {});
    std::vector<std::optional<uint32_t>> kept_at(defined.size());
    for (isa::Instruction& instruction : code()) {
      if (instruction.op != isa::Op::Lut) continue;
      std::optional<uint32_t>& index = kept_at[instruction.target];
      if (!index) {
        index = assembly_.object.functions.size();
        assembly_.object.functions.push_back(std::move(defined[instruction.target]));
      }
      instruction.target = *index;
    }
  }

  const Options& options_;
  SourceSet sources_;
  Assembly assembly_;
  Expander expander_{sources_, assembly_};
  Declarations declarations_{assembly_};
  DebugDirectives debug_{assembly_};
  Diagnostics diagnostics_;
  std::deque<Source> command_line_;
  std::map<std::string, Override, std::less<>> overrides_;
  std::deque<Pending> pending_;
  std::vector<Bound> bounds_;
  Backend backend_ = Backend::Auto;
};

}  // namespace

isa::Object assemble(std::string_view text, std::string_view name, const Options& options) {
  return Assembler(options).run(text, name);
}

isa::Object assemble_file(const std::filesystem::path& path, const Options& options) {
  return assemble(read_source(path), path.string(), options);
}

}  // namespace lutra::assembler
