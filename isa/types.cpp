#include "lutra/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "isa/meaning.h"

namespace lutra {
namespace {

struct TypeRow {
  std::string name;  ///< Empty for a number that is no type.
  unsigned width = 8;
  bool is_signed = false;
  std::optional<unsigned> fraction_bits;
};

/// The numbers below this are kept for types that have names of their own.
constexpr size_t kFirstFixedPoint = 64;

/// By number. Fixed point goes by width, then by the bits of the fraction.
const std::vector<TypeRow>& type_rows() {
  static const std::vector<TypeRow> all = [] {
    std::vector<TypeRow> rows = {
        {"u8", 8},   {"i8", 8, true},   {"u16", 16}, {"i16", 16, true}, {"q8.8", 16, true, 8},
        {"u32", 32}, {"i32", 32, true}, {"u64", 64}, {"i64", 64, true}, {"f32", 32},
        {"f64", 64}, {"bool", 8},       {"char", 8}};
    rows.resize(kFirstFixedPoint);
    for (const unsigned width : isa::kWidths) {
      for (unsigned fraction = 0; fraction <= width; ++fraction) {
        if (width == 16 && fraction == 8) continue;
        rows.push_back({fmt::format("q{}.{}", width - fraction, fraction), width, true, fraction});
      }
    }
    rows.resize(std::numeric_limits<uint8_t>::max() + 1);
    return rows;
  }();
  return all;
}

const TypeRow& row_of(Type type) { return type_rows()[static_cast<uint8_t>(type)]; }

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  const auto row = std::ranges::find(type_rows(), name, &TypeRow::name);
  if (name.empty() || row == type_rows().end()) return std::nullopt;
  return static_cast<Type>(row - type_rows().begin());
}

std::optional<Type> fixed_point(unsigned whole_bits, unsigned fraction_bits) {
  return type_named(fmt::format("q{}.{}", whole_bits, fraction_bits));
}

bool is_valid(Type type) { return !row_of(type).name.empty(); }
std::string_view name_of(Type type) { return row_of(type).name; }
unsigned width_of(Type type) { return row_of(type).width; }
bool is_signed(Type type) { return row_of(type).is_signed; }
std::optional<unsigned> fraction_bits_of(Type type) { return row_of(type).fraction_bits; }

}  // namespace lutra
