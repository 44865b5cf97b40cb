#include "vm/optimise/tables.h"

#include <algorithm>

namespace lutra::vm {
namespace {

constexpr size_t kMostDefinedBits = 8;

/// How the digits of each entry are spread over a polynomial.
struct Packing {
  explicit Packing(unsigned width) : digits(std::bit_ceil((width + 1) / 2)), entries(kDegree / digits) {}
  unsigned digits, entries;
  std::array<uint8_t, 4> eighths = {1, 3, 7, 5};  ///< For each value of two bits.

  /// Entries of several bytes lie as in a page.
  int stride() const { return std::max(digits / 4, 1U); }
  int place(unsigned digit) const { return digits > 4 ? place_of_digit(digit) : digit * entries; }
};

Plain pack_entries(std::span<const uint64_t> values, const Packing& packing) {
  Plain polynomial = {};
  const std::array<uint8_t, 4> eighths = packing.eighths;
  for (unsigned digit = 0; digit < packing.digits; ++digit) {
    uint8_t* out = &polynomial[packing.place(digit)];
    const int stride = packing.stride();
    for (const uint64_t value : values) {
      *out = eighths[value >> 2 * digit & 3];
      out += stride;
    }
  }
  return polynomial;
}

Edge define_bit(Diagrams& diagrams, std::span<const uint64_t> values, std::span<const Edge> index,
                unsigned bit) {
  if (values.size() == 1) return values[0] >> bit & 1;
  const size_t half = values.size() / 2;
  const Edge low = define_bit(diagrams, values.first(half), index, bit);
  return diagrams.choose(index[std::countr_zero(half)], define_bit(diagrams, values.last(half), index, bit),
                         low);
}

Turned pick_polynomial(Circuit& circuit, std::span<const Turned> polynomials, std::span<const Edge> index) {
  if (polynomials.size() == 1) return polynomials[0];
  const size_t half = polynomials.size() / 2;
  const Turned low = pick_polynomial(circuit, polynomials.first(half), index);
  if (std::ranges::equal(polynomials.first(half), polynomials.last(half))) return low;
  return circuit.branch(index[std::countr_zero(half)],
                        pick_polynomial(circuit, polynomials.last(half), index), low);
}

Turned pick_entry(Circuit& circuit, PackedTable& table, std::span<const Edge> index, const Packing& packing) {
  std::vector<Turned>& polynomials = table.polynomials[packing.eighths];
  const size_t each = std::min<size_t>(table.values.size(), packing.entries);
  while (polynomials.size() * each < table.values.size())
    polynomials.push_back(circuit.plain(
        pack_entries(std::span(table.values).subspan(polynomials.size() * each, each), packing)));
  const unsigned turning = std::countr_zero(each);
  Turned leaf = pick_polynomial(circuit, polynomials, index.subspan(turning));
  for (unsigned bit = 0; bit < turning; ++bit)
    leaf = circuit.branch(index[bit], turned(leaf, -(packing.stride() << bit)), leaf);
  return leaf;
}

}  // namespace

Index::Index(Words& words, std::vector<Word> parts) {
  std::vector<Bit> all;
  for (Word& word : parts) {
    words.cut(word);
    all.insert(all.end(), word.used().begin(), word.used().end());
  }
  for (size_t i = 0; i < all.size(); ++i) {
    const Bit bit = words.resolve(all[i]);
    base |= Weight{bit.edge & 1} << i;
    if (is_constant(bit.edge)) continue;
    const size_t known = std::ranges::find(bits, bit.edge & ~1U, &Bit::edge) - bits.begin();
    if (known == bits.size()) bits.push_back({bit.edge & ~1U, bit.position}), flips.push_back(0);
    flips[known] |= weight_of_column(i);
  }
}

size_t table_cost(size_t index_bits, unsigned width) {
  return index_bits + (size_t{1} << index_bits) / Packing(width).entries;
}

PackedTable::PackedTable(Circuit& circuit, std::vector<uint64_t> entries) : values(std::move(entries)) {
  circuit.effort.spend(1 + values.size() / 16);
  for (const uint64_t value : values) varying |= value ^ values[0];
}

Word RecentTables::look_up(Words& words, const isa::Elements& entries, std::vector<Word> parts,
                           unsigned width, Use use) {
  constexpr size_t kMostKept = 8;
  const Index index(words, std::move(parts));
  const Key key = {&entries, index.base, index.flips};
  if (!tables_.contains(key)) {
    if (tables_.size() == kMostKept) tables_.clear();
    tables_.emplace(
        key, index.tabulate(words.circuit(), [&](Weight at) { return entries[static_cast<size_t>(at)]; }));
  }
  return vm::look_up(words, tables_.at(key), index.bits, width, use);
}

Word look_up(Words& words, PackedTable& table, std::span<const Bit> index, unsigned width, Use use) {
  Circuit& circuit = words.circuit();
  const std::vector<uint64_t>& values = table.values;
  const uint64_t varying = table.varying;
  Word word = Word::constant(width, values[0]);
  if (varying == 0) return word;
  for (unsigned i = 0; i < width; ++i) {
    if (varying >> i & 1) word.bits[i].edge = Circuit::kUndefined;
  }

  std::vector<Edge> selectors;
  for (const Bit bit : index) selectors.push_back(words.at({words.condition(bit)}, selectors.size()));
  circuit.flatten(selectors, circuit.budget() * 0.9);
  // Bytes keep the layout of a page, which lets one CMux or trace serve all their digits.
  const unsigned top = std::bit_width(varying);
  Packing packing(values.size() <= kDegree / 4 ? std::max(top, 8U) : top);
  const Turned leaf = pick_entry(circuit, table, selectors, packing);

  const bool define = use != Use::Moving && index.size() <= kMostDefinedBits;
  for (unsigned digit = 0; 2 * digit < top; ++digit) {
    Circuit::Cut cut{.digit = turned(leaf, -packing.place(digit))};
    for (unsigned half = 0; define && half < 2; ++half) {
      cut.definitions[half] = define_bit(circuit.diagrams, values, selectors, 2 * digit + half);
    }
    words.bind(word, digit, cut);
  }
  word.unrefreshed = true;
  if (use != Use::Xoring) return word;

  const auto ancestry = std::make_shared<const Ancestry>(ancestry_of(circuit, selectors));
  for (unsigned half = 0; half < 2; ++half) {
    for (unsigned bits = 0; bits < 4; ++bits) packing.eighths[bits] = (bits >> half & 1) * 4;
    const Turned tops = pick_entry(circuit, table, selectors, packing);
    for (unsigned bit = half; bit < top; bit += 2) {
      if (varying >> bit & 1)
        words.offer_top(word.bits[bit], turned(tops, -packing.place(bit / 2)), ancestry);
    }
  }
  return word;
}

}  // namespace lutra::vm
