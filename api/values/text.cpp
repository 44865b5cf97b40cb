#include "api/values/text.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

template <class Number, class... Base>
bool parse_whole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end();
}

std::vector<uint64_t> parse_hex(std::string_view digits, Type type, size_t count) {
  const size_t each = 2 * bytes_per_element(type);
  if (digits.size() != each * count) {
    throw ValueError(fmt::format("expected {} hex digits, but got {}", each * count, digits.size()));
  }
  std::vector<uint64_t> elements(count);
  for (size_t index = 0; index < count; ++index) {
    const std::string_view part = digits.substr(index * each, each);
    if (!parse_whole(part, elements[index], 16)) throw ValueError(quote(part) + " is not hexadecimal");
  }
  return elements;
}

std::vector<uint64_t> parse_characters(std::string_view text, Type type, size_t count) {
  if (text.size() > count) {
    throw ValueError(fmt::format("the text has {} bytes, but only {} fit", text.size(), count));
  }
  std::vector<uint64_t> elements;
  for (const unsigned char byte : text) elements.push_back(type == Type::Q8_8 ? encode(type, byte) : byte);
  elements.resize(count);
  return elements;
}

}  // namespace

Reference parse_reference(std::string_view text) {
  text = trim(text);
  const size_t open = text.find('[');
  uint64_t element = 0;
  if (open == std::string_view::npos || !text.ends_with(']') ||
      !parse_whole(trim(text.substr(open + 1, text.size() - open - 2)), element)) {
    return {text, std::nullopt};
  }
  return {trim(text.substr(0, open)), element};
}

double parse_number(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.empty()) throw ValueError("a number is missing");
  const double sign = digits.front() == '-' ? -1 : 1;
  if (digits.front() == '-' || digits.front() == '+') digits.remove_prefix(1);
  const std::string prefix = to_lower(digits.substr(0, 2));
  if (prefix == "0x" || prefix == "0b") {
    uint64_t whole = 0;
    if (parse_whole(digits.substr(2), whole, prefix == "0x" ? 16 : 2))
      return sign * static_cast<double>(whole);
  } else if (double number = 0;
             !digits.starts_with('-') && parse_whole(digits, number) && std::isfinite(number)) {
    return sign * number;
  }
  throw ValueError(quote(trim(text)) + " is not a plain number, such as 12, -3, 0x2a or 0.75");
}

std::vector<uint64_t> parse_elements(std::string_view text, Type type, size_t count) {
  if (text.starts_with("text:")) return parse_characters(text.substr(5), type, count);
  text = trim(text);
  if (text.starts_with("hex:")) return parse_hex(text.substr(4), type, count);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<double> numbers;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    numbers.push_back(parse_number(text.substr(start, end - start)));
    start = end + 1;
  }
  return encode_elements(numbers, type, count);
}

std::vector<uint64_t> encode_elements(std::span<const double> numbers, Type type, size_t count) {
  if (numbers.size() != count) {
    throw ValueError(
        fmt::format("expected {} value{}, but got {}", count, count == 1 ? "" : "s", numbers.size()));
  }
  std::vector<uint64_t> elements;
  elements.reserve(count);
  for (const double number : numbers) {
    try {
      elements.push_back(encode(type, number));
    } catch (const ValueError& error) {
      if (count == 1) throw;
      throw ValueError(fmt::format("element {}: {}", elements.size(), error.what()));
    }
  }
  return elements;
}

}  // namespace lutra::api
