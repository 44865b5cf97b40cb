#pragma once

#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "vm/optimise/weight.h"
#include "vm/optimise/words.h"
#include "vm/weigher.h"

namespace lutra::vm {

/// The distinct secret bits in a table's index, and what each does to it.
struct Index {
  explicit Index(const Words& words, std::span<const Bit> bits);

  Weight base = 0;  ///< With all of them 0.
  std::vector<Bit> bits;
  std::vector<Weight> flips;

  /// `entry` at each value of `bits`.
  template <class Entry>
  std::vector<uint64_t> tabulate(const Entry& entry) const {
    std::vector<uint64_t> values(size_t{1} << bits.size());
    Weight at = base;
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
/// `values` has an entry for each value of `index`.
Word look_up(Words& words, std::span<const uint64_t> values, std::span<const Bit> index, unsigned width,
             Use use);

/// `entry(index)`, for an index of at most 128 bits, of which few are secret. Its lowest word comes first.
template <class Entry>
Word look_up(Words& words, std::vector<Word> index, unsigned width, Use use, const Entry& entry) {
  std::vector<Bit> bits;
  for (Word& word : index) {
    words.cut(word);
    bits.insert(bits.end(), word.used().begin(), word.used().end());
  }
  const Index distinct(words, bits);
  words.circuit().effort.spend((size_t{1} << distinct.bits.size()) / 4);
  return look_up(words, distinct.tabulate(entry), distinct.bits, width, use);
}

}  // namespace lutra::vm
