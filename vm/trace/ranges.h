#pragma once

#include <array>
#include <optional>

#include "isa/meaning.h"
#include "vm/facts.h"

/// Reasoning on `Facts`. All that are taken and given here are tight: their bits and their two intervals
/// agree with each other, and lie within the width.
namespace lutra::vm {

/// Holds every 64-bit value, signed or not, and their sums.
using Integer = __int128;

/// Integers from `first` to `last`.
struct Interval {
  Integer first = 0, last = 0;
};

constexpr Integer floor_quotient(Integer a, Integer b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
constexpr Integer ceiling_quotient(Integer a, Integer b) { return -floor_quotient(-a, b); }

constexpr Facts no_facts(unsigned width) {
  const auto most = static_cast<int64_t>(isa::all_ones(width - 1));
  return {~isa::all_ones(width), 0, 0, isa::all_ones(width), -most - 1, most};
}

constexpr Facts exactly(uint64_t bits, unsigned width) {
  return {~bits, bits, bits, bits, isa::as_signed(bits, width), isa::as_signed(bits, width)};
}

constexpr bool is_exact(const Facts& facts) { return facts.lowest == facts.highest; }
/// Whether the value can only be 0 or 1.
constexpr bool is_flag(const Facts& facts) { return facts.highest <= 1; }

constexpr Interval interval_of(const Facts& facts, bool is_signed) {
  return is_signed ? Interval{facts.signed_lowest, facts.signed_highest}
                   : Interval{facts.lowest, facts.highest};
}

constexpr bool admits(const Facts& facts, uint64_t bits, unsigned width) {
  const int64_t number = isa::as_signed(bits, width);
  return (bits & facts.zeros) == 0 && (~bits & facts.ones) == 0 && facts.lowest <= bits &&
         bits <= facts.highest && facts.signed_lowest <= number && number <= facts.signed_highest;
}

/// The multiple of 2^width to take from all of `interval` so that it is the values of a word, if one will do.
std::optional<Integer> common_wrap(Interval interval, unsigned width, bool is_signed);

/// Of the integers of `interval`, modulo 2^width.
Facts wrapped(Interval interval, unsigned width);

/// What holds of a value that satisfies both, which need not be tight; nothing if no value does.
std::optional<Facts> meet(const Facts& a, const Facts& b, unsigned width);
/// Likewise, for a value that must lie in `interval`.
std::optional<Facts> confined(const Facts& facts, Interval interval, unsigned width, bool is_signed);

/// The facts of `a` and `b` where `comparison` holds between them; nothing if it cannot.
std::optional<std::array<Facts, 2>> where_true(isa::Op comparison, unsigned width, const Facts& a,
                                               const Facts& b);

/// The facts of an instruction's result, from its operands'.
Facts facts_after(const isa::Signature& signature, const Facts& a, const Facts& b, const Facts& c);

}  // namespace lutra::vm
