#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace lutra::vm {

/// A bit: twice the number of a variable, plus one if it is inverted. Variable 0 is the constant 0.
using Signal = uint32_t;
using Signals = std::vector<Signal>;

/// The variables among `signals`, not inverted, in the order in which they first appear.
Signals variables_in(std::span<const Signal> signals);

/// For each value of `variables`, the integer whose bits are `signals`. Other variables count as 0.
std::vector<uint64_t> assignments(std::span<const Signal> signals, std::span<const Signal> variables);

/// A function of a few signals, the first the lowest bit of its index.
struct Function {
  Signals inputs;
  std::vector<uint16_t> values;

  static Function of(Signal signal) { return {{signal}, {0, 1}}; }
  static Function choice(Signal condition, Signal one, Signal zero) {
    return {{zero, one, condition}, {0, 1, 0, 1, 0, 0, 1, 1}};
  }

  /// The same function of other inputs. Those of its own that they lack count as 0.
  Function over(Signals variables) const;
  /// Over only the variables that it depends on.
  Function reduced() const;
  Function bit(unsigned position) const;
  /// The signal that a function of one bit always equals, if there is one.
  std::optional<Signal> as_signal() const;
  /// Inverts a function of one bit if that makes its first value 0, and returns 1 if it did.
  Signal normalise();

  auto operator<=>(const Function&) const = default;
};

}  // namespace lutra::vm
