#pragma once

#include <map>
#include <unordered_map>

#include "isa/recipe.h"
#include "vm/backends/network.h"
#include "vm/backends/split.h"
#include "vm/graph.h"
#include "vm/optimise/table_lowering.h"

namespace lutra::vm {

/// What a node takes on a table backend.
struct NodeQuote {
  bool taken = false;
  double seconds = 0;
  unsigned digits = 0;  ///< Those of its result that are not constant.
};

/// Turns the graph's operations into a network of tables that the table backends take. Arrays take a
/// selection for each element.
class NetworkLowering final : public TableLowering {
 public:
  /// `backends` has one for each node, and `quotes` gets one for each.
  NetworkLowering(Words& words, Arrays& arrays, const Catalogue& catalogue, std::span<const Backend> backends,
                  std::vector<NodeQuote>& quotes)
      : network_(words, catalogue),
        circuit_(words.circuit()),
        arrays_(arrays),
        catalogue_(catalogue),
        backends_(backends),
        quotes_(quotes) {
    quotes.assign(backends.size(), {});
  }

  Backend take(size_t node) override;
  Word apply(const isa::Signature& signature, const std::array<Word, 3>& operands) override;
  Word look_up(const isa::Elements& values, const Word& index, unsigned width) override;
  Word load(std::span<const PageLeaf> pages, uint32_t first, const Word& index, unsigned width) override;
  std::vector<PageLeaf> store(std::span<const PageLeaf> pages, uint32_t first, const Word& index,
                              const Word& inside, const Word& value) override;
  PageLeaf select(const Word& condition, const PageLeaf& yes, const PageLeaf& no) override;
  PageLeaf patch(const PageLeaf& base, uint32_t bytes, std::span<const Arrays::Entry> entries,
                 bool lasting) override;
  Word element(const PageLeaf& page, uint32_t byte, unsigned width) override;
  std::unique_ptr<GateEmitter> emitter(const std::vector<bool>& reached, Plan& plan,
                                       GateEmitter::Locate locate) const override;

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
  double seconds_of(const isa::Elements& values, unsigned width);
  Signals table(const Function& function, unsigned width);
  Signals wide_table(const Signals& inputs, const isa::Elements& values, unsigned width);
  Signals follow(const isa::Recipe& recipe, std::vector<Signals> sources);
  Signals choose(Signal condition, const Signals& one, const Signals& zero);
  Signal any(const Word& word);
  /// The result of the node in hand.
  Word result(const Signals& bits);

  Elements elements_of(std::span<const PageLeaf> pages, uint32_t first, unsigned width);
  PageLeaf page_of(std::span<const Signals> elements);
  Signals pick(const Elements& elements, const Signals& index, uint32_t from, unsigned bits);
  void put(Elements& elements, const Signals& index, uint32_t from, unsigned bits, Signal hit,
           const Signals& value);

  Network network_;
  const Circuit& circuit_;
  Arrays& arrays_;
  const Catalogue& catalogue_;
  std::span<const Backend> backends_;
  std::vector<NodeQuote>& quotes_;
  size_t node_ = 0;  ///< The one in hand.
  Backend backend_ = Backend::Auto;
  std::map<std::tuple<Backend, unsigned, std::vector<uint16_t>>, Netlist> netlists_;
  std::map<std::pair<unsigned, std::vector<uint16_t>>, isa::Recipe> trees_;
  std::unordered_map<uint64_t, std::map<uint32_t, Word>> known_bytes_;  ///< By the page's leaf.
};

}  // namespace lutra::vm
