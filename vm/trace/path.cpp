#include "vm/trace/path.h"

#include <algorithm>
#include <map>

namespace lutra::vm {

void Path::raise(Value bad, Value line_low, Value line_high, Graph& graph) {
  const Value before = cells[kFaulted];
  if (before == 1 || bad == 0) return;
  // The line of a path that has not faulted does not matter.
  cells[kFaulted + 1] = before == 0 ? line_low : graph.select(before, 16, cells[kFaulted + 1], line_low);
  cells[kFaulted + 2] = before == 0 ? line_high : graph.select(before, 16, cells[kFaulted + 2], line_high);
  cells[kFaulted] = bad == 1 ? 1 : graph.apply(isa::Op::Or, 8, before, bad);
}

void Path::absorb(const Path& other, Forks& forks, Graph& graph) {
  const Forks::Meeting meeting = forks.join(tip, other.tip, graph);
  const auto choose = [&](uint8_t width, Value mine, Value theirs) {
    return meeting.first_if_set ? graph.select(meeting.condition, width, mine, theirs)
                                : graph.select(meeting.condition, width, theirs, mine);
  };
  tip = meeting.tip;
  followed = followed || other.followed;
  if (cells[kFaulted] == 0) std::copy_n(&other.cells[kFaulted + 1], 2, &cells[kFaulted + 1]);
  const unsigned that_matter = other.cells[kFaulted] == 0 ? kFaulted + 1 : kCells;
  for (unsigned cell = 0; cell < that_matter; ++cell) {
    if (cells[cell] != other.cells[cell])
      cells[cell] = choose(width_of(cell), cells[cell], other.cells[cell]);
  }
  pages.merge(other.pages, meeting.condition, meeting.first_if_set, graph);

  std::map<uint32_t, std::array<Count, 2>> pairs;
  for (const Count& count : counts) pairs[count.head][0] = count;
  for (const Count& count : other.counts) pairs[count.head][1] = count;
  counts.clear();
  for (const auto& [head, pair] : pairs) {
    const uint32_t least = std::min(pair[0].least, pair[1].least);
    const auto extra = [&](const Count& count) {
      const uint16_t more = count.least - least;
      return more == 0 ? count.extra : graph.apply(isa::Op::Add, 16, count.extra, more);
    };
    const Value mine = extra(pair[0]);
    counts.push_back({head, least, choose(16, mine, extra(pair[1]))});
  }
}

bool Path::looks_like(const Path& other) const {
  const auto shape = [](Value value) { return std::min(value, kFirstNode); };
  const auto count_shape = [&](const Count& count) {
    return std::tuple(count.head, count.least, shape(count.extra));
  };
  return place == other.place && std::ranges::equal(cells, other.cells, {}, shape, shape) &&
         std::ranges::equal(counts, other.counts, {}, count_shape, count_shape) &&
         pages.looks_like(other.pages);
}

}  // namespace lutra::vm
