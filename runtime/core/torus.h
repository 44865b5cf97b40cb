#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

/// The torus is the reals modulo 1. Files hold it in words, in units of 2^-bits; the kernels use doubles.
namespace lutra::runtime {

/// The nearest integer to a value below 2^51, ties to even, without a call into the C library.
inline double nearest_small(double value) {
  constexpr double kShift = 0x1.8p52;
  return value + kShift - kShift;
}

/// The representative in [-1/2, 1/2].
inline double centred(double value) { return value - nearest_small(value); }

template <class Word>
double to_real(Word word) {
  constexpr double kUnit = 0.5 / static_cast<double>(Word{1} << (std::numeric_limits<Word>::digits - 1));
  return static_cast<double>(static_cast<std::make_signed_t<Word>>(word)) * kUnit;
}

/// The nearest word, for a word of at most 32 bits.
template <class Word>
Word to_word(double value) {
  static_assert(sizeof(Word) <= 4);
  return static_cast<Word>(
      static_cast<int64_t>(nearest_small(centred(value) * (1.0 + std::numeric_limits<Word>::max()))));
}

/// The nearest narrower word.
template <class Word>
Word narrow(uint64_t word) {
  constexpr unsigned kDropped = 64 - std::numeric_limits<Word>::digits;
  return static_cast<Word>((word + (uint64_t{1} << (kDropped - 1))) >> kDropped);
}

}  // namespace lutra::runtime
