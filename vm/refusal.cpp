#include "vm/refusal.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <vector>

namespace lutra::vm {

std::string refusal_at(const isa::Object& object, uint32_t instruction, std::span<const uint32_t> calls,
                       std::string_view message) {
  std::vector<uint32_t> chain = {instruction};
  for (const uint32_t call : std::views::reverse(calls)) {
    if (std::ranges::count(chain, call) == 0) chain.push_back(call);  // A recursion's calls are shown once.
  }
  // Library code comes with no text, and the user can change only the call to it.
  std::erase_if(chain, [&](uint32_t at) { return object.files[object.code[at].location.file].text.empty(); });
  if (chain.empty()) chain = {instruction};
  std::string text = isa::annotate(object, object.code[chain.front()].location, "error", message);
  for (const uint32_t call : std::span(chain).subspan(1))
    text += "\n" + isa::annotate(object, object.code[call].location, "note", "called from here");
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
