#include "vm/refusal.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace lutra::vm {

std::string refusal_at(const isa::Object& object, uint32_t instruction, std::span<const uint32_t> calls,
                       std::string_view message) {
  std::string text = isa::annotate(object, object.code[instruction].location, "error", message);
  std::vector<uint32_t> shown = {instruction};  // A recursion's calls are shown once.
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    if (std::ranges::count(shown, *call) > 0) continue;
    shown.push_back(*call);
    text += "\n" + isa::annotate(object, object.code[*call].location, "note", "called from here");
  }
  return text;
}

std::string step_limit(uint64_t max_steps) {
  return fmt::format("the limit of {} executed instructions (--max-steps raises it)", max_steps);
}

std::string too_many_calls() {
  return fmt::format("calls are nested more than {} deep, which is the limit", isa::kMaxCallDepth);
}

std::string too_much_data() {
  return fmt::format("this allocation takes the program's data past the limit of {} MiB",
                     isa::kMaxVariableBytes >> 20);
}

}  // namespace lutra::vm
