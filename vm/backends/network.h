#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "vm/backends/function.h"
#include "vm/dispatch.h"
#include "vm/optimise/words.h"

namespace lutra::vm {

/// What a window might compute on the table backends, bit by bit. Which bits share a limb is settled only
/// when the plan is written, so wiring is free.
///
/// Gates and exits are leaves of the circuit too, which decides what is needed and in which order.
class Network {
 public:
  /// Functions of the same variables, which one table can evaluate together.
  struct Gate {
    Backend backend;
    Signals inputs;
    Turned leaf;
    uint32_t line;
  };

  /// Where a bit from outside the backend is.
  struct Entry {
    Bit bit;
    bool fresh = false;
    uint32_t source = 0, byte = 0;  ///< If it is `fresh`.
    Turned digit;                   ///< If it is not.
    unsigned position = 0;          ///< In the byte or the digit.

    /// Names the byte or the digit.
    uint64_t place() const { return fresh ? uint64_t{source} << 32 | byte : key_of(digit); }
  };

  struct Variable {
    std::optional<Entry> entry;
    uint32_t gate = 0;             ///< If it is no entry.
    std::vector<uint16_t> values;  ///< Over the gate's inputs.
  };

  /// Two bits that a gate gives to `lhe` as a digit.
  struct Exit {
    uint32_t gate;
    std::vector<uint16_t> values;
    Turned leaf;
  };

  Network(Words& words, const Catalogue& catalogue)
      : words_(words), circuit_(words.circuit()), catalogue_(catalogue) {}

  /// The bits of a word. Those that `backend` made itself are used with no conversion.
  Signals read(Backend backend, const Word& word);
  /// A function of one bit, whose inputs are distinct variables and fit one table.
  Signal compute(Backend backend, Function function);
  /// The word with these bits, for any backend.
  Word word_of(Backend backend, const Signals& bits);

  const Variable& variable(Signal signal) const { return variables[signal / 2]; }

  std::vector<Gate> gates;
  std::vector<Variable> variables{1};
  std::vector<Exit> exits;

 private:
  bool is_computed(Signal signal) const { return signal > 1 && !variable(signal).entry; }
  Signal read_bit(Backend backend, const Word& word, unsigned position);
  Signal enter(const Entry& entry);
  uint32_t gate_of(Backend backend, const Signals& inputs);
  Function definition_of(Signal signal) const;
  Turned leave(Backend backend, Signal low, Signal high);

  Words& words_;
  Circuit& circuit_;
  const Catalogue& catalogue_;
  std::map<std::pair<Backend, Signals>, uint32_t> gates_;
  std::map<std::pair<uint32_t, std::vector<uint16_t>>, Signal> computed_;
  std::map<std::pair<uint32_t, std::vector<uint16_t>>, Turned> left_;
  std::map<std::tuple<bool, uint64_t, unsigned>, Signal> entered_;
  std::unordered_map<uint32_t, Signal> by_selector_;  ///< What the cuts of exits stand for.
};

}  // namespace lutra::vm
