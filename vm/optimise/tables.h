#pragma once

#include <array>
#include <bit>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "isa/object.h"
#include "vm/optimise/weight.h"
#include "vm/optimise/words.h"
#include "vm/weigher.h"

namespace lutra::vm {

/// An entry for each value of an index, and the polynomials of one circuit that they have been packed into.
struct PackedTable {
  PackedTable(Circuit& circuit, std::vector<uint64_t> entries);

  std::vector<uint64_t> values;
  uint64_t varying = 0;  ///< The bits in which they differ.
  /// By the eighths that stand for the four values of two bits.
  std::map<std::array<uint8_t, 4>, std::vector<Turned>> polynomials;
};

/// The distinct secret bits in a table's index, and what each does to it.
struct Index {
  /// Of at most 128 bits, of which few are secret. The lowest part comes first.
  Index(Words& words, std::vector<Word> parts);

  Weight base = 0;  ///< With all of them 0.
  std::vector<Bit> bits;
  std::vector<Weight> flips;

  /// `entry` at each value of `bits`.
  template <class Entry>
  PackedTable tabulate(Circuit& circuit, const Entry& entry) const {
    std::vector<uint64_t> values(size_t{1} << bits.size());
    circuit.effort.spend(values.size() / 4);
    Weight at = base;
    // In Gray code, so that one bit flips at a time.
    for (size_t count = 1; values[(count - 1) ^ (count - 1) >> 1] = entry(at), count < values.size();
         ++count) {
      at ^= flips[std::countr_zero(count)];
    }
    return {circuit, std::move(values)};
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

/// By vertical packing: a tree of CMuxes picks a polynomial, and the low bits turn it.
Word look_up(Words& words, PackedTable& table, std::span<const Bit> index, unsigned width, Use use);

/// `entry(index)`.
template <class Entry>
Word look_up(Words& words, std::vector<Word> index, unsigned width, Use use, const Entry& entry) {
  const Index distinct(words, std::move(index));
  PackedTable table = distinct.tabulate(words.circuit(), entry);
  return look_up(words, table, distinct.bits, width, use);
}

/// Looks up a graph's tables, and packs only once those that a loop uses in every turn.
class RecentTables {
 public:
  Word look_up(Words& words, const isa::Elements& entries, std::vector<Word> parts, unsigned width, Use use);

 private:
  using Key = std::tuple<const isa::Elements*, Weight, std::vector<Weight>>;

  std::map<Key, PackedTable> tables_;
};

}  // namespace lutra::vm
