// Arrays on the table backends.
#include <algorithm>
#include <bit>

#include "vm/backends/lowering.h"

namespace lutra::vm {

PageLeaf NetworkLowering::patch(const PageLeaf& base, uint32_t bytes, std::span<const Arrays::Entry> entries,
                                bool lasting) {
  const PageLeaf page = arrays_.patch(base, bytes, entries, lasting);
  std::map<uint32_t, Word> known;
  if (const auto found = known_bytes_.find(key_of(base.leaf)); base.bytes > 0 && found != known_bytes_.end())
    known = found->second;
  for (const Arrays::Entry& entry : entries) {
    for (unsigned byte = 0; byte < entry.word.width / 8; ++byte)
      known[entry.byte + byte] = entry.word.slice(8 * byte, 8);
  }
  known_bytes_.try_emplace(key_of(page.leaf), std::move(known));
  return page;
}

Word NetworkLowering::element(const PageLeaf& page, uint32_t byte, unsigned width) {
  const auto known = known_bytes_.find(key_of(page.leaf));
  if (known == known_bytes_.end()) return arrays_.element(page, byte, width);
  Word word;
  for (uint32_t at = byte; at < byte + width / 8; ++at)
    word = word.joined(known->second.contains(at) ? known->second.at(at) : arrays_.element(page, at, 8));
  return word;
}

NetworkLowering::Elements NetworkLowering::elements_of(std::span<const PageLeaf> pages, uint32_t first,
                                                       unsigned width) {
  Elements elements{first * (runtime::lhe::kPageBytes * 8 / width)};
  for (const PageLeaf& page : pages) {
    for (uint32_t byte = 0; byte < page.bytes; byte += width / 8)
      elements.values.push_back(network_.read(backend_, element(page, byte, width)));
  }
  return elements;
}

PageLeaf NetworkLowering::page_of(std::span<const Signals> elements) {
  std::vector<Arrays::Entry> entries;
  uint32_t bytes = 0;
  for (const Signals& bits : elements) {
    entries.push_back({bytes, network_.word_of(backend_, bits)});
    bytes += bits.size() / 8;
  }
  return patch({}, bytes, entries, true);
}

/// The element whose number is `from` but for its low `bits`.
Signals NetworkLowering::pick(const Elements& elements, const Signals& index, uint32_t from, unsigned bits) {
  if (bits-- == 0) return elements.values[from - elements.first];
  const uint32_t middle = from + (1U << bits);
  if (!elements.meet(from, bits)) return pick(elements, index, middle, bits);
  const Signals zero = pick(elements, index, from, bits);
  return elements.meet(middle, bits) ? choose(index[bits], pick(elements, index, middle, bits), zero) : zero;
}

Word NetworkLowering::load(std::span<const PageLeaf> pages, uint32_t first, const Word& index,
                           unsigned width) {
  const Elements elements = elements_of(pages, first, width);
  return result(pick(elements, network_.read(backend_, index), 0, std::bit_width(elements.end() - 1)));
}

/// The mirror of `pick`. `hit` says that the store happens, to one of these elements.
void NetworkLowering::put(Elements& elements, const Signals& index, uint32_t from, unsigned bits, Signal hit,
                          const Signals& value) {
  if (!elements.meet(from, bits)) return;
  if (bits-- == 0) {
    Signals& element = elements.values[from - elements.first];
    element = choose(hit, value, element);
    return;
  }
  put(elements, index, from, bits, choose(index[bits], {0}, {hit})[0], value);
  put(elements, index, from + (1U << bits), bits, choose(index[bits], {hit}, {0})[0], value);
}

std::vector<PageLeaf> NetworkLowering::store(std::span<const PageLeaf> pages, uint32_t first,
                                             const Word& index, const Word& inside, const Word& value) {
  Elements elements = elements_of(pages, first, value.width);
  const Signals position = network_.read(backend_, index);
  const Signal hit = any(inside);
  put(elements, position, 0, std::bit_width(elements.end() - 1), hit, network_.read(backend_, value));
  std::vector<PageLeaf> stored;
  std::span<const Signals> left = elements.values;
  for (const PageLeaf& page : pages) {
    const size_t count = page.bytes * 8 / value.width;
    stored.push_back(page_of(left.first(count)));
    left = left.subspan(count);
  }
  return stored;
}

PageLeaf NetworkLowering::select(const Word& condition, const PageLeaf& yes, const PageLeaf& no) {
  const Signal chooser = any(condition);
  Elements bytes = elements_of({&yes, 1}, 0, 8);
  std::ranges::transform(bytes.values, elements_of({&no, 1}, 0, 8).values, bytes.values.begin(),
                         [&](const Signals& one, const Signals& zero) { return choose(chooser, one, zero); });
  return page_of(bytes.values);
}

}  // namespace lutra::vm
