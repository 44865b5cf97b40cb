#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lutra/types.h"

/// Exact arithmetic between decimal text and a whole number of steps.
namespace lutra::api {

/// Holds every `i64` and every `u64`, and shows what lies beyond them.
__extension__ using WideInteger = __int128;

/// The number n stands for offset + n × step / 2^fraction_bits.
struct Unit {
  Scale scale;
  unsigned fraction_bits = 0;

  bool is_one() const { return scale == Scale() && fraction_bits == 0; }
};

struct Steps {
  WideInteger count = 0;  ///< The nearest, halves away from zero; it stops far past 64 bits.
  bool is_whole = true;   ///< Whether nothing was rounded. It is kept only where the unit is one.
};

/// Nothing unless `text` is an optional sign, then a decimal with an optional fraction and exponent, or a
/// whole number after `0x` or `0b`.
std::optional<Steps> steps_in(std::string_view text, const Unit& unit);
/// Under a scale, a double stands for the shortest decimal that reads as it. It must not be NaN.
Steps steps_in(double number, const Unit& unit);

/// All the digits, with no exponent and no needless zeros.
std::string decimal_text(WideInteger steps, const Unit& unit);

}  // namespace lutra::api
