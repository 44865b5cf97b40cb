#pragma once

#include <unordered_map>
#include <vector>

#include "vm/optimise/arrays.h"
#include "vm/optimise/carry.h"
#include "vm/optimise/emitter.h"

namespace lutra::vm {

/// Brings what the previous window left into a circuit.
class Importer {
 public:
  Importer(Words& words, const Carry& carry) : words_(words), circuit_(words.circuit()), carry_(carry) {}

  Word word(uint32_t index);
  PageLeaf page(uint32_t index);

 private:
  Turned leaf(const Carry::Leaf& carried);

  Words& words_;
  Circuit& circuit_;
  const Carry& carry_;
  std::unordered_map<uint32_t, uint32_t> selectors_;  ///< By slot.
};

/// Gathers what a window leaves for the next.
class Exporter {
 public:
  /// With `ready`, every bit is left as a selector.
  Exporter(Words& words, Arrays& arrays, bool ready)
      : words_(words), circuit_(words.circuit()), arrays_(arrays), ready_(ready) {}

  void add(Word word);
  void add(const PageLeaf& page);

  /// What the plan must make for them.
  const std::vector<Turned>& leaves() const { return leaves_; }
  const std::vector<uint32_t>& selectors() const { return selectors_; }

  /// Fills in the plan's exports.
  Carry finish(Emitter& emitter, Plan& plan);

 private:
  Carry::Leaf keep(Turned leaf);

  Words& words_;
  Circuit& circuit_;
  Arrays& arrays_;
  bool ready_;
  /// Until `finish`, its leaves are the circuit's, and its slots are selectors' numbers.
  Carry carry_;
  std::vector<Turned> leaves_;
  std::vector<uint32_t> selectors_;
};

}  // namespace lutra::vm
