#include "vm/optimise/lazy_word.h"

#include <algorithm>

#include "isa/instructions.h"

namespace lutra::vm {

void Tournament::enter(Words& words, Word word) {
  while (winners_.size() > 1 && winners_.back().second == winners_[winners_.size() - 2].second)
    play_last_two(words, true);
  winners_.emplace_back(std::move(word), 1);
}

Word Tournament::finish(Words& words, bool bits_wanted) {
  while (winners_.size() > 1) play_last_two(words, bits_wanted || winners_.size() > 2);
  return winners_[0].first;
}

void Tournament::play_last_two(Words& words, bool bits_wanted) {
  auto [y, beaten] = std::move(winners_.back());
  winners_.pop_back();
  auto& [x, total] = winners_.back();
  const Bit less = words.less(x, y, isa::is_signed(op_));
  x = words.select(op_ == isa::Op::Min || op_ == isa::Op::Smin ? less : inverse(less), x, y, bits_wanted);
  total += beaten;
}

unsigned LazyWord::columns() const {
  unsigned bits = std::clamp(usage.low_bits, 1U, word.width);
  // To copy a sign takes its refresh.
  const Narrowing narrowing = narrowing_of(facts, word.width);
  if (!narrowing.is_signed || usage.bits_wanted) bits = std::clamp(narrowing.bits, 1U, bits);
  return bits + bits % 2;
}

Word& LazyWord::force(Words& words) {
  if (sum || tournament) {
    const uint32_t user = words.circuit().set_line(line);
    if (sum) {
      const Word low = evaluate(words, *std::exchange(sum, std::nullopt), 0, columns(), usage.bits_wanted);
      const bool is_signed = narrowing_of(facts, word.width).is_signed && low.width < usage.low_bits;
      const unsigned rest = word.width - low.width;
      word = is_signed ? low.slice(0, word.width, low.sign())
                       : low.joined(Word::constant(word.width, facts.ones).slice(low.width, rest));
    } else {
      word = std::exchange(tournament, std::nullopt)->finish(words, usage.bits_wanted);
    }
    narrow();
    words.circuit().set_line(user);
  }
  if (usage.bits_read) word.unrefreshed = false;  // Bits that are read anyway cost nothing more to select.
  return word;
}

Sum LazyWord::take_sum(Words& words) {
  if (!sum) return Sum::of(force(words));
  if (++taken < usage.users) return *sum;
  return *std::exchange(sum, std::nullopt);
}

// A digit with one bit changed is no longer the one in its leaf, and has to be made from selectors. So only
// whole digits are changed, unless the bits are read anyway.
void LazyWord::narrow() {
  if (!usage.bits_wanted) return;
  const Narrowing narrowing = narrowing_of(facts, word.width);
  const uint64_t above = narrowing.is_signed ? 0 : ~isa::all_ones(narrowing.bits);
  const uint64_t known = facts.zeros | facts.ones | above;
  for (unsigned i = 0; i < word.width; ++i) {
    if (usage.bits_read ? known >> i & 1 : (known >> (i & ~1U) & 3) == 3) {
      word.bits[i] = {static_cast<Edge>(facts.ones >> i & 1)};
    } else if (usage.bits_read && narrowing.is_signed && i >= narrowing.bits) {
      word.bits[i] = word.bits[narrowing.bits - 1];
    }
  }
}

}  // namespace lutra::vm
