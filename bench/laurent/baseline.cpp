#include "bench/laurent/baseline.h"

#include <bit>

namespace lutra::runtime::laurent {

Baseline::Baseline(const Client& client, unsigned columns)
    : key_(&client.key()),
      columns_(columns),
      rotations_(columns + key_->slots.row_length() % columns),
      baby_steps_(std::bit_ceil(static_cast<unsigned>(std::ceil(std::sqrt(rotations_))))),
      baby_(client.switching_key(key_->slots.rotation(1))),
      giant_(client.switching_key(key_->slots.rotation(baby_steps_))) {
  const Slots& slots = key_->slots;
  const Modulus plain(key_->ring.parameters().plain_modulus());
  const std::span<const int8_t> secret = client.small_secret();
  for (size_t first = 0; first < secret.size(); first += columns) {
    Residues values(slots.count);
    for (unsigned slot = 0; slot < slots.count; ++slot) {
      const std::optional<unsigned> column = column_at(slot % slots.row_length());
      if (column && first + *column < secret.size())
        values[slot] = plain.from_signed(secret[first + *column]);
    }
    blocks_.push_back(client.encrypt(slots.encode(values)));
  }
}

std::optional<unsigned> Baseline::column_at(unsigned place) const {
  if (place >= key_->slots.row_length() / columns_ * columns_) return std::nullopt;
  return place % columns_;
}

Plaintext Baseline::diagonal(std::span<const Lwe> inputs, size_t block, unsigned giant, unsigned baby) const {
  const Modulus plain(key_->ring.parameters().plain_modulus());
  const unsigned length = key_->slots.row_length();
  Residues values(key_->slots.count);
  for (unsigned slot = 0; slot < inputs.size(); ++slot) {
    const auto source = [&](unsigned places) { return (slot + length - places % length) % length; };
    const std::optional<unsigned> column = column_at(source(giant + baby));
    // A slot takes each column when it first meets it, and passes over the padding.
    bool is_new = column && block * columns_ + *column + 1 < inputs[slot].size();
    for (unsigned places = 0; is_new && places < giant + baby; ++places) {
      is_new = column_at(source(places)) != column;
    }
    if (!is_new) continue;
    const uint32_t mask = switch_word(inputs[slot][block * columns_ + *column], plain.value());
    values[slot / length * length + source(baby)] = plain.subtract(0, mask);
  }
  return key_->slots.encode(values);
}

Ciphertext Baseline::transform(std::span<const Lwe> inputs) const {
  const Bgv& bgv = key_->bgv;
  std::vector<Ciphertext> sums;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    std::vector<Ciphertext> moved;
    moved.push_back(bgv.copy(blocks_[block]));
    while (moved.size() * baby_steps_ < rotations_) moved.push_back(bgv.substitute(moved.back(), giant_));
    for (unsigned baby = 0; baby < baby_steps_; ++baby) {
      std::vector<Plaintext> diagonals(moved.size());
      for (unsigned j = 0; j < moved.size(); ++j)
        diagonals[j] = diagonal(inputs, block, j * baby_steps_, baby);
      Ciphertext term = bgv.dot(moved, diagonals);
      if (block == 0) {
        sums.push_back(std::move(term));
      } else {
        bgv.add(sums[baby], term);
      }
    }
  }
  for (size_t baby = baby_steps_ - 1; baby > 0; --baby)
    bgv.add(sums[baby - 1], bgv.substitute(sums[baby], baby_));
  Residues bodies;
  for (const Lwe& input : inputs) bodies.push_back(switch_word(input.back(), sums[0].plain));
  bgv.add(sums[0], key_->slots.encode(bodies));
  bgv.settle(sums[0]);
  return std::move(sums[0]);
}

}  // namespace lutra::runtime::laurent
