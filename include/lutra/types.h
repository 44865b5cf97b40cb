#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lutra {

/// How bits are read and printed. `fixed_point` makes the other `qM.N`. The numbers are stored in files.
enum class Type : uint8_t { U8, I8, U16, I16, Q8_8, U32, I32, U64, I64, F32, F64, Bool, Char };

/// `qM.N`, if M + N is 8, 16, 32 or 64.
std::optional<Type> fixed_point(unsigned whole_bits, unsigned fraction_bits);
/// Whether the number is one of the above.
bool is_valid(Type type);

/// As a program writes it: "u8", "q8.8".
std::string_view name_of(Type type);
/// The type with that lower-case name.
std::optional<Type> type_named(std::string_view name);

/// In bits: 8, 16, 32 or 64.
unsigned width_of(Type type);
/// Whether it is a signed integer or fixed point.
bool is_signed(Type type);
/// The N of `qM.N`; nothing for any other type.
std::optional<unsigned> fraction_bits_of(Type type);

/// One pair of brackets in a name such as `m[4][3]` or `orders[8].price`.
struct Dimension {
  uint32_t length = 1;
  uint32_t part = 0;  ///< How many dots of the name come before it.

  bool operator==(const Dimension&) const = default;
};

/// The number n stands for offset + n × step. Each double stands for the shortest decimal that reads as it.
struct Scale {
  double step = 1;
  double offset = 0;

  bool operator==(const Scale&) const = default;
};

/// A name for one value.
struct Label {
  std::string name;
  uint64_t bits = 0;

  bool operator==(const Label&) const = default;
};

/// How a variable's values are given and printed, beyond its type. It changes no computation.
struct Notation {
  /// Outermost first; their product is the length. Empty for a scalar, and for one index at the name's end.
  std::vector<Dimension> dimensions;
  std::optional<Scale> scale;
  std::map<uint32_t, Scale> element_scales;  ///< In place of `scale`, by element in row order.
  bool clamps = false;                       ///< A value out of range becomes the nearer end.
  std::vector<Label> labels;
  std::vector<std::string> headings;  ///< What a table's columns call the elements: none, or one for each.

  bool operator==(const Notation&) const = default;
};

}  // namespace lutra
