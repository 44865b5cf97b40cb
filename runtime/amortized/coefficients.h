#pragma once

#include <array>
#include <vector>

#include "runtime/table_backend.h"

/// Intra-coefficient batching: the indexes of narrow jobs lie side by side in one message, and every result
/// of all of them is read off that message's one rotation.
namespace lutra::runtime::amortized {

inline constexpr unsigned kMessageBits = 4;
inline constexpr unsigned kMessageValues = 1U << kMessageBits;

/// What 1 stands for in a message, which lies under a padding bit, and in a limb.
inline constexpr double kUnit = 0.5 / kMessageValues;

/// A job whose index starts at bit `offset` of a message.
struct Placement {
  const TableJob* job = nullptr;
  unsigned offset = 0;
};

using Coefficient = std::vector<Placement>;

/// Puts every job in a coefficient, and uses as few as there can be.
std::vector<Coefficient> share_coefficients(std::span<const TableJob> jobs);

/// How many that gives.
size_t count_coefficients(std::span<const TableUse> uses);

/// One result as a function of the whole message, in units: where it starts, and how it changes from each
/// message to the next, the short way round the torus.
struct Staircase {
  int start = 0;
  std::array<int, kMessageValues - 1> rises{};
};

Staircase staircase_of(const LimbTable::Output& output, unsigned offset);

}  // namespace lutra::runtime::amortized
