#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/object.h"
#include "lutra/values.h"

/// Between a program's variables and raw bits, and the public interface's fields and numbers.
namespace lutra::api {

using isa::is_output;
using isa::is_secret_input;
constexpr bool is_public_input(isa::Storage storage) { return storage == isa::Storage::Public; }
constexpr bool is_input(isa::Storage storage) { return is_secret_input(storage) || is_public_input(storage); }

inline unsigned bytes_per_element(Type type) { return width_of(type) / 8; }

Field field_of(const isa::Variable& variable);
std::vector<Field> fields_of(const isa::Object& object, bool (*wanted)(isa::Storage));

/// "bids[2]", or just the name of a scalar.
std::string element_name(const Field& field, size_t element);

/// Rounds for `q8.8`. Throws `ValueError`, without a name, for a number that the type cannot hold.
uint64_t encode(Type type, double number);
double decode(Type type, uint64_t bits);
Value decode(Field field, std::span<const uint64_t> elements);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

/// A user's text in quotes for a message: cut short, and with control characters escaped.
std::string quote(std::string_view text);

/// The lines of a source file, without their ends.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace lutra::api
