#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assembler/number.h"
#include "lutra/values.h"

namespace lutra::api {

/// The value of an expression in the debugger.
struct Datum {
  struct Item {
    uint64_t bits = 0;
    Type type = Type::U8;
    bool is_secret = false;
    bool is_known = true;

    bool operator==(const Item& other) const { return bits == other.bits && is_known == other.is_known; }
  };
  /// How an item of a compiled program's value is set out.
  struct Setting {
    std::string before;  ///< Such as `{price = `.
    std::string text;    ///< In place of the number, if not empty: a string, a label or an address.
  };

  std::vector<Item> items;
  bool is_computed = false;       ///< It is a plain number, whose type only holds it.
  std::optional<Field> field;     ///< The variable that the items are elements of.
  size_t first = 0;               ///< The first one's index in it.
  std::vector<Setting> settings;  ///< None, or one for each item.
  std::string after;

  static Datum of(assembler::Number number, bool is_secret);
  bool has_secret() const;
  /// Its one item, in the units of its scale. Throws `Error` if it has several, or is unknown.
  assembler::Number number() const;
};

/// Such as "1, 2, 3". `format` is gdb's letter (x, o, t, d, u, c, s, or f for fixed point), or 0 for the
/// type's own way.
std::string format_elements(const Datum& datum, char format = 0);
/// The elements, and which of them are secret.
std::string format_with_secrecy(const Datum& datum, char format = 0);

}  // namespace lutra::api
