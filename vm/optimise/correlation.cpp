#include "vm/optimise/correlation.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <set>
#include <unordered_set>

namespace lutra::vm {

Ancestry ancestry_of(Circuit& circuit, std::span<const Edge> functions) {
  constexpr uint64_t kFresh = uint64_t{1} << 63;
  std::set<uint64_t> names;
  std::unordered_set<uint32_t> seen;
  for (std::vector<Edge> todo(functions.begin(), functions.end()); !todo.empty();) {
    const std::vector<Edge> nodes = circuit.diagrams.nodes_of(todo.back());
    todo.pop_back();
    for (const Edge node : nodes) {
      const uint32_t selector = circuit.diagrams.selector(node);
      if (!seen.insert(selector).second) continue;
      const Circuit::Cut& cut = circuit.cuts[selector / 2];
      // One file may be given as two inputs, so a fresh digit goes by its place alone.
      const Circuit::Cut::Fresh* const fresh = cut.fresh();
      names.insert(fresh ? kFresh | uint64_t{fresh->byte} << 2 | fresh->digit : selector / 2);
      if (!cut.real) todo.push_back(cut.definitions[selector % 2]);
    }
  }
  return {names.begin(), names.end()};
}

// They are different coefficients, or of different tables, so the digits that scale a selector's errors are
// independent. That fails only in the first CMux, whose digits are those of the public table.
double noise_of_bits(const Circuit& circuit, std::span<const double> noises) {
  const auto pairs = static_cast<double>(noises.size() * (noises.size() - 1));
  return std::accumulate(noises.begin(), noises.end(), pairs * circuit.model().cmux_shared / circuit.unit());
}

void NoiseSum::add(double noise, const Ancestry& ancestry) {
  Family joined{std::sqrt(noise), ancestry};
  std::erase_if(families_, [&](const Family& family) {
    Ancestry both;
    std::ranges::set_union(joined.ancestry, family.ancestry, std::back_inserter(both));
    if (both.size() == joined.ancestry.size() + family.ancestry.size()) return false;
    joined = {joined.deviation + family.deviation, std::move(both)};
    return true;
  });
  families_.push_back(std::move(joined));
}

double NoiseSum::noise() const {
  double total = 0;
  for (const Family& family : families_) total += family.deviation * family.deviation;
  return total;
}

}  // namespace lutra::vm
