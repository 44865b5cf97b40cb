#pragma once

#include <functional>
#include <span>

#include "vm/optimise/words.h"

namespace lutra::vm {

/// The distinct secret bits in a table's index, and what each does to it.
struct Index {
  explicit Index(const Words& words, std::span<const Bit> bits);

  uint64_t base = 0;  ///< With all of them 0.
  std::vector<Bit> bits;
  std::vector<uint64_t> flips;

  /// `entry` at each value of `bits`.
  template <class Entry>
  std::vector<uint16_t> tabulate(const Entry& entry) const {
    std::vector<uint16_t> values(size_t{1} << bits.size());
    uint64_t at = base;
    // In Gray code, so that one bit flips at a time.
    for (size_t count = 1; values[(count - 1) ^ (count - 1) >> 1] = entry(at), count < values.size();
         ++count) {
      at ^= flips[std::countr_zero(count)];
    }
    return values;
  }
};

/// What a table's result is for.
enum class Use : uint8_t {
  Moving,
  Computing,  ///< The bits of a small table get diagrams too, so that they might be used with no refresh.
  Xoring,     ///< And each bit is looked up at the top of the torus as well.
};
constexpr Use use_of(bool bits_wanted) { return bits_wanted ? Use::Computing : Use::Moving; }

/// Roughly the CMuxes that `look_up` takes.
size_t table_cost(size_t index_bits, unsigned width);

/// `values[index]` by vertical packing: a tree of CMuxes picks a polynomial, and the low bits turn it.
/// `values` has an entry for each value of `index`, which is 16 bits at most.
Word look_up(Words& words, std::span<const uint16_t> values, std::span<const Bit> index, unsigned width,
             Use use);

}  // namespace lutra::vm
