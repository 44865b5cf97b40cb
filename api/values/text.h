#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lutra/values.h"

/// Values as people type them. Errors are `ValueError`s that leave naming the value to the caller.
namespace lutra::api {

/// "bids" or "bids[2]".
struct Reference {
  std::string_view name;
  std::optional<uint64_t> element;
};

/// Text that is not of that form is all name.
Reference parse_reference(std::string_view text);

/// Decimal with an optional fraction and exponent, `0x` or `0b`, after an optional sign.
double parse_number(std::string_view text);

/// Exactly `count` elements, as raw bits, from a list of numbers, `hex:...` or `text:...`.
std::vector<uint64_t> parse_elements(std::string_view text, Type type, size_t count);
std::vector<uint64_t> encode_elements(std::span<const double> numbers, Type type, size_t count);

}  // namespace lutra::api
