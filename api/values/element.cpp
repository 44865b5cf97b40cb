#include "api/values/element.h"

#include <fmt/format.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "api/fields.h"
#include "api/values/decimal.h"

namespace lutra::api {
namespace {

template <class Float>
struct FloatFormat {
  using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Float) - 1);
  static constexpr Bits kPayload = (Bits{1} << (std::numeric_limits<Float>::digits - 1)) - 1;
  static constexpr Bits kInfinity = ~kSign & ~kPayload;
  static constexpr Bits kQuiet = kPayload / 2 + 1;
};

Unit unit_of(const Field& field, size_t element) {
  const Scale* scale = scale_of(field, element);
  return {scale != nullptr ? *scale : Scale(), fraction_bits_of(field.type).value_or(0)};
}

WideInteger integer_of(Type type, uint64_t bits) {
  const unsigned spare = 64 - width_of(type);
  return is_signed(type) ? WideInteger{static_cast<int64_t>(bits << spare) >> spare} : WideInteger{bits};
}

/// A number as text, or text without its blanks.
std::string text_given(const Element& given) {
  const auto text = []<class Held>(const Held& held) {
    if constexpr (std::is_arithmetic_v<Held>) return fmt::to_string(held);
    if constexpr (std::is_same_v<Held, std::string>) return std::string(trim(held));
    return std::string();
  };
  return std::visit(text, given);
}

/// `text` for a message, with no quotes.
std::string cut_short(const std::string& text) {
  const std::string quoted = quote(text);
  return quoted.substr(1, quoted.size() - 2);
}

[[noreturn]] void refuse_text(const Field& field, std::string_view text) {
  constexpr size_t kMaxLabelsListed = 8;
  if (text.empty()) throw BadValue("a number is missing");
  const std::vector<Label>& labels = field.notation.labels;
  if (labels.empty()) throw BadValue(quote(text) + " is not a plain number, such as 12, -3, 0x2a or 0.75");
  std::vector<std::string> names;
  for (const Label& label : std::span(labels).first(std::min(labels.size(), kMaxLabelsListed)))
    names.push_back(quote(label.name));
  throw BadValue(fmt::format("{} is none of its labels: {}{}", quote(text), fmt::join(names, ", "),
                             labels.size() > names.size() ? ", ..." : ""));
}

uint64_t encode_truth(const std::string& text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes") return 1;
  if (word == "false" || word == "no") return 0;
  const std::optional<Steps> number = steps_in(word, {});
  if (number && number->is_whole && (number->count == 0 || number->count == 1)) return number->count;
  throw BadValue(quote(text) + " is not true, false, yes, no, 1 or 0");
}

Steps steps_given(const Field& field, const Unit& unit, const Element& given) {
  if (const auto* number = std::get_if<double>(&given)) return steps_in(*number, unit);
  if (const auto* whole = std::get_if<int64_t>(&given); whole != nullptr && unit.is_one()) return {*whole};
  const std::string text = text_given(given);
  const std::optional<Steps> steps = steps_in(text, unit);
  if (!steps) refuse_text(field, text);
  return *steps;
}

Encoded encode_steps(const Field& field, size_t element, const Element& given) {
  const Unit unit = unit_of(field, element);
  const Steps steps = steps_given(field, unit, given);
  const WideInteger size = WideInteger{1} << width_of(field.type);
  // A character's code is signed on some hosts, and not on others.
  const WideInteger lowest = is_signed(field.type) || field.type == Type::Char ? -size / 2 : 0;
  const WideInteger highest = (is_signed(field.type) ? size / 2 : size) - 1;
  const WideInteger held = std::clamp(steps.count, lowest, highest);
  if (held != steps.count && !field.notation.clamps) {
    const bool falls = unit.scale.step < 0;
    throw BadValue(fmt::format("{} is out of range for {} ({} to {})", cut_short(text_given(given)),
                               name_of(field.type), decimal_text(falls ? highest : lowest, unit),
                               decimal_text(falls ? lowest : highest, unit)));
  }
  const bool rounds = scale_of(field, element) != nullptr || fraction_bits_of(field.type);
  if (held == steps.count && !steps.is_whole && !rounds) {
    throw BadValue(fmt::format("{} is not a whole number, as {} needs", cut_short(text_given(given)),
                               name_of(field.type)));
  }
  return {static_cast<uint64_t>(held & (size - 1)), held != steps.count};
}

/// Nothing if it is too large. A NaN may name its payload, as in `nan(0x1)`.
template <class Float>
std::optional<Float> parse_float(const Field& field, const std::string& given) {
  using Format = FloatFormat<Float>;
  const std::string lower = to_lower(given);
  const bool is_negative = lower.starts_with('-');
  std::string text = lower.substr(is_negative || lower.starts_with('+') ? 1 : 0);
  const auto with_sign = [&](typename Format::Bits bits) {
    return std::bit_cast<Float>(bits | (is_negative ? Format::kSign : 0));
  };
  if (text == "inf" || text == "infinity") return with_sign(Format::kInfinity);
  if (text == "nan") return with_sign(Format::kInfinity | Format::kQuiet);
  if (text.starts_with("nan(") && text.ends_with(')')) {
    const WideInteger payload = steps_in(text.substr(4, text.size() - 5), {}).value_or(Steps()).count;
    if (payload > 0 && payload <= Format::kPayload) return with_sign(Format::kInfinity | payload);
  }
  if (text.starts_with("0x") || text.starts_with("0b")) {
    if (const std::optional<Steps> whole = steps_in(text, {})) text = decimal_text(whole->count, {});
  }
  Float size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc::invalid_argument || end != text.data() + text.size() || text[0] == '-' ||
      std::isnan(size))
    refuse_text(field, given);
  // What is too small is zero.
  if (error != std::errc() && steps_in(text, {}).value().count != 0) return std::nullopt;
  return is_negative ? -size : size;
}

template <class Float>
Encoded encode_float(const Field& field, size_t element, const Element& given) {
  using Bits = typename FloatFormat<Float>::Bits;
  const Scale* scale = scale_of(field, element);
  const auto* number = std::get_if<double>(&given);
  bool is_negative = false;
  if (number == nullptr && scale == nullptr) {
    const std::string text = text_given(given);
    if (const std::optional<Float> held = parse_float<Float>(field, text))
      return {std::bit_cast<Bits>(*held)};
    is_negative = text.starts_with('-');
  } else if (const std::optional<double> real =
                 number ? *number : parse_float<double>(field, text_given(given))) {
    const double wanted = scale != nullptr ? (*real - scale->offset) / scale->step : *real;
    const auto held = static_cast<Float>(wanted);
    if (!std::isinf(held) || std::isinf(*real)) return {std::bit_cast<Bits>(held)};
    is_negative = wanted < 0;
  }
  constexpr Float kMost = std::numeric_limits<Float>::max();
  if (field.notation.clamps) return {std::bit_cast<Bits>(is_negative ? -kMost : kMost), true};
  throw BadValue(fmt::format("{} is out of range for {}", cut_short(text_given(given)), name_of(field.type)));
}

template <class Float>
Item float_item(uint64_t bits, const Scale* scale) {
  using Format = FloatFormat<Float>;
  const auto number = std::bit_cast<Float>(static_cast<typename Format::Bits>(bits));
  if (std::isnan(number)) {
    const uint64_t payload = bits & Format::kPayload;
    return {Item::Kind::NotFinite,
            fmt::format("{}nan{}", std::signbit(number) ? "-" : "",
                        payload == Format::kQuiet ? "" : fmt::format("({:#x})", payload))};
  }
  const double real = scale != nullptr ? scale->offset + number * scale->step : number;
  // JSON's readers take -0 for an integer, and lose its sign.
  if (real == 0) return {Item::Kind::Number, std::signbit(real) ? "-0.0" : "0"};
  return {std::isinf(real) ? Item::Kind::NotFinite : Item::Kind::Number,
          scale != nullptr ? fmt::to_string(real) : fmt::to_string(number)};
}

Item number_item(const Field& field, size_t element, uint64_t bits) {
  if (field.type == Type::F32) return float_item<float>(bits, scale_of(field, element));
  if (field.type == Type::F64) return float_item<double>(bits, scale_of(field, element));
  return {Item::Kind::Number, decimal_text(integer_of(field.type, bits), unit_of(field, element))};
}

Item characters_item(std::span<const uint64_t> bytes, bool one_line) {
  std::string text(bytes.begin(), bytes.end());
  text.erase(text.find_last_not_of('\0') + 1);
  const auto is_lost = [&](unsigned char byte) {
    return (byte < ' ' || byte == 0x7f) && (one_line || (byte != '\t' && byte != '\n'));
  };
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  if (std::ranges::none_of(text, is_lost) && llvm::isLegalUTF8String(&start, start + text.size()) != 0)
    return {Item::Kind::Text, text};
  return {Item::Kind::Text, fmt::format("hex:{:02x}", fmt::join(bytes, ""))};
}

Item element_item(const Field& field, size_t element, uint64_t bits) {
  const std::vector<Label>& labels = field.notation.labels;
  if (const auto label = std::ranges::find(labels, bits, &Label::bits); label != labels.end())
    return {Item::Kind::Text, label->name};
  if (field.type == Type::Bool) return {Item::Kind::Truth, bits != 0 ? "true" : "false"};
  Item item = number_item(field, element, bits);
  // A number must not read back as another value's label.
  while (label_named(field, item.text) != nullptr) {
    item.kind = Item::Kind::Text;
    item.text.insert(item.text.starts_with('-') ? 1 : 0, "0");
  }
  return item;
}

}  // namespace

const Scale* scale_of(const Field& field, size_t element) {
  const Notation& notation = field.notation;
  if (const auto own = notation.element_scales.find(element); own != notation.element_scales.end())
    return &own->second;
  return notation.scale ? &*notation.scale : nullptr;
}

bool has_fractions(const Field& field, size_t element) {
  const auto [scale, fraction_bits] = unit_of(field, element);
  return is_float(field.type) || fraction_bits > 0 || scale.step != std::round(scale.step) ||
         scale.offset != std::round(scale.offset);
}

const Label* label_named(const Field& field, std::string_view name) {
  const std::vector<Label>& labels = field.notation.labels;
  if (labels.empty()) return nullptr;
  auto found = std::ranges::find(labels, name, &Label::name);
  if (found == labels.end()) {
    found = std::ranges::find(labels, fold_case(trim(name)),
                              [](const Label& label) { return fold_case(trim(label.name)); });
  }
  return found == labels.end() ? nullptr : &*found;
}

Encoded encode(const Field& field, size_t element, const Element& given) {
  if (!field.notation.labels.empty()) {
    if (const Label* label = label_named(field, text_given(given))) return {label->bits};
  }
  if (field.type == Type::Bool) return {encode_truth(text_given(given))};
  if (field.type == Type::F32) return encode_float<float>(field, element, given);
  if (field.type == Type::F64) return encode_float<double>(field, element, given);
  return encode_steps(field, element, given);
}

Item item_at(const Value& value, size_t element, bool one_line) {
  const Field& field = value.field;
  // A value that the caller made may have doubles alone.
  const auto bits_at = [&](size_t index) {
    return value.bits.empty() ? encode(field, index, value.elements.at(index)).bits : value.bits.at(index);
  };
  if (field.type != Type::Char) return element_item(field, element, bits_at(element));
  std::vector<uint64_t> bytes(item_length(field));
  for (size_t index = 0; index < bytes.size(); ++index) bytes[index] = bits_at(element + index);
  return characters_item(bytes, one_line);
}

std::string element_text(const Field& field, size_t element, uint64_t bits) {
  return (field.type == Type::Char ? characters_item({&bits, 1}, true) : element_item(field, element, bits))
      .text;
}

double decode(Type type, uint64_t bits) {
  if (type == Type::F32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Type::F64) return std::bit_cast<double>(bits);
  return std::ldexp(static_cast<double>(integer_of(type, bits)),
                    -static_cast<int>(fraction_bits_of(type).value_or(0)));
}

Value decode(Field field, std::span<const uint64_t> elements) {
  Value value{std::move(field), std::vector<double>(elements.size()), {elements.begin(), elements.end()}};
  for (size_t index = 0; index < elements.size(); ++index) {
    value.elements[index] = decode(value.field.type, elements[index]);
    if (scale_of(value.field, index) == nullptr) continue;
    const std::string text = number_item(value.field, index, elements[index]).text;
    std::from_chars(text.data(), text.data() + text.size(), value.elements[index]);
  }
  return value;
}

}  // namespace lutra::api

namespace lutra {

int64_t Value::integer(size_t element) const {
  return static_cast<int64_t>(api::integer_of(field.type, bits.at(element)));
}

}  // namespace lutra
