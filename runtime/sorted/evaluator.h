#pragma once

#include "runtime/sorted/companion_switch.h"
#include "runtime/sorted/parameters.h"

namespace lutra::runtime::sorted {

/// A ciphertext, and a bound on the variance of its noise.
struct NoisyLwe {
  Lwe lwe;
  double noise = 0;
};

/// Bootstraps under the wide ring's key. An index of `bits` is an integer times scale_for(bits).
/// It is thread-safe, and each blind rotation uses every core.
class Evaluator {
 public:
  explicit Evaluator(files::Reader& reader) : key_(reader, default_parameters()) {}

  const BootstrapKey& key() const { return key_; }
  const NoiseModel& noise() const { return noise_; }

  /// The key switch and the companion switch, which spends all the noise that the failure rate leaves.
  /// Throws for an index that is too noisy for that rate.
  std::vector<Turns> switch_indexes(std::span<const NoisyLwe> indexes, unsigned bits) const;

  /// The programmable bootstrap: one of 2^bits values on the torus.
  NoisyLwe look_up(const Turns& index, std::span<const double> entries) const;

  /// The multi-value bootstrap: one blind rotation for any number of columns, each of 2^bits integers.
  /// The results are times `unit`, and their noise grows with the differences between neighbouring entries.
  std::vector<NoisyLwe> look_up_many(const Turns& index, std::span<const std::vector<uint8_t>> columns,
                                     double unit) const;

 private:
  BootstrapKey key_;
  NoiseModel noise_;
};

}  // namespace lutra::runtime::sorted
