#pragma once

#include "bench/laurent/client.h"

namespace lutra::runtime::laurent {

/// The baby-step giant-step transform that the Laurent one replaces, with one key coefficient to a slot.
///
/// The small key is cut into blocks, each repeated along every row of slots. If the block's length divides
/// the row's, this is the paper's Algorithm 1 (Liu and Wang's). Otherwise the row ends in zeros, and it is
/// Algorithm 2. The blocks share their last rotations, which makes it quicker than the paper's repeated
/// calls.
class Baseline {
 public:
  /// `columns`, the length of a block, is at most that of a row. `client` must outlive this.
  Baseline(const Client& client, unsigned columns);

  /// As laurent_transform.
  Ciphertext transform(std::span<const Lwe> inputs) const;

 private:
  /// The column at a place in a row, or nothing in the padding.
  std::optional<unsigned> column_at(unsigned place) const;

  /// What multiplies a block once it has moved `giant` places, if the product then moves `baby` more.
  Plaintext diagonal(std::span<const Lwe> inputs, size_t block, unsigned giant, unsigned baby) const;

  const BootstrapKey* key_;
  unsigned columns_;
  unsigned rotations_;  ///< After this many places, every slot has met every column.
  unsigned baby_steps_;
  SwitchingKey baby_;
  SwitchingKey giant_;
  std::vector<Ciphertext> blocks_;
};

}  // namespace lutra::runtime::laurent
