#include "api/debug/breakpoints.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/debug/expression.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

std::string title_of(uint64_t number, const Breakpoint& point) {
  if (!point.expression.empty()) return fmt::format("Watchpoint {}: {}", number, point.expression);
  return fmt::format("{} {}", point.is_temporary ? "Temporary breakpoint" : "Breakpoint", number);
}

std::string format_watched(const Datum& datum) {
  return datum.items.empty() ? "<unreadable>" : format_elements(datum);
}

}  // namespace

std::string Breakpoints::add(Breakpoint point) {
  point.scope = target_.machine().position();
  if (!point.expression.empty()) point.last = evaluate_expression(target_, point.expression, point.scope);
  if (target_.source() != nullptr)
    point.frames = target_.source()->frames().size() - target_.selected_frame();
  const auto& [number, added] = *points_.emplace(next_number_++, std::move(point)).first;
  if (added.instructions.empty()) return title_of(number, added) + "\n";
  const size_t places = added.instructions.size();
  return fmt::format("{} at {}{}\n", title_of(number, added), target_.place_of(added.instructions.front()),
                     places > 1 ? fmt::format(" ({} locations)", places) : "");
}

Breakpoint& Breakpoints::at(uint64_t number) {
  const auto found = points_.find(number);
  if (found == points_.end()) throw Error(fmt::format("No breakpoint number {}.", number));
  return found->second;
}

void Breakpoints::remove(uint64_t number) {
  at(number);
  points_.erase(number);
}

Datum Breakpoints::watched(const Breakpoint& point) const {
  const size_t selected = target_.selected_frame();
  if (target_.source() != nullptr) {
    const size_t frames = target_.source()->frames().size();
    target_.select_frame(frames >= point.frames ? frames - point.frames : frames);
  }
  Datum datum;
  try {
    datum = evaluate_expression(target_, point.expression, point.scope);
  } catch (const Error&) {
    // An index may leave its array for a while, as a loop ends. A compiled variable may be out of sight.
    if (target_.source() != nullptr) datum = point.last;
  }
  target_.select_frame(selected);
  return std::ranges::all_of(datum.items, &Datum::Item::is_known) ? datum : point.last;
}

void Breakpoints::reset_watches() {
  for (auto& [number, point] : points_) {
    if (!point.expression.empty()) point.last = watched(point);
  }
}

std::string Breakpoints::check() {
  std::string report;
  for (auto place = points_.begin(); place != points_.end();) {
    const std::string hit = check_one(place->first, place->second);
    report += hit;
    place = !hit.empty() && place->second.is_temporary ? points_.erase(place) : std::next(place);
  }
  return report;
}

std::string Breakpoints::check_one(uint64_t number, Breakpoint& point) const {
  if (!point.is_enabled) return "";
  const uint32_t position = target_.machine().position();
  Datum before;
  if (!point.expression.empty()) {
    before = std::exchange(point.last, watched(point));
    if (before.items == point.last.items) return "";
  } else if (target_.machine().ended() || !std::ranges::binary_search(point.instructions, position)) {
    return "";
  }
  try {
    if (!point.condition.empty() &&
        !evaluate_expression(target_, point.condition, position).number().is_true())
      return "";
  } catch (const Error& error) {
    return fmt::format("Error in the condition of breakpoint {}: {}\n", number, error.what());
  }
  ++point.hits;
  if (point.ignored > 0) {
    --point.ignored;
    return "";
  }
  if (point.expression.empty()) {
    return fmt::format("{}, {} at {}\n", title_of(number, point), target_.routine_of(position),
                       target_.place_of(position));
  }
  return fmt::format("{}\nOld value = {}\nNew value = {}\n", title_of(number, point), format_watched(before),
                     format_watched(point.last));
}

std::string Breakpoints::table() const {
  if (points_.empty()) return "No breakpoints or watchpoints.\n";
  std::string text = "Num  Type        Disp  Enb  Hits  What\n";
  for (const auto& [number, point] : points_) {
    const bool watches = !point.expression.empty();
    text +=
        fmt::format("{:<4} {:<11} {:<5} {:<4} {:<5} {}{}\n", number, watches ? "watchpoint" : "breakpoint",
                    point.is_temporary ? "del" : "keep", point.is_enabled ? "y" : "n", point.hits,
                    watches ? point.expression : target_.place_of(point.instructions.front()),
                    point.condition.empty() ? "" : " if " + point.condition);
  }
  return text;
}

}  // namespace lutra::api
