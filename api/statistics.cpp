#include "api/statistics.h"

#include <algorithm>

#include "api/fields.h"

namespace lutra::api {
namespace {

/// At most this many lines are explained, and none that takes less than this share of the time.
constexpr size_t kExplainedLines = 3;
constexpr double kLeastExplainedShare = 0.05;

struct Explanation {
  const char* cause;
  const char* advice;
};

Explanation explanation_of(vm::Cause cause) {
  using enum vm::Cause;
  switch (cause) {
    case Logic:
      return {
          "bitwise operations on computed secrets",
          "masks, shifts and rotations by constants are free; one table of a byte can replace many steps"};
    case Sum:
      return {"sums whose bits are needed",
              "add terms up in one go, and compare, mask or clamp only the total; use the narrowest type "
              "that holds it"};
    case Comparison:
      return {"comparisons of secrets",
              "compare narrower values, or compare with public ones; take a minimum or maximum with no other "
              "work between the steps"};
    case Selection:
      return {"values that differ between the sides of a secret branch",
              "change fewer values under the branch, and compute what both sides share outside it"};
    case Shift:
      return {"a shift by a secret count",
              "a public count is free; mask a secret one to the bits that it needs"};
    case Table:
      return {"a table at a secret index",
              "an index of 8 bits or fewer is cheapest; join tables that follow one another into one"};
    case Product:
      return {"a product of two secrets",
              "its cost goes with the product of the widths: narrow a factor or make it public, and add "
              "products up before using them"};
    case Quotient:
      return {"a division",
              "compare products in place of quotients, divide by a power of two, or divide after decrypting"};
    case IndexedLoad:
      return {"a load at a secret index",
              "each element that is computed on takes a refresh for every two bits: load narrower elements, "
              "or use a public index"};
    case IndexedStore:
      return {"a store at a secret index into a long array",
              "a shorter array, or an index masked to a small range, is cheaper; a public index is free"};
    case ArraySelection:
      return {"a long array that differs between the sides of a secret branch",
              "select the value and store it once, outside the branch"};
    case FreshInput:
      return {"reading the bits of fresh inputs",
              "each bit that is used costs the same: give inputs narrower types, or make them public if they "
              "may be"};
    case StoredState:
      return {"stored state, which takes a refresh for every two bits before it is computed on",
              "store it in a narrower type, or do more records in one run with --fold"};
    case Chain:
      return {"a long chain of steps that each wait for the last",
              "split it into chains that do not depend on one another, or run several records at once"};
  }
  return {"", ""};
}

}  // namespace

Statistics statistics_of(const vm::Report& report, const isa::Object& object, uint64_t records,
                         unsigned threads) {
  Statistics statistics = {.seconds = report.total.seconds,
                           .planning_seconds = report.planning_seconds,
                           .records = records,
                           .threads = threads,
                           .blind_rotations = report.total.blind_rotations,
                           .cmuxes = report.total.cmuxes,
                           .log2_failure = report.log2_failure,
                           .backends = report.nodes,
                           .conversions = report.conversions};
  const std::vector<std::string_view> source = split_lines(object.files.front().text);
  for (const auto& [line, work] : report.lines) {
    const std::string_view text = line >= 1 && line <= source.size() ? trim(source[line - 1]) : "";
    statistics.lines.push_back({line, std::string(text), work.blind_rotations, work.cmuxes, work.seconds});
  }
  return statistics;
}

void explain_dearest_lines(Statistics& statistics, const vm::LineCauses& causes) {
  double total = 0;
  std::vector<LineCost*> lines;
  for (LineCost& line : statistics.lines) {
    total += line.seconds;
    if (line.line != 0 && line.blind_rotations + line.cmuxes > 0) lines.push_back(&line);
  }
  std::ranges::stable_sort(lines, std::greater<>(), &LineCost::seconds);
  lines.resize(std::min(lines.size(), kExplainedLines));
  for (LineCost* line : lines) {
    if (line->seconds < kLeastExplainedShare * total) break;
    const auto chief =
        std::ranges::max_element(causes.at(line->line), {}, [](const auto& entry) { return entry.second; });
    const Explanation explanation = explanation_of(chief->first);
    line->cause = explanation.cause;
    line->advice = explanation.advice;
  }
}

}  // namespace lutra::api
