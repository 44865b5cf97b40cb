#include "vm/optimise/columns.h"

#include <algorithm>
#include <utility>

namespace lutra::vm {

Slicing::Slicing(std::span<const Summand> summands, Weight constant, const SumShape& shape, double budget)
    : shape_(shape),
      budget_(budget),
      heights_(shape.columns),
      carries_(shape.columns + 1),
      depths_(shape.columns),
      ways_(shape.columns / 2 + 1) {
  Weight row = 0;
  for (size_t i = 0; i < summands.size(); ++i) {
    const Summand& summand = summands[i];
    for (Weight rest = summand.size; rest != 0; rest &= rest - 1) ++heights_[lowest_column(rest)];
    if (summand.bit_depth > 0) note(summand.size, summand.bit_depth);
    row |= summand.size;
    if (i + 1 == summands.size() || summands[i + 1].row != summand.row || summand.row == kTrue)
      note(std::exchange(row, 0), summand.row_depth);
  }
  for (unsigned column = 0; column < shape.columns; ++column)
    carries_[column + 1] =
        (carries_[column] + heights_[column] + static_cast<unsigned>(constant >> column & 1)) / 2;

  ways_[0][1] = Way{};
  // A sum that was doubled to keep its digits whole has nothing in its first column.
  if (shape.first >= 2 && heights_[0] == 0) ways_[1][0] = Way{.carry_column = 1};
  for (unsigned from = 0; from < shape.columns; from += 2) {
    for (const bool after_carry : {false, true}) {
      if (ways_[from / 2][after_carry]) extend(from, after_carry);
    }
  }
}

void Slicing::note(Weight size, double depth) {
  for (unsigned low = 0; size != 0; size &= size - 1) {
    const unsigned column = lowest_column(size);
    for (low = std::max(low + kIndexBits, column + 1) - kIndexBits; low <= column; ++low)
      depths_[low][column - low] += depth;
  }
}

double Slicing::depth_of(unsigned low, unsigned top) const {
  double depth = 0;
  for (unsigned column = low; column < top; ++column) depth += depths_[low][column - low];
  return depth;
}

uint64_t Slicing::most_of(unsigned low, unsigned top) const {
  uint64_t most = 0;
  for (unsigned column = low; column < top; ++column) most += heights_[column] << (column - low);
  return most;
}

/// Reaches as few columns down as a guide allows, or else to the latest carry.
Slice Slicing::start(unsigned from, unsigned carry_column) const {
  const unsigned known = shape_.bits_wanted && from >= shape_.first + 4 ? 4 : 2;
  for (unsigned overlap = 0; overlap < std::min(from - carry_column, kIndexBits); ++overlap) {
    const unsigned guide = std::min(overlap, known);
    if (carries_[from - overlap] <= (1U << overlap) - (1U << (overlap - guide)))
      return {.low = from - overlap, .from = from, .guide_bits = guide};
  }
  return {.low = carry_column, .from = from, .takes_carry = carries_[carry_column] > 0};
}

/// Gives the slice its tables, and returns their CMuxes.
std::optional<size_t> Slicing::fill(Slice& slice) const {
  const unsigned low = slice.low;
  const unsigned end = slice.makes_carry ? slice.to + slice.carry_bits + slice.carry_bits % 2
                                         : std::min(slice.to, shape_.bits);
  if (end - low > kIndexBits) return std::nullopt;
  const uint64_t carry = slice.takes_carry ? carries_[low] : 0;
  const uint64_t guide = (1U << (slice.from - low)) - (1U << (slice.from - low - slice.guide_bits));
  // Below the first wanted digit, only a guide is needed.
  const unsigned lowest =
      std::clamp(shape_.first & ~1U, slice.from, slice.makes_carry ? slice.to : slice.to - 2);
  double cost = 0;
  // The high digits need the whole total; lower ones need less of it, and so more of them share a table.
  for (unsigned to = end; to > lowest; to = slice.tables.back().from) {
    const unsigned top = std::min(to, slice.to);
    const double depth = depth_of(low, top) + std::bit_width(carry) + slice.guide_bits;
    if (depth > budget_) return std::nullopt;
    const uint64_t most = most_of(low, top) + std::min<uint64_t>(carry, (1U << (to - low)) - 1) + guide;
    const unsigned fit = std::min<uint64_t>((to - lowest + 1) / 2, kDegree / (most + 1));
    slice.tables.push_back({low, top, to + to % 2 - 2 * std::max(fit, 1U), to});
    if (fit > 0) slice.tables.back().most = most;
    cost += depth;
  }
  return static_cast<size_t>(cost);
}

void Slicing::extend(unsigned from, bool after_carry) {
  const Way& before = *ways_[from / 2][after_carry];
  const Slice opening = start(from, before.carry_column);
  // To wait for the slice below costs about as much as a refresh.
  size_t base =
      before.cost + (opening.guide_bits > 0 || (after_carry && opening.takes_carry) ? kRefreshCmuxes : 0);
  if (opening.guide_bits > 0 && (!shape_.bits_wanted || from <= shape_.first)) base += kRefreshCmuxes;
  for (unsigned to = from + 2; to <= std::min(shape_.columns, opening.low + kIndexBits + 1); to += 2) {
    for (const bool makes_carry : {false, true}) {
      if (makes_carry && to == shape_.columns) continue;
      Slice slice = opening;
      slice.to = to;
      slice.makes_carry = makes_carry;
      if (makes_carry)
        slice.carry_bits = std::min<unsigned>(std::bit_width(carries_[to]), shape_.columns - to);
      const std::optional<size_t> cmuxes = fill(slice);
      if (!cmuxes) continue;
      const size_t cost = base + *cmuxes + kRefreshCmuxes * ((slice.carry_bits + 1) / 2);
      std::optional<Way>& way = ways_[to / 2][makes_carry];
      if (!way || cost < way->cost)
        way = {std::move(slice), cost, after_carry, makes_carry ? to : before.carry_column};
    }
  }
}

std::optional<unsigned> Slicing::obstacle() const {
  if (best()) return std::nullopt;
  unsigned digit = ways_.size() - 1;
  while (!ways_[digit][1]) --digit;
  return 2 * digit;
}

size_t Slicing::cost() const { return best()->cost; }

std::vector<Slice> Slicing::slices() const {
  std::vector<Slice> found;
  for (const Way* way = &*best(); way->last.to > 0; way = &*ways_[way->last.from / 2][way->after_carry])
    found.push_back(way->last);
  std::ranges::reverse(found);
  return found;
}

}  // namespace lutra::vm
