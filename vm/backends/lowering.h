#pragma once

#include <map>
#include <unordered_map>

#include "isa/recipe.h"
#include "vm/backends/network.h"
#include "vm/backends/split.h"
#include "vm/optimise/arrays.h"

namespace lutra::vm {

/// Turns the graph's operations into tables that a table backend takes.
class TableLowering {
 public:
  TableLowering(Words& words, Arrays& arrays, const Catalogue& catalogue)
      : network_(words, catalogue), arrays_(arrays), catalogue_(catalogue) {}

  /// For the operations that follow.
  void set_backend(Backend backend) { backend_ = backend; }

  Word apply(const isa::Signature& signature, const std::array<Word, 3>& operands);
  Word look_up(const std::vector<uint16_t>& values, const Word& index, unsigned width);

  /// As those of `Arrays`, by a selection for each element.
  Word load(std::span<const PageLeaf> pages, uint32_t first, const Word& index, unsigned width);
  std::vector<PageLeaf> store(std::span<const PageLeaf> pages, uint32_t first, const Word& index,
                              const Word& inside, const Word& value);
  PageLeaf select(const Word& condition, const PageLeaf& yes, const PageLeaf& no);

  /// These two remember which words a page was made of, so that a backend gets its own bits back.
  PageLeaf patch(const PageLeaf& base, uint32_t bytes, std::span<const Arrays::Entry> entries, bool lasting);
  Word element(const PageLeaf& page, uint32_t byte, unsigned width);

  const Network& network() const { return network_; }
  /// The quotes of all the tables so far, needed or not.
  double seconds() const { return seconds_; }

 private:
  /// The elements of consecutive pages.
  struct Elements {
    uint32_t first;
    std::vector<Signals> values;

    uint32_t end() const { return first + values.size(); }
    bool meet(uint32_t from, unsigned bits) const { return from < end() && from + (1U << bits) > first; }
  };

  const Netlist& netlist_of(const std::vector<uint16_t>& values, unsigned width);
  double seconds_of(const isa::Recipe& recipe);
  Signals table(const Function& function, unsigned width);
  Signals follow(const isa::Recipe& recipe, std::vector<Signals> sources);
  Signals choose(Signal condition, const Signals& one, const Signals& zero);
  Signal any(const Word& word);

  Elements elements_of(std::span<const PageLeaf> pages, uint32_t first, unsigned width);
  PageLeaf page_of(std::span<const Signals> elements);
  Signals pick(const Elements& elements, const Signals& index, uint32_t from, unsigned bits);
  void put(Elements& elements, const Signals& index, uint32_t from, unsigned bits, Signal hit,
           const Signals& value);

  Network network_;
  Arrays& arrays_;
  const Catalogue& catalogue_;
  Backend backend_ = Backend::Auto;
  double seconds_ = 0;
  std::map<std::tuple<Backend, unsigned, std::vector<uint16_t>>, Netlist> netlists_;
  std::map<std::pair<unsigned, std::vector<uint16_t>>, isa::Recipe> trees_;
  std::unordered_map<uint64_t, std::map<uint32_t, Word>> known_bytes_;  ///< By the page's leaf.
};

}  // namespace lutra::vm
