#include "compiler/machine/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compiler/quote.h"
#include "isa/address.h"
#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

constexpr size_t kLongestName = 40;
constexpr size_t kValuesInLine = 12;

bool looks_like_register(std::string_view name) {
  return name.size() > 1 && std::string_view("rRwW").find(name[0]) != std::string_view::npos &&
         name.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

/// `orders[8].price`
std::string with_dimensions(const std::string& name, const isa::Variable& variable) {
  if (variable.notation.dimensions.empty())
    return variable.is_array ? fmt::format("{}[{}]", name, variable.length) : name;
  std::string text;
  uint32_t part = 0;
  for (const char c : name + '.') {
    for (const Dimension& dimension : variable.notation.dimensions) {
      if (c == '.' && dimension.part == part) text += fmt::format("[{}]", dimension.length);
    }
    part += c == '.';
    text += c;
  }
  text.pop_back();
  return text;
}

}  // namespace

Listing::Listing(const Code& code) {
  for (const Data& data : code.data) {
    if (data.is_interface) names_.insert(data.variable.name);
  }
  for (const Data& data : code.data) {
    const std::string& name = data.variable.name;
    variables_.push_back(!data.is_interface          ? new_name(name)
                         : looks_like_register(name) ? '`' + name + '`'
                                                     : name);
  }
  for (uint32_t k = 0; k < code.files.size(); ++k) declare_file(k, code.files[k]);
  for (const std::string& line : code.debug_directives) declarations_ += line + '\n';
  if (code.default_bound) declarations_ += fmt::format(".default_bound {}\n", *code.default_bound);
  declarations_ += '\n';
  for (size_t k = 0; k < code.data.size(); ++k) declare_data(variables_[k], code.data[k]);
}

void Listing::declare_file(uint32_t number, const isa::SourceFile& file) {
  declarations_ += fmt::format(".file {}, {}", number, in_quotes(file.name));
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    declarations_ += ",\n " + in_quotes(line);
    rest.remove_prefix(line.size());
  }
  declarations_ += '\n';
}

void Listing::declare_data(const std::string& name, const Data& data) {
  const isa::Variable& variable = data.variable;
  declarations_ += fmt::format("{} {} {}", isa::kStorageNames[static_cast<size_t>(variable.storage)],
                               name_of(variable.type), with_dimensions(name, variable));
  for (size_t k = 0; k < variable.values.size(); ++k) {
    declarations_ += k == 0 ? " = " : k % kValuesInLine == 0 ? ",\n " : ", ";
    declarations_ += data.addresses.contains(k) ? constant(Value::address(variable.values[k]))
                                                : std::to_string(variable.values[k]);
  }
  declarations_ += '\n';
  if (const auto scale = variable.notation.scale) {
    declarations_ += fmt::format(".scale {}, {:#}, {:#}\n", name, scale->step, scale->offset);
  }
  if (variable.notation.labels.empty()) return;
  declarations_ += ".labels " + name;
  for (const Label& label : variable.notation.labels) {
    const std::string value = is_signed(variable.type)
                                  ? std::to_string(isa::as_signed(label.bits, width_of(variable.type)))
                                  : std::to_string(label.bits);
    declarations_ += fmt::format(", {} = {}", in_quotes(label.name), value);
  }
  declarations_ += '\n';
}

std::string Listing::new_name(const std::string& wish, const std::string& prefix) {
  std::string stem = wish.substr(0, kLongestName);
  std::ranges::replace_if(stem, std::not_fn(isa::is_name_part), '_');
  if (stem.empty() || !isa::is_name_start(stem[0]) || looks_like_register(stem)) stem.insert(0, "_");
  if (!prefix.empty()) stem.insert(0, prefix + '.');
  std::string name = stem;
  while (!names_.insert(name).second) name = fmt::format("{}_{}", stem, ++suffixes_[stem] + 1);
  return name;
}

std::string Listing::declare_register(const std::string& wish, const std::string& prefix, unsigned width) {
  std::string name = new_name(wish, prefix);
  declarations_ += fmt::format(".reg u{} {}\n", width, name);
  return name;
}

std::string Listing::constant(Value value) const {
  if (const uint32_t variable = isa::object_of(value.bits) - 1;
      value.kind == Value::Kind::Address && variable < variables_.size()) {
    const int64_t offset = isa::offset_of(value.bits);
    const std::string start = fmt::format("address({})", variables_[variable]);
    return offset == 0 ? start : fmt::format("{} {} {}", start, offset < 0 ? '-' : '+', std::abs(offset));
  }
  const int64_t with_sign = isa::as_signed(value.bits, value.width);
  if (value.bits <= UINT16_MAX) return std::to_string(value.bits);
  return with_sign < 0 && with_sign >= INT16_MIN ? std::to_string(with_sign)
                                                 : fmt::format("{:#x}", value.bits);
}

void Listing::directive(const std::string& line) { body_ += "  " + line + '\n'; }

void Listing::instruction(const Place& place, Op op, const std::vector<std::string>& operands) {
  if (place.line != 0 && place != place_) {
    place_ = place;
    body_ += fmt::format("  .loc {}, {}, {}", place.file, place.line, place.column);
    body_ += place.scope ? fmt::format(", {}, {}\n", place.file == 0 ? place.line : 0, *place.scope) : "\n";
  }
  body_ += operands.empty() ? fmt::format("\t{}\n", isa::mnemonic_of(op))
                            : fmt::format("\t{} {}\n", isa::mnemonic_of(op), fmt::join(operands, ", "));
}

}  // namespace lutra::compiler
