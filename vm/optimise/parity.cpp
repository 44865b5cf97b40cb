// Free XOR: bits at the top of the torus add as XOR, so a parity of unrefreshed bits needs one refresh in
// all.
#include <algorithm>
#include <utility>

#include "vm/optimise/words.h"

namespace lutra::vm {

void Words::offer_top(Bit bit, Turned top, std::shared_ptr<const Ancestry> ancestry) {
  tops_.try_emplace(diagrams_.selector(bit.edge), Top{top, std::move(ancestry)});
}

Bit Words::add_up_parity(Bit bit, bool may_grow) {
  bit = resolve(bit);
  if (tops_.empty() || !diagrams_.is_composite(bit.edge)) return bit;

  // Where a node's two children are each other's inverse, the function is its selector XOR the rest.
  std::vector<Turned> terms;
  std::vector<Edge> others;
  std::vector<std::pair<const Ancestry*, std::vector<double>>> noises;  // By look-up.
  size_t saved = 0;
  Edge rest = bit.edge;
  for (; !is_constant(rest) && diagrams_.high(rest) == inverse(diagrams_.low(rest));
       rest = diagrams_.low(rest)) {
    const uint32_t selector = diagrams_.selector(rest);
    const auto top = tops_.find(selector);
    if (top == tops_.end()) {
      others.push_back(diagrams_.literal(selector, 0));
    } else if (std::erase(terms, top->second.leaf) == 0) {  // Twice the same is no bit.
      terms.push_back(top->second.leaf);
      const Ancestry* const look_up = top->second.ancestry.get();
      auto same = std::ranges::find(noises, look_up, [](const auto& entry) { return entry.first; });
      if (same == noises.end()) same = noises.insert(same, {look_up, {}});
      same->second.push_back(circuit_.noise(top->second.leaf));
      const Circuit::Cut& cut = circuit_.cuts[selector / 2];
      const size_t ceiling = kRefreshCmuxes / 2;
      saved +=
          cut.real ? ceiling : std::min(ceiling, diagrams_.nodes_of(cut.definitions[selector % 2]).size());
    }
  }
  if (saved <= kRefreshCmuxes || terms.empty()) return bit;
  NoiseSum sum;
  for (const auto& [ancestry, bits] : noises) sum.add(noise_of_bits(circuit_, bits), *ancestry);
  const double growth = 1 + 1.0 / static_cast<double>(terms.size());  // Of the deviation, by one term more.
  if (may_grow && sum.noise() * growth * growth < circuit_.budget() * kDigitShare) return bit;

  std::vector<Edge> remainder;
  const auto build = [&] {
    for (const Edge other : others) rest = diagrams_.differ(rest, other);
    return std::vector{rest};
  };
  if (!others.empty() && !trial(kRefreshCmuxes, build, remainder)) return bit;
  sum.add(diagrams_.depth(rest), ancestry_of(circuit_, std::array{rest}));
  const double noise = sum.noise();
  if (noise > circuit_.budget()) return bit;

  // An eighth, plus a half or not, is a digit whose two bits are both the parity.
  terms.push_back(
      circuit_.branch(rest, circuit_.constant_digit(true, true), circuit_.constant_digit(false, false)));
  const uint32_t selector = circuit_.add_cut({.digit = circuit_.add(std::move(terms), noise, noise)});
  const Bit parity{diagrams_.literal(selector, bit.position), bit.position};
  cut_bits_[bit.edge & ~1U] = {parity.edge ^ (bit.edge & 1), bit.position};
  return parity;
}

}  // namespace lutra::vm
