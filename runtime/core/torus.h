#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

/// The torus is the reals modulo 1. Stored values are unsigned words in units of 2^-bits; the kernels use
/// doubles.
namespace lutra::runtime {

/// The representative in [-1/2, 1/2].
inline double centred(double value) { return value - std::rint(value); }

template <class Word>
double to_real(Word word) {
  constexpr double kUnit = 0.5 / static_cast<double>(Word{1} << (std::numeric_limits<Word>::digits - 1));
  return static_cast<double>(static_cast<std::make_signed_t<Word>>(word)) * kUnit;
}

/// The nearest word, for a word of at most 32 bits and a value below 2^30.
template <class Word>
Word to_word(double value) {
  static_assert(sizeof(Word) <= 4);
  return static_cast<Word>(std::llrint(value * (1.0 + std::numeric_limits<Word>::max())));
}

/// The nearest narrower word.
template <class Word>
Word narrow(uint64_t word) {
  constexpr unsigned kDropped = 64 - std::numeric_limits<Word>::digits;
  return static_cast<Word>((word + (uint64_t{1} << (kDropped - 1))) >> kDropped);
}

}  // namespace lutra::runtime
