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
constexpr bool is_optional(isa::Storage storage) { return storage == isa::Storage::InOut; }

inline unsigned bytes_per_element(Type type) { return width_of(type) / 8; }

Field field_of(const isa::Variable& variable);
std::vector<Field> fields_of(const isa::Object& object, bool (*wanted)(isa::Storage));

/// Outermost first; none for a scalar.
std::vector<Dimension> dimensions_of(const Field& field);
/// How many elements print as one item: the last dimension of a `char` array, and otherwise 1.
uint32_t item_length(const Field& field);

/// "bids[2]", "m[1][2]", "orders[2].price", or just the name of a scalar. Only the first `indexes` are given.
std::string element_name(const Field& field, size_t element, size_t indexes = SIZE_MAX);
/// The name with its shape: "m[4][3]".
std::string declared_name(const Field& field);

/// An element as it is printed: in the units of its scale, or as its label, truth value or character.
std::string element_text(const Field& field, size_t element, uint64_t bits);
/// The nearest double.
double decode(Type type, uint64_t bits);
Value decode(Field field, std::span<const uint64_t> elements);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
/// Alike for texts that differ only in letter case, in any script.
std::string fold_case(std::string_view text);

/// A user's text in quotes for a message: cut short, and with control characters escaped.
std::string quote(std::string_view text);

/// The lines of a source file, without their ends.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace lutra::api
