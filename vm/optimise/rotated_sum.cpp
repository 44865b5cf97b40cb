#include "vm/optimise/rotated_sum.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace lutra::vm {
namespace {

/// So that a count's four digits share one table.
constexpr size_t kMostCounted = kDegree / 4 - 1;

/// Products that share a factor share its CMux, so each goes in the row of its commoner factor.
std::vector<Summand> rows_of(const Diagrams& diagrams, const Sum& sum) {
  std::unordered_map<Edge, uint32_t> products;
  for (const Sum::Term& term : sum.terms) {
    if (term.b.edge != kTrue) ++products[term.a.edge], ++products[term.b.edge];
  }
  std::vector<Summand> summands;
  for (const Sum::Term& term : sum.terms) {
    Edge row = term.a.edge;
    Edge bit = term.b.edge;
    if (bit != kTrue && products[bit] > 2 * products[row]) std::swap(row, bit);
    summands.push_back({row, bit, term.weight, false, static_cast<uint16_t>(diagrams.depth(row)),
                        static_cast<uint16_t>(diagrams.depth(bit))});
  }
  std::ranges::stable_sort(summands, {}, &Summand::row);
  return summands;
}

/// How far apart a table's digits lie: as in a page if they can, so that one CMux or trace serves them all.
unsigned stride_of(const DigitTable& table) {
  const unsigned count = (table.to - table.from) / 2;
  return table.most && *table.most < kDegree / 4 && count <= 4 ? kDegree / 4 : kDegree / count;
}

/// How many coefficients one step of its index takes, as a shift.
unsigned scale_of(const DigitTable& table) { return table.most ? 0 : kIndexBits - (table.to - table.low); }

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
  Slicing slicing = slice_remainder();
  if (slicing.obstacle()) {
    split_into_powers();
    waiting_.resize(shape.columns);
    for (queue_entries(); const std::optional<unsigned> column = (slicing = slice_remainder()).obstacle();
         queue_entries()) {
      add_counter(*column + (waiting_[*column + 1].depth > waiting_[*column].depth));
    }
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
      add_counter(column);
    waiting.entries.push_back(queued_);
    waiting.depth += depth;
  }
}

void RotatedSum::add_counter(unsigned column) {
  const Waiting taken = std::exchange(waiting_[column], {});
  const uint32_t counter = counters_.size();
  for (const uint32_t entry : taken.entries) entries_[entry].counter = counter;
  const unsigned bits = std::min<unsigned>(std::bit_width(taken.entries.size()), shape_.columns - column);
  counters_.push_back({column, column + 1, column, column + bits + bits % 2, taken.entries.size()});
  for (unsigned bit = 0; bit < bits; ++bit)
    entries_.push_back({{.size = weight_of_column(column + bit), .row_depth = 1}, counter});
  cost_ += static_cast<size_t>(taken.depth) + kRefreshCmuxes * ((bits + 1) / 2);
}

Slicing RotatedSum::slice_remainder() const {
  std::vector<Summand> left;
  for (const Entry& entry : entries_) {
    if (entry.counter == kNone) left.push_back(entry.summand);
  }
  words_.circuit().effort.spend(left.size());
  return {left, constant_, shape_, words_.circuit().budget()};
}

RotatedSum::Accumulator RotatedSum::start(const DigitTable& table, Weight constant) const {
  const auto base = static_cast<unsigned>((constant & low_columns(table.top)) >> table.low);
  const unsigned stride = stride_of(table);
  const unsigned scale = scale_of(table);
  Plain polynomial = {};
  for (unsigned column = table.from; column < table.to; column += 2) {
    uint8_t* const out = &polynomial[(column - table.from) / 2 * stride];
    for (unsigned index = 0; index <= table.most.value_or(kDegree - 1); ++index) {
      const unsigned bits = (base + (index >> scale)) >> (column - table.low);
      out[index] = runtime::lhe::digit_eighths(bits >> 1 & 1, bits & 1);
    }
  }
  return {table, words_.circuit().plain(polynomial)};
}

void RotatedSum::turn(Accumulator& accumulator, const Summand& summand) const {
  const DigitTable& table = accumulator.table;
  const int size = static_cast<int>((summand.size & low_columns(table.top)) >> table.low) << scale_of(table);
  if (size == 0) return;
  Operand& leaf = accumulator.with_row;
  if (!std::exchange(accumulator.in_row, true)) leaf = accumulator.leaf;
  leaf = words_.circuit().branch(summand.bit, turned(leaf, summand.falls ? size : -size), leaf);
  if (summand.falls) accumulator.offset += size;
}

void RotatedSum::end_row(Accumulator& accumulator, Edge row) const {
  if (!std::exchange(accumulator.in_row, false)) return;
  accumulator.leaf = turned(words_.circuit().branch(row, accumulator.with_row, accumulator.leaf),
                            -std::exchange(accumulator.offset, 0));
}

/// Fills in those of its digits' bits that are undefined in `total`, which starts at `column`.
void RotatedSum::read(const Accumulator& accumulator, Word& total, unsigned column) const {
  const DigitTable& table = accumulator.table;
  for (unsigned at = table.from; at < table.to; at += 2) {
    const int place = (at - table.from) / 2 * stride_of(table);
    words_.bind(total, (at - column) / 2, {.digit = turned(accumulator.leaf, -place)});
  }
}

// All the tables advance together, a row at a time, so that a selector is used while it is in the cache.
Word RotatedSum::build() const {
  std::vector<Accumulator> accumulators;
  accumulators.reserve(counters_.size());
  for (const DigitTable& counter : counters_) accumulators.push_back(start(counter, 0));
  std::vector<std::vector<uint32_t>> turned_by(shape_.columns);
  for (const Slice& slice : slices_) {
    for (const DigitTable& table : slice.tables) {
      for (unsigned column = table.low; column < table.top; ++column)
        turned_by[column].push_back(accumulators.size());
      accumulators.push_back(start(table, constant_));
    }
  }

  std::vector<Word> counts(counters_.size());
  std::vector<uint32_t> touched;
  for (size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    Summand summand = entry.summand;
    if (entry.maker != kNone) {
      const DigitTable& counter = counters_[entry.maker];
      Word& count = counts[entry.maker];
      if (count.width == 0) {
        count = Words::unknown(std::min<unsigned>(std::bit_width(*counter.most), counter.to - counter.from));
        read(accumulators[entry.maker], count, counter.from);
      }
      summand.row = count.bits[lowest_column(summand.size) - counter.from].edge;
    }
    std::vector<uint32_t> tables = {entry.counter};
    if (entry.counter == kNone) {
      tables.clear();
      for (Weight rest = summand.size; rest != 0; rest &= rest - 1) {
        for (const uint32_t table : turned_by[lowest_column(rest)]) {
          if (tables.empty() || std::ranges::find(tables, table) == tables.end()) tables.push_back(table);
        }
      }
    }
    for (const uint32_t table : tables) turn(accumulators[table], summand);
    touched.insert(touched.end(), tables.begin(), tables.end());
    if (index + 1 < entries_.size() && entries_[index + 1].summand.row == summand.row) continue;
    for (const uint32_t table : touched) end_row(accumulators[table], summand.row);
    touched.clear();
  }

  // Carries and guides come last, so that all else is done while they are being refreshed.
  Word result(shape_.columns);
  Word carry;
  auto accumulator = accumulators.begin() + std::ssize(counters_);
  for (const Slice& slice : slices_) {
    const Word guide = result.slice(slice.from - slice.guide_bits, slice.guide_bits).inverted();
    const Word& late = slice.takes_carry ? carry : guide;
    const unsigned column = slice.takes_carry ? slice.low : slice.from - slice.guide_bits;
    Word total = Words::unknown(std::min(slice.to, shape_.bits) - slice.from + slice.carry_bits);
    for (const DigitTable& table : slice.tables) {
      for (unsigned bit = 0; bit < late.width && column + bit < table.to; ++bit) {
        const int size = 1 << (column + bit - table.low + scale_of(table));
        Operand& leaf = accumulator->leaf;
        leaf = words_.circuit().branch(late.bits[bit].edge, turned(leaf, -size), leaf);
      }
      read(*accumulator++, total, slice.from);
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
