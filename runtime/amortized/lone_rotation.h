#pragma once

#include <span>

#include "runtime/amortized/parameters.h"

namespace lutra::runtime::amortized {

/// The classic key switch and blind rotation, between the same keys as a batch. A batch costs the same
/// however empty it is, so the messages that would leave one mostly empty come here.
class LoneRotation {
 public:
  static void write(files::Writer& writer, const Parameters& parameters, const GlweKey& output_key,
                    std::span<const int8_t> lone_key);

  LoneRotation(files::Reader& reader, const Parameters& parameters);

  /// Divides accumulator i by X to the power of 2N times the phase of ciphertext i, rounded down.
  void apply(std::span<const double> lwes, double* accumulators) const;

  /// Switches keys and moduli: fills the masks' turns and the body's of each of `count` ciphertexts.
  void to_turns(const double* lwes, size_t count, uint32_t* masks, uint32_t* bodies) const;

 private:
  OutputRing output_;
  unsigned dimension_;
  ModuleKeySwitch key_switch_;
  Matrices selectors_;
};

}  // namespace lutra::runtime::amortized
