#include "vm/optimise/rotated_sum.h"

#include <algorithm>
#include <climits>
#include <span>
#include <utility>

namespace lutra::vm {
namespace {

/// So that a count's four digits share one table.
constexpr size_t kMostCounted = kDegree / 4 - 1;

unsigned digit_stride(const DigitTable& table) {
  return stride_of(table.digits(), table.most.value_or(kDegree - 1));
}

/// How many coefficients one step of its index takes, as a shift.
unsigned scale_of(const DigitTable& table) { return table.most ? 0 : kIndexBits - (table.to - table.low); }

/// What the part of `size` in its columns adds to its index.
int turn_of(const DigitTable& table, Weight size) {
  return static_cast<int>((size & low_columns(table.top)) >> table.low) << scale_of(table);
}

/// A digit with only a low bit is 1/8 or 3/8. Half a circle flips that bit if this much is added afterwards.
constexpr uint8_t kMiddleEighths = 2;

bool is_centred(const DigitTable& table) { return !table.most && table.ends_in_low_bit(); }

Plain polynomial_of(const DigitTable& table, Weight constant) {
  const auto base = static_cast<unsigned>((constant & low_columns(table.top)) >> table.low);
  const unsigned scale = scale_of(table);
  const unsigned most = table.most.value_or(kDegree - 1);
  Plain polynomial = {};
  for (unsigned column = table.from; column < table.to; column += 2) {
    uint8_t* const out = &polynomial[(column - table.from) / 2 * digit_stride(table)];
    for (unsigned index = 0; index <= most; ++index) {
      const unsigned bits = (base + (index >> scale)) >> (column - table.low);
      const uint8_t eighths = runtime::lhe::digit_eighths(column + 1 < table.to && (bits & 2) != 0, bits & 1);
      out[index] = is_centred(table) ? (eighths + 8 - kMiddleEighths) % 8 : eighths;
    }
  }
  return polynomial;
}

/// Fills in those of the table's bits that are undefined in `total`, which starts at `column`.
void read_digits(Words& words, const DigitTable& table, const Accumulator& accumulator, Word& total,
                 unsigned column) {
  Circuit& circuit = words.circuit();
  const auto plus = [&](Turned leaf, uint8_t eighths) {
    return circuit.add({leaf, circuit.plain({eighths})}, circuit.noise(leaf), circuit.floor(leaf));
  };
  for (unsigned at = table.from; at < table.to; at += 2) {
    Turned digit = accumulator.at((at - table.from) / 2 * digit_stride(table));
    if (is_centred(table)) digit = plus(digit, kMiddleEighths);
    words.bind(total, (at - column) / 2, {.digit = digit});
    // A comparison may want the inverse of a sign.
    if (at + 1 == table.to)
      words.remember(inverse(total.bits[at - column].edge), kFalse, plus(negated(digit), 2 * kMiddleEighths));
  }
}

}  // namespace

RotatedSum::RotatedSum(Words& words, const Sum& sum, const SumShape& shape)
    : words_(words), shape_(shape), constant_(sum.constant) {
  for (Summand summand : rows_of(words.circuit().diagrams, sum)) {
    const Weight up = summand.size & low_columns(shape.columns);
    const Weight down = -summand.size & low_columns(shape.columns);
    summand.falls = columns_set(down) < columns_set(up);
    summand.size = summand.falls ? down : up;
    if (summand.falls) constant_ -= down;
    entries_.push_back({summand});
  }
  if (const Slicing slicing = slice_remainder(); !slicing.obstacle()) {
    slices_ = slicing.slices();
    cost_ = slicing.cost();
    return;
  }
  split_into_powers();
  waiting_.resize(shape.columns);
  queue_entries();
  add_last_counters();
}

// No one rule for the last counters is best at every size. So a few are tried, and then smaller counters in
// place of each that the best has. Their costs are close, so the fewest refreshes win, which keeps their
// number smooth in the size. A trial takes only the entries that wait, however long the sum.
void RotatedSum::add_last_counters() {
  for (const Waiting& waiting : waiting_)
    open_.insert(open_.end(), waiting.entries.begin(), waiting.entries.end());
  std::ranges::sort(open_);
  first_unlisted_ = entries_.size();
  const std::vector<Waiting> waiting = waiting_;
  const size_t counters = counters_.size(), cost = cost_;

  LastCounters best, as_best{kMostCounted, {}, 15};
  std::pair least(SIZE_MAX, SIZE_MAX);
  const auto attempt = [&](const LastCounters& rule) {
    finish(rule);
    if (const std::pair price(refreshes(), cost_); price < least) {
      least = price, best = rule;
      as_best.counts.assign(shape_.columns, 0);
      for (const DigitTable& counter : std::span(counters_).subspan(counters))
        as_best.counts[counter.low] =
            std::max(as_best.counts[counter.low], (size_t{1} << 2 * counter.digits()) - 1);
    }
    for (const uint32_t entry : open_) entries_[entry].counter = kNone;
    entries_.resize(queued_ = first_unlisted_);
    counters_.resize(counters);
    waiting_ = waiting, cost_ = cost;
  };
  for (const size_t fewest : {15, 255}) {
    for (const size_t eighths : {8, 6, 5, 4, 3})
      attempt({kMostCounted * eighths / 8, std::vector<size_t>(shape_.columns), fewest});
  }
  for (unsigned column = 0; column < shape_.columns; ++column) {
    LastCounters rule = as_best;
    for (const size_t before = rule.counts[column]; const size_t count : {0, 15, 63}) {
      rule.counts[column] = count;
      if (count < before) attempt(rule);
    }
  }
  finish(best);
}

size_t RotatedSum::refreshes() const {
  size_t count = 0;
  for (const DigitTable& counter : counters_) count += counter.digits();
  for (const Slice& slice : slices_)
    count += (slice.carry_bits + 1) / 2 + (slice.guide_bits > 0 && !shape_.bits_wanted);
  return count;
}

void RotatedSum::finish(const LastCounters& rule) {
  for (unsigned column = 0; column < shape_.columns; ++column) {
    const size_t height = waiting_[column].entries.size();
    const size_t count = height > rule.tallest ? height : std::min(rule.counts[column], height);
    if (count <= static_cast<size_t>(std::bit_width(count))) continue;
    add_counter(column, count);
    queue_entries();
  }
  Slicing slicing = slice_remainder();
  for (; slicing.obstacle(); slicing = slice_remainder()) {
    const unsigned low = *slicing.obstacle();
    clear_obstacle(low + (waiting_[low + 1].depth > waiting_[low].depth), rule.fewest);
    queue_entries();
  }
  slices_ = slicing.slices();
  cost_ += slicing.cost();
}

void RotatedSum::split_into_powers() {
  for (const Entry& entry : std::exchange(entries_, {})) {
    // size (1 - t) = size - size t, and -t = (1 - t) - 1.
    if (entry.summand.falls) constant_ += entry.summand.size;
    for_each_signed_bit(entry.summand.size, shape_.columns, [&](unsigned column, bool negative) {
      Summand power = entry.summand;
      power.size = weight_of_column(column);
      power.falls ^= negative;
      if (power.falls) constant_ -= power.size;
      entries_.push_back({power});
    });
  }
}

/// Counters are filled in the order of the terms, so that each selector is needed only for a short while.
void RotatedSum::queue_entries() {
  for (; queued_ < entries_.size(); ++queued_) {
    const Summand summand = entries_[queued_].summand;
    const unsigned column = lowest_column(summand.size);
    const unsigned depth = summand.row_depth + summand.bit_depth;
    Waiting& waiting = waiting_[column];
    if (waiting.entries.size() == kMostCounted || waiting.depth + depth > words_.circuit().budget())
      add_counter(column, waiting.entries.size());
    waiting.entries.push_back(queued_);
    waiting.depth += depth;
  }
}

/// By the counter of fewest digits that will do, so that the cost grows in small steps.
void RotatedSum::clear_obstacle(unsigned column, size_t fewest) {
  const Waiting before = waiting_[column];
  const size_t entries = entries_.size();
  const size_t cost = cost_;
  for (size_t count = fewest; count < before.entries.size(); count = 4 * count + 3) {
    add_counter(column, count);
    if (slice_remainder().obstacle().value_or(UINT_MAX) > column) return;
    for (const uint32_t entry : before.entries) entries_[entry].counter = kNone;
    entries_.resize(entries);
    counters_.pop_back();
    waiting_[column] = before;
    cost_ = cost;
  }
  add_counter(column, before.entries.size());
}

/// For the first `count` entries that wait in the column.
void RotatedSum::add_counter(unsigned column, size_t count) {
  Waiting& waiting = waiting_[column];
  const uint32_t counter = counters_.size();
  unsigned depth = 0;
  for (const uint32_t entry : std::span(waiting.entries).first(count)) {
    entries_[entry].counter = counter;
    depth += entries_[entry].summand.row_depth + entries_[entry].summand.bit_depth;
  }
  waiting.entries.erase(waiting.entries.begin(), waiting.entries.begin() + static_cast<ptrdiff_t>(count));
  waiting.depth -= depth;
  const unsigned bits = std::min<unsigned>(std::bit_width(count), shape_.columns - column);
  counters_.push_back({column, column + 1, column, column + bits + bits % 2, count});
  for (unsigned bit = 0; bit < bits; ++bit)
    entries_.push_back({{.size = weight_of_column(column + bit), .row_depth = 1}, counter});
  cost_ += depth + kRefreshCmuxes * ((bits + 1) / 2);
}

Slicing RotatedSum::slice_remainder() const {
  std::vector<Summand> left;
  const auto take = [&](const Entry& entry) {
    if (entry.counter == kNone) left.push_back(entry.summand);
  };
  for (const uint32_t entry : open_) take(entries_[entry]);
  std::ranges::for_each(std::span(entries_).subspan(first_unlisted_), take);
  words_.circuit().effort.spend(left.size());
  return {left, constant_, shape_, words_.circuit().budget()};
}

// All the tables advance together, a row at a time, so that a selector is used while it is in the cache.
std::vector<Accumulator> RotatedSum::turn_tables() const {
  std::vector<DigitTable> tables = counters_;
  std::vector<std::vector<uint32_t>> turned_by(shape_.columns);
  for (const Slice& slice : slices_) {
    for (const DigitTable& table : slice.tables) {
      for (unsigned column = table.low; column < table.top; ++column)
        turned_by[column].push_back(tables.size());
      tables.push_back(table);
    }
  }
  std::vector<Accumulator> accumulators;
  accumulators.reserve(tables.size());
  for (size_t table = 0; table < tables.size(); ++table)
    accumulators.emplace_back(words_.circuit(),
                              polynomial_of(tables[table], table < counters_.size() ? 0 : constant_));

  std::vector<Word> counts(counters_.size());
  std::vector<size_t> last_entries(tables.size(), SIZE_MAX);
  std::vector<uint32_t> in_row;
  for (size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    Summand summand = entry.summand;
    if (entry.maker != kNone) {
      const DigitTable& counter = counters_[entry.maker];
      Word& count = counts[entry.maker];
      if (count.width == 0) {
        count = Words::unknown(std::min<unsigned>(std::bit_width(*counter.most), counter.to - counter.from));
        read_digits(words_, counter, accumulators[entry.maker], count, counter.from);
      }
      summand.row = count.bits[lowest_column(summand.size) - counter.from].edge;
    }
    const auto turn = [&](uint32_t table) {
      if (std::exchange(last_entries[table], index) == index) return;
      accumulators[table].add(summand, turn_of(tables[table], summand.size));
      in_row.push_back(table);
    };
    if (entry.counter != kNone) turn(entry.counter);
    for (Weight rest = summand.size; entry.counter == kNone && rest != 0; rest &= rest - 1)
      std::ranges::for_each(turned_by[lowest_column(rest)], turn);
    if (index + 1 < entries_.size() && entries_[index + 1].summand.row == summand.row) continue;
    for (const uint32_t table : in_row) accumulators[table].end_row(summand.row);
    in_row.clear();
  }
  accumulators.erase(accumulators.begin(), accumulators.begin() + std::ssize(counters_));
  return accumulators;
}

// Carries and guides come last, so that all else is done while they are being refreshed.
Word RotatedSum::build() const {
  std::vector<Accumulator> accumulators = turn_tables();
  Word result(shape_.columns);
  Word carry;
  for (auto accumulator = accumulators.begin(); const Slice& slice : slices_) {
    const Word guide = result.slice(slice.from - slice.guide_bits, slice.guide_bits).inverted();
    const Word& late = slice.takes_carry ? carry : guide;
    const unsigned column = slice.takes_carry ? slice.low : slice.from - slice.guide_bits;
    Word total = Words::unknown(std::min(slice.to, shape_.bits) - slice.from + slice.carry_bits);
    for (const DigitTable& table : slice.tables) {
      for (unsigned bit = 0; bit < late.width && column + bit < table.to; ++bit)
        accumulator->add_bit(late.bits[bit].edge, 1 << (column + bit - table.low + scale_of(table)));
      read_digits(words_, table, *accumulator++, total, slice.from);
    }
    for (unsigned at = slice.from; at < slice.to; ++at) {
      const Bit bit = total.bits[at - slice.from];
      if (bit.edge != Circuit::kUndefined) result.bits[at] = bit;
    }
    if (slice.makes_carry) carry = total.slice(slice.to - slice.from, slice.carry_bits);
  }
  result.unrefreshed = true;
  return result;
}

}  // namespace lutra::vm
