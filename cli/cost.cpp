#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {
namespace {

void print_dearest_lines(std::vector<LineCost> lines) {
  double total = 0;
  for (const LineCost& line : lines) total += line.seconds;
  std::erase_if(lines, [](const LineCost& line) { return line.cause.empty(); });
  std::ranges::stable_sort(lines, std::greater<>(), &LineCost::seconds);
  if (!lines.empty()) print("\ndearest lines:\n");
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    print(fmt::format("  line {}, {:.0f}% of the time: {}\n", line->line, 100 * line->seconds / total,
                      line->cause));
    if (std::ranges::find(lines.begin(), line, line->advice, &LineCost::advice) == line)
      print(fmt::format("    cheaper: {}\n", line->advice));
  }
}

void print_cost(const Statistics& cost) {
  constexpr std::string_view kRow = "{:>5} {:>10} {:>10} {:>12}  {}\n";
  print(fmt::format(kRow, "line", "rotations", "CMuxes", "time", "source"));
  for (const LineCost& line : cost.lines) {
    if (line.line == 0) continue;
    print(fmt::format(kRow, line.line, line.blind_rotations, line.cmuxes, format_duration(line.seconds),
                      line.source));
  }
  if (!cost.lines.empty() && cost.lines.front().line == 0) {
    const LineCost& packing = cost.lines.front();
    print(fmt::format(kRow, "-", packing.blind_rotations, packing.cmuxes, format_duration(packing.seconds),
                      "(packing the result)"));
  }
  print("\n");
  if (cost.records > 1) print(fmt::format("records:             {}\n", cost.records));
  print(fmt::format("blind rotations:     {}\n", cost.blind_rotations));
  print(fmt::format("CMuxes:              {}\n", cost.cmuxes));
  if (cost.backends.size() > cost.backends.count(Backend::Lhe)) {
    for (const auto& [backend, nodes] : cost.backends)
      print(fmt::format("{:<21}{}\n", fmt::format("nodes on {}:", name_of(backend)), nodes));
    print(fmt::format("conversions:         {} of the rotations\n", cost.conversions));
  }
  print(fmt::format("predicted time:      {} on {} thread{}\n", format_duration(cost.seconds), cost.threads,
                    cost.threads == 1 ? "" : "s"));
  print(fmt::format("failure probability: {}\n",
                    std::isinf(cost.log2_failure) ? "0" : fmt::format("2^{:.1f}", cost.log2_failure)));
  print_dearest_lines(cost.lines);
}

}  // namespace

Status cost_command(const Arguments& arguments) {
  protect_sources(arguments);
  const Program program = load_program(arguments);
  ReportFile dot(arguments.dot, arguments.force);
  std::ostringstream graph;
  const auto [inputs, values] = read_operands(arguments);
  const Statistics cost =
      Machine(arguments.machine)
          .cost(program, values, {arguments.run.fold, inputs, arguments.dot.empty() ? nullptr : &graph});
  if (arguments.json) {
    print(to_json(cost) + "\n");
  } else {
    print_cost(cost);
  }
  dot.write(graph.view());
  return Status::Done;
}

}  // namespace lutra::cli
