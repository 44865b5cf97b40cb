#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "vm/optimise/words.h"

namespace lutra::vm {

/// A page of an array, in one leaf.
struct PageLeaf {
  Turned leaf;
  uint32_t bytes = 0;  ///< How many of its first bytes mean anything; 0 for no page.
  /// The input file and byte that it is, if its bits can be expanded with no refresh.
  std::optional<std::pair<uint32_t, uint32_t>> fresh;
};

/// Reads and writes pages, and refreshes them before their noise runs out.
class Arrays {
 public:
  explicit Arrays(Words& words) : words_(words), circuit_(words.circuit()) {}

  struct Entry {
    uint32_t byte;
    Word word;
  };

  Word element(const PageLeaf& page, uint32_t byte, unsigned width);
  /// `base` with `entries` in place of its own. A `lasting` page is left room for more noise.
  PageLeaf patch(const PageLeaf& base, uint32_t bytes, std::span<const Entry> entries, bool lasting);
  PageLeaf select(Bit condition, const PageLeaf& yes, const PageLeaf& no);
  /// The same page, with at most `most_noise`.
  PageLeaf within(const PageLeaf& page, double most_noise);

  /// Element `index` of an array whose pages from number `first` on are `pages`. Outside them it is junk.
  Word load(std::vector<PageLeaf> pages, uint32_t first, Word index, unsigned width);
  /// The pages after that element has become `value`, if `inside` is set.
  std::vector<PageLeaf> store(std::vector<PageLeaf> pages, uint32_t first, Word index, Bit inside,
                              const Word& value);

 private:
  /// The selectors of an index: those within a page, and those of the page's number.
  struct Access {
    std::vector<Edge> low, high;
    int stride;
    uint32_t first;
    double depth;
  };
  Access prepare(std::span<PageLeaf> pages, uint32_t first, Word& index, unsigned width, double most_depth);
  std::optional<Turned> pick_page(std::span<const PageLeaf> pages, const Access& access, uint32_t from,
                                  size_t bits);
  Turned fetch(std::span<const PageLeaf> pages, const Access& access);
  void deliver(std::span<PageLeaf> pages, const Access& access, uint32_t from, size_t bits, Turned change);
  void append_clean(std::vector<Turned>& terms, const Word& word, uint32_t byte, double most_noise);
  void append_removal(std::vector<Turned>& terms, Turned page, uint32_t byte, unsigned width);
  Turned changed(Turned page, Turned change);

  Words& words_;
  Circuit& circuit_;
  std::unordered_map<uint64_t, Turned> refreshed_;
};

}  // namespace lutra::vm
