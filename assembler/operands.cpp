#include "assembler/operands.h"

#include <fmt/core.h>

#include <algorithm>

#include "assembler/expression.h"
#include "isa/address.h"
#include "isa/instructions.h"
#include "isa/libm.h"

namespace lutra::assembler {
namespace {

using Role = isa::Slot::Role;
using Width = isa::Slot::Width;

/// An operand before its width is settled.
struct Written {
  std::string_view text;
  std::optional<isa::Operand> as_register;
  Integer constant = 0;
};

/// The narrowest width from 16 up that holds a constant, signed or unsigned.
unsigned width_needed(Integer constant) {
  unsigned width = 16;
  while (constant > isa::all_ones(width) || constant < -(Integer{1} << (width - 1))) width *= 2;
  return width;
}

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Assembly& assembly, isa::Instruction& instruction)
      : lexer_(lexer), assembly_(assembly), instruction_(instruction), form_(isa::form_of(instruction.op)) {}

  void run() {
    mnemonic_ = lexer_.take();
    size_t count = 0;
    for (; has_slot(count); ++count) {
      if (lexer_.at(Token::Kind::End)) miscounted("too few", count);
      if (count > 0) lexer_.expect(",");
      const std::string_view first = lexer_.peek().text;
      take_operand(form_.slots[count].role, written_[count]);
      written_[count].text = lexer_.since(first);
    }
    if (lexer_.at(",") || (count == 0 && !lexer_.at(Token::Kind::End))) miscounted("too many", count);
    lexer_.expect_end();
    if (find_mnemonic(mnemonic_)->is_immediate) require_last_constant(count);
    settle(count);
    if (instruction_.op == isa::Op::Save) check_span();
    if (instruction_.op == isa::Op::Libm) check_host_call(count - 2);
  }

 private:
  bool has_slot(size_t slot) const {
    if (slot == form_.slots.size() || form_.slots[slot].role == Role::None) return false;
    if (form_.slots[slot].is_optional) return !lexer_.at(Token::Kind::End);
    const bool is_argument = form_.has(Role::Function) && form_.slots[slot].role == Role::Value;
    return !is_argument || isa::fixed_width(assembly_.object, instruction_, slot) != 0;
  }

  [[noreturn]] void miscounted(std::string_view problem, size_t taken) const {
    std::string usage = fmt::format("write {} {}", mnemonic_, form_.syntax);
    if (form_.has(Role::Function) && taken >= 2) {
      const isa::Function& function = assembly_.object.functions[instruction_.target];
      usage = fmt::format("{} takes {}", in_quotes(function.name),
                          function.parameters.size() == 1 ? "one argument" : "two arguments");
    }
    lexer_.fail(lexer_.peek().text, fmt::format("{} operands; {}", problem, trimmed(usage)));
  }

  void require_last_constant(size_t count) const {
    const Role role = count == 0 ? Role::None : form_.slots[count - 1].role;
    if ((role == Role::Value || role == Role::Count) && !written_[count - 1].as_register) return;
    lexer_.fail(mnemonic_, fmt::format("{} needs a constant as its last operand; write '{}'",
                                       in_quotes(mnemonic_), mnemonic_.substr(0, mnemonic_.size() - 1)));
  }

  void take_operand(Role role, Written& written) {
    const Names& names = assembly_.names;
    if (role == Role::Label) {
      instruction_.target = names.take_label(lexer_);
    } else if (role == Role::Function) {
      take_function();
    } else if (role == Role::Message) {
      instruction_.target = assembly_.object.messages.size() + (instruction_.op == isa::Op::Assert);
      assembly_.object.messages.push_back(lexer_.take_string());
    } else if (role == Role::Element || role == Role::BitArray) {
      take_variable(role, written);
    } else if (role == Role::Value || role == Role::Count) {
      take_register_or_constant(written);
    } else {
      written.as_register = take_register(lexer_, names);
    }
  }

  void take_function() {
    const std::string_view name = lexer_.expect_name("a function");
    instruction_.target = assembly_.names.look_up(lexer_, name, Entry::Kind::Function).index;
    if (width_of(assembly_.object.functions[instruction_.target].result) <= 16) return;
    lexer_.fail(name, in_quotes(name) +
                          " gives more than the 16 bits of a lut; fill a .const array from it, and use ld");
  }

  void take_register_or_constant(Written& written) {
    written.as_register = assembly_.names.register_at(lexer_);
    if (written.as_register) {
      lexer_.take();
    } else {
      written.constant = take_integer(lexer_, assembly_);
    }
  }

  void take_variable(Role role, Written& index) {
    const std::string_view name = lexer_.expect_variable("a variable");
    const Entry& entry = assembly_.names.look_up(lexer_, name, Entry::Kind::Variable);
    const isa::Variable& variable = assembly_.object.variables[instruction_.target = entry.index];
    if (!form_.has(Role::Destination) && !isa::is_writable(variable.storage)) {
      const char* storage = variable.storage == isa::Storage::Const ? ".const" : ".public";
      throw SourceError(lexer_.place_of(name),
                        fmt::format("cannot store to {}: a {} is read-only", in_quotes(name), storage),
                        entry.place);
    }
    if (role == Role::BitArray) {
      if (!isa::holds_bits(variable))
        lexer_.fail(name, in_quotes(name) + " must be an array of 8, 16, 32 or 64 bytes, one for each bit");
      return;
    }
    check_indexing(lexer_, name, variable);
    if (!lexer_.accept("[")) return;
    const std::string_view first = lexer_.peek().text;
    take_register_or_constant(index);
    if (!index.as_register)
      blaming(lexer_, lexer_.since(first), [&] { return checked_index(variable, index.constant); });
    if (index.as_register && (lexer_.at("+") || lexer_.at("-"))) take_offset();
    lexer_.expect("]");
    if (lexer_.at("[") && variable.notation.dimensions.size() > 1)
      lexer_.fail(lexer_.rest(), fmt::format("{} takes one index, which counts in row order", mnemonic_));
  }

  void take_offset() {
    const std::string_view first = lexer_.peek().text;
    const Number offset = Evaluator(lexer_, assembly_).run(parse_offset(lexer_, assembly_));
    const Integer whole = blaming(lexer_, lexer_.since(first), [&] { return offset.integer(); });
    if (whole > INT64_MAX)
      lexer_.fail(lexer_.since(first), fmt::format("an offset of {} does not fit an i64", whole));
    instruction_.offset = static_cast<int64_t>(whole);
  }

  void check_span() const {
    const uint64_t first = instruction_.sources[0].value;
    if (first >= isa::kFirstNamedRegister && first <= instruction_.sources[1].value) return;
    lexer_.fail(written_[0].text, "save takes two registers of .reg, in the order declared");
  }

  void check_host_call(size_t arguments) const {
    const std::string_view name = isa::message_of(assembly_.object, instruction_);
    if (isa::libm_arity(name) != arguments)
      lexer_.fail(written_[1].text, fmt::format("libm has no function {} of {}", in_quotes(name),
                                                arguments == 1 ? "one argument" : "two arguments"));
    if (instruction_.destination.width < 32) misfit(written_[0], mnemonic_, "32 or 64");
  }

  /// The first register in a slot whose rule is `Shared`, which gives the others their width.
  const Written& width_giver(size_t asking) const {
    for (size_t slot = 0; slot < form_.slots.size(); ++slot) {
      if (form_.slots[slot].width == Width::Shared && written_[slot].as_register) return written_[slot];
    }
    lexer_.fail(written_[asking].text, "at least one of the values compared must be a register");
  }

  std::string_view typed_operand() const {
    const auto* slot = std::ranges::find_if(form_.slots, [](const isa::Slot& candidate) {
      return candidate.role == Role::Function || candidate.role == Role::Element ||
             candidate.role == Role::BitArray;
    });
    return written_[slot - form_.slots.begin()].text;
  }

  [[noreturn]] void misfit(const Written& written, std::string_view decider, std::string_view needed) const {
    lexer_.fail(written.text,
                fmt::format("{} is {} bits wide, but {} needs a width of {} here", in_quotes(written.text),
                            written.as_register->width, in_quotes(decider), needed));
  }

  /// The width that a slot must have, and the operand or mnemonic that decides it.
  std::pair<unsigned, std::string_view> width_of_slot(size_t slot) const {
    const Written& written = written_[slot];
    const unsigned own = written.as_register ? written.as_register->width : width_needed(written.constant);
    const Width rule = form_.slots[slot].width;
    switch (rule) {
      case Width::Either:
        return {own, mnemonic_};
      case Width::Short:
        if (own > 16) misfit(written, mnemonic_, "8 or 16");
        return {own, mnemonic_};
      case Width::Address:
        return {isa::kAddressWidth, mnemonic_};
      case Width::Typed:
        return {isa::fixed_width(assembly_.object, instruction_, slot), typed_operand()};
      case Width::Shared:
      case Width::Half:
      case Width::Narrower:
        break;
    }
    const Written& giver = width_giver(slot);
    const unsigned shared = giver.as_register->width;
    if (rule == Width::Shared) return {shared, giver.text};
    if (shared == 8) misfit(giver, mnemonic_, "16 or more");
    if (rule == Width::Half) return {shared / 2, giver.text};
    if (own >= shared) misfit(written, giver.text, fmt::format("less than {}", shared));
    return {own, mnemonic_};
  }

  isa::Operand settled(size_t slot) const {
    const Written& written = written_[slot];
    const auto [width, decider] = width_of_slot(slot);
    if (written.as_register && written.as_register->width != width)
      misfit(written, decider, std::to_string(width));
    if (written.as_register) return *written.as_register;
    const Integer highest = isa::all_ones(width);
    const Integer lowest = form_.slots[slot].role == Role::Count ? 0 : -(highest + 1) / 2;
    if (written.constant < lowest || written.constant > highest) {
      lexer_.fail(written.text,
                  fmt::format("constant {} is out of range ({} to {})", written.constant, lowest, highest));
    }
    return {isa::Operand::Kind::Constant, static_cast<uint8_t>(width),
            static_cast<uint64_t>(written.constant & highest)};
  }

  void settle(size_t count) {
    auto* source = instruction_.sources.begin();
    for (size_t slot = 0; slot < count; ++slot) {
      if (form_.slots[slot].role == Role::Destination) instruction_.destination = settled(slot);
      if (form_.slots[slot].is_source()) *source++ = settled(slot);
    }
    if (&form_ == &isa::forms::kTest)
      *source = {isa::Operand::Kind::Constant, instruction_.sources[0].width, 0};
  }

  Lexer& lexer_;
  Assembly& assembly_;
  isa::Instruction& instruction_;
  const isa::Form& form_;
  std::string_view mnemonic_;
  std::array<Written, 4> written_;
};

}  // namespace

std::optional<Mnemonic> find_mnemonic(std::string_view spelling) {
  std::string lower = lower_case(spelling);
  if (const isa::Definition* row = isa::find_instruction(lower)) return Mnemonic{row->op, false};
  if (!lower.ends_with('i')) return std::nullopt;
  lower.pop_back();
  if (const isa::Definition* row = isa::find_instruction(lower)) return Mnemonic{row->op, true};
  return std::nullopt;
}

isa::Operand take_register(Lexer& lexer, const Names& names) {
  const std::optional<isa::Operand> found = names.register_at(lexer);
  const std::string_view name = lexer.expect_name("a register");
  if (!found) names.reject(lexer, name, "a register");
  return *found;
}

void take_instruction(Lexer& lexer, Assembly& assembly, isa::Instruction& instruction) {
  OperandParser(lexer, assembly, instruction).run();
}

}  // namespace lutra::assembler
