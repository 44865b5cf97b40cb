#include "runtime/sorted/companion_switch.h"

#include <algorithm>
#include <queue>

#include "runtime/core/torus.h"

namespace lutra::runtime::sorted {
namespace {

/// Turns are held in the top bits of 32-bit words here.
class Rounding {
 public:
  Rounding(std::span<const uint32_t> masks, unsigned shift, unsigned extension)
      : masks_(masks), shift_(shift), extension_(extension) {
    for (size_t i = 0; i < masks.size(); ++i) {
      rounded_.push_back(nearest(i, 1));
      variance_ += variance_of(i, rounded_[i]);
    }
  }

  void move_companions(double budget) {
    if (variance_ >= budget) return;
    for (size_t i = 0; i < masks_.size(); ++i) offer_move(i);
    while (!moves_.empty()) {
      const Move move = moves_.top();
      moves_.pop();
      if (variance_ + move.added > budget) continue;
      variance_ += move.added;
      rounded_[move.mask] = move.to;
      offer_move(move.mask);
    }
  }

  /// Half of the masks' errors go into the body: each key bit is then 1/2 give or take 1/2.
  Turns finish(uint32_t body) const {
    Turns turns = {.extension = extension_, .variance = variance_};
    int64_t drift = 0;
    for (size_t i = 0; i < masks_.size(); ++i) {
      drift += static_cast<int32_t>(rounded_[i] - masks_[i]);
      turns.masks.push_back(rounded_[i] >> shift_);
    }
    turns.body = (body + static_cast<uint32_t>(drift / 2)) >> shift_;
    return turns;
  }

 private:
  struct Move {
    double price = 0;  ///< Variance for each CMux saved.
    double added = 0;
    size_t mask = 0;
    uint32_t to = 0;

    bool operator<(const Move& other) const { return price > other.price; }
  };

  uint32_t nearest(size_t mask, unsigned spacing) const {
    const uint32_t step = spacing << shift_;
    return (masks_[mask] + step / 2) & -step;
  }

  double variance_of(size_t mask, uint32_t rounded) const {
    const double error = to_real(rounded - masks_[mask]);
    return error * error / 4;
  }

  unsigned spacing_at(uint32_t rounded) const { return spacing_of(rounded >> shift_, extension_); }

  /// Queues the best move of a mask from where it is now.
  void offer_move(size_t mask) {
    const unsigned now = spacing_at(rounded_[mask]);
    Move best;
    for (unsigned spacing = 2 * now; spacing <= extension_; spacing *= 2) {
      const uint32_t to = nearest(mask, spacing);
      const unsigned saved = extension_ / now - extension_ / spacing_at(to);
      const double added = variance_of(mask, to) - variance_of(mask, rounded_[mask]);
      if (spacing == 2 * now || added / saved < best.price) best = {added / saved, added, mask, to};
    }
    if (now < extension_) moves_.push(best);
  }

  std::span<const uint32_t> masks_;
  unsigned shift_;
  unsigned extension_;
  std::vector<uint32_t> rounded_;
  double variance_ = 0;
  std::priority_queue<Move> moves_;
};

}  // namespace

Turns companion_switch(std::span<const uint32_t> ciphertext, unsigned degree, unsigned extension,
                       double budget) {
  Rounding rounding(ciphertext.first(ciphertext.size() - 1), 31 - std::countr_zero(degree * extension),
                    extension);
  rounding.move_companions(budget);
  return rounding.finish(ciphertext.back());
}

}  // namespace lutra::runtime::sorted
