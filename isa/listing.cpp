#include "isa/listing.h"

#include <fmt/format.h>

#include <map>

#include "isa/instructions.h"
#include "isa/recipe.h"

namespace lutra::isa {
namespace {

/// Such as `.input  u32 orders[8].price`.
std::string declaration_of(const Variable& variable) {
  std::vector<std::string> parts(1);
  for (const char c : variable.name) {
    if (c == '.') parts.emplace_back();
    parts.back() += c;
  }
  for (const Dimension& dimension : variable.notation.dimensions)
    parts[dimension.part] += fmt::format("[{}]", dimension.length);
  if (variable.is_array && variable.notation.dimensions.empty())
    parts.back() += fmt::format("[{}]", variable.length);
  return fmt::format("{:<7} {} {}\n", kStorageNames.at(static_cast<size_t>(variable.storage)),
                     lutra::name_of(variable.type), fmt::join(parts, ""));
}

std::string directives_of(const Variable& variable) {
  const Notation& notation = variable.notation;
  std::string text;
  const auto add_scale = [&](const std::string& index, const Scale& scale) {
    text += fmt::format(".scale  {}{}, {}, {}\n", variable.name, index, scale.step, scale.offset);
  };
  if (notation.scale) add_scale("", *notation.scale);
  for (const auto& [element, scale] : notation.element_scales) add_scale(fmt::format("[{}]", element), scale);
  if (notation.clamps) text += fmt::format(".clamp  {}\n", variable.name);
  std::string labels;
  for (const Label& label : notation.labels) {
    const std::string value = lutra::is_signed(variable.type)
                                  ? std::to_string(as_signed(label.bits, width_of(variable.type)))
                                  : std::to_string(label.bits);
    labels += fmt::format(", {} = {}", string_text(label.name), value);
  }
  if (!labels.empty()) text += fmt::format(".labels {}{}\n", variable.name, labels);
  std::string headings;
  for (const std::string& heading : notation.headings) headings += ", " + string_text(heading);
  if (!headings.empty()) text += fmt::format(".headings {}{}\n", variable.name, headings);
  return text;
}

class Lister {
 public:
  explicit Lister(const Object& object) : object_(object) {}

  std::string run() {
    for (const Variable& variable : object_.variables)
      text_ += declaration_of(variable) + directives_of(variable);
    for (const NamedRegister& named : object_.registers)
      text_ += fmt::format("{:<7} {} {}\n", ".reg", lutra::name_of(named.type), named.name);
    if (object_.default_bound) text_ += fmt::format(".default_bound {}\n", *object_.default_bound);
    text_ += fmt::format("\n{:>6} {:>5}  {:<30} tables\n", "index", "line", "instruction");
    for (size_t position = 0; position <= object_.code.size(); ++position) {
      add_labels(position);
      if (position < object_.code.size()) add_instruction(position, object_.code[position]);
    }
    text_ += fmt::format("\n{} instructions, {} distinct tables\n", object_.code.size(), numbers_.size());
    return text_ + legend_;
  }

 private:
  void add_labels(size_t position) {
    for (; next_symbol_ < object_.symbols.size(); ++next_symbol_) {
      const Symbol& symbol = object_.symbols[next_symbol_];
      if (symbol.kind != Symbol::Kind::Label || symbol.value != position) return;
      text_ += symbol.name + ":\n";
    }
  }

  void add_instruction(size_t position, const Instruction& instruction) {
    if (instruction.bound) text_ += fmt::format("{:14}.bound {}\n", "", *instruction.bound);
    const std::string source = disassemble(object_, instruction);
    const std::string tables = tables_of(instruction);
    text_ += fmt::format("{:>6} {:>5}  {}\n", position, instruction.location.main_line,
                         tables.empty() ? source : fmt::format("{:<30} {}", source, tables));
  }

  std::string tables_of(const Instruction& instruction) {
    if (instruction.op == Op::Lut) {
      const Function& function = object_.functions[instruction.target];
      std::string& summary = functions_[instruction.target];
      if (summary.empty())
        summary = summary_of(recipe_of(function.values, width_of(function.result)), function.name);
      return summary;
    }
    Signature signature = instruction.signature();
    if (is_conditional_branch(instruction.op))
      signature = {comparison_of(instruction.op), 8, signature.operands};
    if (!has_meaning(signature.op)) return "";
    KnownOperands known;
    for (size_t i = 0; i < known.size(); ++i) {
      if (instruction.sources[i].kind == Operand::Kind::Constant) known[i] = instruction.sources[i].value;
    }
    std::string& summary = instructions_[{signature, known}];
    if (summary.empty()) summary = summary_of(specialised_recipe(signature, known), "");
    return summary;
  }

  /// Such as `T2 sum 15->8 x2, T3 sum 5->2`.
  std::string summary_of(const Recipe& recipe, const std::string& name) {
    std::map<size_t, std::pair<std::string, unsigned>> uses;
    for (const Recipe::Step& step : recipe.steps) {
      const Table& table = *step.table;
      const std::string& shown = name.empty() ? table.name : name;
      const auto [entry, is_new] = numbers_.emplace(fingerprint_of(table), numbers_.size());
      if (is_new) {
        legend_ += fmt::format("{:>6}  {}: {} bits to {}, {} entries\n", fmt::format("T{}", entry->second),
                               shown, table.input_bits, table.output_bits, table.entries.size());
      }
      auto& [label, count] = uses[entry->second];
      label = fmt::format("T{} {} {}->{}", entry->second, shown, table.input_bits, table.output_bits);
      ++count;
    }
    std::string summary;
    for (const auto& [number, use] : uses) {
      summary +=
          (summary.empty() ? "" : ", ") + use.first + (use.second > 1 ? fmt::format(" x{}", use.second) : "");
    }
    return summary.empty() ? "wiring" : summary;
  }

  const Object& object_;
  std::string text_;
  std::string legend_;
  size_t next_symbol_ = 0;
  std::map<size_t, size_t> numbers_;  ///< By fingerprint, so that the tables themselves need not be kept.
  std::map<uint32_t, std::string> functions_;
  std::map<std::pair<Signature, KnownOperands>, std::string> instructions_;
};

}  // namespace

std::string listing(const Object& object) { return Lister(object).run(); }

}  // namespace lutra::isa
