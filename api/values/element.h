#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lutra/error.h"
#include "lutra/values.h"

/// Between the bits of one element and what people give and read. Whatever is printed reads back as the same
/// bits.
namespace lutra::api {

/// A fault in one record's value, which spoils no other record.
class BadValue : public ValueError {
 public:
  explicit BadValue(const std::string& message, bool is_gap = false) : ValueError(message), is_gap_(is_gap) {}
  bool is_gap() const { return is_gap_; }

 private:
  bool is_gap_;
};

constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }

/// Null if the element has none.
const Scale* scale_of(const Field& field, size_t element);
/// Whether its values may lie between whole numbers.
bool has_fractions(const Field& field, size_t element);
/// In any letter case; null if there is none.
const Label* label_named(const Field& field, std::string_view name);

struct Encoded {
  uint64_t bits = 0;
  bool was_clamped = false;
};

/// Throws `BadValue`, without a name, for what the element cannot hold. `given` is not a gap.
Encoded encode(const Field& field, size_t element, const Element& given);

/// An element, or a row of a `char` array, as it is printed.
struct Item {
  enum class Kind : uint8_t { Number, Truth, NotFinite, Text };
  Kind kind = Kind::Number;
  std::string text;
};

/// The item that starts at `element`. Characters that would not survive as text are in hexadecimal, and with
/// `one_line` so are those with a line break or a tab.
Item item_at(const Value& value, size_t element, bool one_line = false);

}  // namespace lutra::api
