#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/memory.h"

/// What the kernels need that does not depend on the instruction set.
namespace lutra::runtime {

/// The transform folds a real polynomial into a complex one modulo X^(N/2) - i and splits that modulus down
/// to its roots, so it needs no twist and no reordering. A block modulo X^4m - w^4 splits into the four
/// modulo X^m - w i^q, and so has the single twiddle w.
struct Twiddles {
  Twiddles(unsigned ring_degree, unsigned lanes);

  unsigned degree;
  Buffer<double> of_block;  ///< w, w^2, w^3 of block b in a layer of n blocks, from 6 (n + b) on.
  Buffer<double> sixteens;  ///< For the blocks of 16 points, as vectors in which each fills four lanes.
  Buffer<double> fours;     ///< For the blocks of 4 points, as vectors with one block in each lane.
  Buffer<double> roots;     ///< e^(i pi t / N) for t below 2N.
  std::vector<uint32_t> fourth_powers;  ///< For each block of 4 points, the root that X^4 equals there.
};

/// Made on first use. Refuses a degree that is out of range or not a power of two.
const Twiddles& twiddles_for(unsigned degree, unsigned lanes);

/// This thread's scratch for one kernel call. It moves only when it has to grow.
double* kernel_scratch(size_t doubles);

}  // namespace lutra::runtime
