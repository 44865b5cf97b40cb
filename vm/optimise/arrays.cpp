#include "vm/optimise/arrays.h"

#include <algorithm>

namespace lutra::vm {

using runtime::lhe::kPageBytes;

Word Arrays::element(const PageLeaf& page, uint32_t byte, unsigned width) {
  Word word = Words::unknown(width);
  for (unsigned digit = 0; digit < word.digits(); ++digit) {
    Circuit::Cut cut{.digit = turned(page.leaf, -(byte + place_of_digit(digit)))};
    if (page.fresh)
      cut.origin = Circuit::Cut::Fresh{page.fresh->first, page.fresh->second + byte + digit / 4, digit % 4};
    if (cut.digit.is_plain) {
      const unsigned from = -cut.digit.turn & (2 * kDegree - 1);
      const unsigned eighths = circuit_.plains[cut.digit.index][from % kDegree];
      word.bits[2 * digit].edge = eighths == 3 || eighths == 5;
      word.bits[2 * digit + 1].edge = (eighths > 4) != (from >= kDegree);
    }
    words_.bind(word, digit, cut);
  }
  word.unrefreshed = !page.fresh;
  return word;
}

/// Appends terms that hold `word` at `byte`, and nothing anywhere else.
void Arrays::append_clean(std::vector<Turned>& terms, const Word& word, uint32_t byte, double most_noise) {
  const Digits digits = words_.digits(word, most_noise);
  for (unsigned first = 0; first < word.digits(); first += 4) {
    const auto is_constant_digit = [&](unsigned digit) {
      return is_constant(word.bits[2 * digit].edge) && is_constant(word.bits[2 * digit + 1].edge);
    };
    bool together = !digits[first].is_plain;
    for (unsigned i = 1; i < 4; ++i)
      together = together && digits[first + i] == turned(digits[first], -place_of_digit(i));
    for (unsigned digit = first; digit < first + (together ? 1 : 4); ++digit) {
      const Turned clean =
          !together && is_constant_digit(digit)
              ? circuit_.constant_digit(word.bits[2 * digit + 1].edge, word.bits[2 * digit].edge)
              : circuit_.trace(digits[digit], together ? 4 : 1);
      terms.push_back(turned(clean, byte + place_of_digit(digit)));
    }
  }
}

/// Appends terms that cancel a word of `page`, its noise included.
void Arrays::append_removal(std::vector<Turned>& terms, Turned page, uint32_t byte, unsigned width) {
  for (uint32_t at = byte; at < byte + width / 8; ++at) {
    terms.push_back(negated(turned(circuit_.trace(turned(page, -at), 4), at)));
  }
}

/// The sum of a page and a change whose `noise` is that of the elements it leaves.
Turned Arrays::changed(Turned page, Turned change) {
  const double noise = std::max(circuit_.noise(page) + circuit_.floor(change), circuit_.noise(change));
  return circuit_.add({page, change}, noise, noise);
}

PageLeaf Arrays::patch(const PageLeaf& base, uint32_t bytes, std::span<const Entry> entries, bool lasting) {
  if (base.bytes > 0 && entries.empty()) return base;
  std::vector<Turned> terms;
  const double most_noise =
      lasting ? std::max(circuit_.budget() / 3, base.bytes > 0 ? circuit_.noise(base.leaf) : 0)
              : circuit_.budget();
  for (const Entry& entry : entries)
    append_clean(terms, entry.word, entry.byte, std::min(most_noise, circuit_.budget()));
  const Turned added = circuit_.add_disjoint(std::move(terms));
  if (base.bytes == 0) return {added, bytes};

  const Turned page = within(base, circuit_.budget()).leaf;
  terms = {added};
  for (const Entry& entry : entries) append_removal(terms, page, entry.byte, entry.word.width);
  double floor = 0;
  for (const Turned term : terms) floor += circuit_.floor(term);
  return {changed(page, circuit_.add(std::move(terms), circuit_.noise(added) + floor, floor)), bytes};
}

PageLeaf Arrays::within(const PageLeaf& page, double most_noise) {
  if (const auto found = refreshed_.find(key_of(page.leaf)); found != refreshed_.end())
    return {found->second, page.bytes};
  if (circuit_.noise(page.leaf) <= most_noise) return page;
  std::vector<Turned> terms;
  constexpr double kFromSelectors = 8;  // Four digits of two CMuxes each, added up for one trace.
  for (uint32_t byte = 0; byte < page.bytes; ++byte)
    append_clean(terms, element(page, byte, 8), byte, kFromSelectors);
  return {refreshed_[key_of(page.leaf)] = circuit_.add_disjoint(std::move(terms)), page.bytes};
}

PageLeaf Arrays::select(Bit condition, const PageLeaf& yes, const PageLeaf& no) {
  const Edge chooser = words_.condition(condition);
  circuit_.flatten(std::array{chooser}, 1);
  const Turned one = within(yes, circuit_.budget() - 1).leaf;
  return {circuit_.branch(chooser, one, within(no, circuit_.budget() - 1).leaf), yes.bytes};
}

/// Leaves the pages room for the index's CMuxes and one more.
Arrays::Access Arrays::prepare(std::span<PageLeaf> pages, uint32_t first, Word& index, unsigned width,
                               double most_depth) {
  Access access{.stride = static_cast<int>(width / 8), .first = first, .depth = 0};
  const unsigned page_bits = std::countr_zero(kPageBytes / access.stride);
  const unsigned low_bits = std::bit_width(pages.front().bytes / access.stride - 1);
  const unsigned high_bits = pages.size() == 1 ? 0 : std::bit_width(first + pages.size() - 1);
  index = index.slice(0, high_bits == 0 ? low_bits : page_bits + high_bits);
  words_.cut(index);
  std::vector<Edge> edges;
  for (const Bit bit : index.used()) edges.push_back(bit.edge);
  double noisiest = 0;
  for (const PageLeaf& page : pages)
    noisiest = std::max(noisiest, circuit_.noise(within(page, circuit_.budget() + 1).leaf));
  circuit_.flatten(edges, std::min(most_depth, circuit_.budget() - 1 - noisiest));
  for (const Edge edge : edges) access.depth += circuit_.diagrams.depth(edge);
  access.low.assign(edges.begin(), edges.end() - high_bits);
  access.high.assign(edges.end() - high_bits, edges.end());
  if (high_bits == 0) access.first = 0;
  for (PageLeaf& page : pages) page = within(page, circuit_.budget() - access.depth - 1);
  return access;
}

/// The page whose number is `from` but for its low `bits`, if any such is given.
std::optional<Turned> Arrays::pick_page(std::span<const PageLeaf> pages, const Access& access, uint32_t from,
                                        size_t bits) {
  if (from >= access.first + pages.size() || from + (1U << bits) <= access.first) return std::nullopt;
  if (bits == 0) return pages[from - access.first].leaf;
  const std::optional<Turned> zero = pick_page(pages, access, from, bits - 1);
  const std::optional<Turned> one = pick_page(pages, access, from + (1U << (bits - 1)), bits - 1);
  if (!zero || !one) return zero ? zero : one;
  return circuit_.branch(access.high[bits - 1], *one, *zero);
}

Turned Arrays::fetch(std::span<const PageLeaf> pages, const Access& access) {
  Turned leaf = *pick_page(pages, access, 0, access.high.size());
  for (size_t bit = 0; bit < access.low.size(); ++bit) {
    leaf = circuit_.branch(access.low[bit], turned(leaf, -(access.stride << bit)), leaf);
  }
  return leaf;
}

Word Arrays::load(std::vector<PageLeaf> pages, uint32_t first, Word index, unsigned width) {
  const Access access = prepare(pages, first, index, width, circuit_.budget() * 0.75);
  return element({fetch(pages, access)}, 0, width);
}

/// The mirror of `pick_page`: every page but the one picked is changed by zero.
void Arrays::deliver(std::span<PageLeaf> pages, const Access& access, uint32_t from, size_t bits,
                     Turned change) {
  if (from >= access.first + pages.size() || from + (1U << bits) <= access.first) return;
  if (bits == 0) {
    PageLeaf& page = pages[from - access.first];
    page = {changed(page.leaf, change), page.bytes};
    return;
  }
  const Edge bit = access.high[bits - 1];
  deliver(pages, access, from, bits - 1, circuit_.branch(bit, circuit_.zero(), change));
  deliver(pages, access, from + (1U << (bits - 1)), bits - 1, circuit_.branch(bit, change, circuit_.zero()));
}

std::vector<PageLeaf> Arrays::store(std::vector<PageLeaf> pages, uint32_t first, Word index, Bit inside,
                                    const Word& value) {
  // Every CMux here adds noise to the whole array, so all the selectors are real.
  const Edge guard = words_.condition(inside);
  circuit_.flatten(std::array{guard}, 1);
  const Access access = prepare(pages, first, index, value.width, 0);

  // The change is new - old. Adding it cancels the old element's noise, but not what fetching it added. The
  // new value may be the old one negated, by this very fetch: that error is then doubled, and its variance
  // counts four times.
  std::vector<Turned> terms;
  append_clean(terms, value, 0,
               std::max(circuit_.budget() / 6, circuit_.noise(pages.front().leaf) - access.depth - 1));
  terms = {circuit_.add_disjoint(std::move(terms))};
  const double noise = circuit_.noise(terms[0]) + 3 * access.depth;
  append_removal(terms, fetch(pages, access), 0, value.width);
  double floor = 0;
  for (const Turned term : terms) floor += circuit_.floor(term);
  Turned change =
      circuit_.branch(guard, circuit_.add(std::move(terms), noise + floor, floor), circuit_.zero());
  for (size_t bit = 0; bit < access.low.size(); ++bit) {
    change = circuit_.branch(access.low[bit], turned(change, access.stride << bit), change);
  }
  deliver(pages, access, 0, access.high.size(), change);
  return pages;
}

}  // namespace lutra::vm
