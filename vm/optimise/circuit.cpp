#include "vm/optimise/circuit.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lutra/error.h"
#include "vm/hash.h"
#include "vm/overloaded.h"

namespace lutra::vm {

namespace {

uint64_t hash_of_leaf(const Circuit::Leaf& leaf) {
  using Leaf = Circuit::Leaf;
  uint64_t hash = std::visit(
      Overloaded{[](Leaf::Input input) { return hash_of(input.source, input.byte); },
                 [](Leaf::Carried carried) { return hash_of(carried.slot); },
                 [](Leaf::Branch branch) { return hash_of(branch.condition); },
                 [](Leaf::Digit digit) { return hash_of(digit.low, digit.high); },
                 [](Leaf::Add) { return hash_of(); }, [](Leaf::Trace trace) { return hash_of(trace.keep); },
                 [](Leaf::Weigh weigh) { return hash_of(weigh.form, weigh.constant); },
                 [](Leaf::Gate gate) { return hash_of(gate.number); },
                 [](Leaf::Exit exit) { return hash_of(exit.number); }},
      leaf.operation);
  for (const Turned operand : leaf.operands) hash = mix(hash, key_of(operand));
  return hash;
}

}  // namespace

std::array<Edge, 2> Circuit::Leaf::functions() const {
  if (const auto* const branch = std::get_if<Branch>(&operation)) return {branch->condition, kFalse};
  if (const auto* const digit = std::get_if<Digit>(&operation)) return {digit->low, digit->high};
  return {kFalse, kFalse};
}

Circuit::Circuit(const runtime::lhe::NoiseModel& model, Effort allowed)
    : effort(std::move(allowed)),
      model_(model),
      trace_noise_(model.trace / model.cmux),
      budget_((model.limit - 2 * model.rounding) / model.cmux - 1) {
  constexpr double kLeastBudget = 128;  // A table's index, and a count of 64 bits, must each fit with room.
  if (budget_ < kLeastBudget) throw Error("these parameters allow fewer than 128 CMuxes between refreshes");
  for (unsigned low = 0; low < 2; ++low) constants_[low] = plain({runtime::lhe::digit_eighths(0, low)});
}

uint32_t Circuit::set_line(uint32_t line) {
  lines_[diagrams.next_edge()] = line;
  return std::exchange(line_, line);
}

Turned Circuit::plain(const Plain& polynomial) {
  const uint64_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(polynomial.data()), polynomial.size()});
  const uint32_t index = plains_by_hash_.intern(hash, plains.size(),
                                                [&](uint32_t known) { return plains[known] == polynomial; });
  if (index == plains.size()) plains.push_back(polynomial);
  return {index, 0, true};
}

Turned Circuit::intern(Leaf leaf) {
  effort.spend();
  const uint32_t index = leaves_by_hash_.intern(hash_of_leaf(leaf), leaves.size(), [&](uint32_t known) {
    return leaves[known].operation == leaf.operation && leaves[known].operands == leaf.operands;
  });
  if (index == leaves.size()) {
    leaf.line = line_;
    leaves.push_back(std::move(leaf));
  } else {
    Leaf& known = leaves[index];
    known.noise = std::min(known.noise, leaf.noise);  // Its selectors may have become real since.
    known.floor = std::min(known.floor, leaf.floor);
  }
  return {index};
}

Turned Circuit::input(uint32_t source, uint32_t byte, double noise) {
  return intern({Leaf::Input{source, byte}, {}, noise, noise});
}

Turned Circuit::carried(uint32_t slot, double noise) {
  return intern({Leaf::Carried{slot}, {}, noise, noise});
}

bool Circuit::is_lone(Turned operand) const {
  if (operand.turn % kDegree != 0) return false;
  return operand.is_plain ? operand.index <= constants_[1].index : leaves[operand.index].lone;
}

Turned Circuit::branch(Edge condition, Turned one, Turned zero) {
  if (condition & 1) condition ^= 1, std::swap(one, zero);
  if (condition == kFalse || one == zero) return zero;
  // Digits that lie equally far apart in the same two leaves share a branch.
  const int turn = zero.turn;
  const double added = diagrams.depth(condition);
  return turned(intern({Leaf::Branch{condition},
                        {turned(zero, -turn), turned(one, -turn)},
                        std::max(noise(one), noise(zero)) + added,
                        std::max(floor(one), floor(zero)) + added,
                        is_lone(one) && is_lone(zero)}),
                turn);
}

Turned Circuit::digit(Edge low, Edge high) {
  if (high & 1) return negated(digit(low, inverse(high)));
  const double noise = diagrams.depth(low) + diagrams.depth(high);
  // Diagrams are evaluated only when a digit is wanted, but the work belongs to the line that built them.
  const uint32_t user = line_;
  if (diagrams.is_composite(low) || diagrams.is_composite(high))
    line_ = std::prev(lines_.upper_bound(std::max(low, high)))->second;
  const Turned made =
      high == kFalse ? branch(low, constants_[1], constants_[0])
                     : intern({Leaf::Digit{low, high}, {constants_[0], constants_[1]}, noise, noise, true});
  line_ = user;
  return made;
}

Turned Circuit::trace(Turned operand, unsigned keep) {
  return intern({Leaf::Trace{keep}, {operand}, noise(operand) + trace_noise_, trace_noise_, keep == 1});
}

Turned Circuit::add_disjoint(std::vector<Turned> terms) {
  double floors = 0;
  double peak = 0;
  for (const Turned term : terms) {
    floors += floor(term);
    peak = std::max(peak, noise(term) - floor(term));
  }
  return add(std::move(terms), floors + peak, floors);
}

Turned Circuit::add(std::vector<Turned> terms, double noise, double floor) {
  Plain sum = {};
  const size_t plain_terms = std::erase_if(terms, [&](Turned term) {
    if (!term.is_plain) return false;
    const unsigned count = term.index <= constants_[1].index ? 1 : kDegree;
    for (unsigned from = 0; from < count; ++from) {
      const unsigned to = from + term.turn;
      const uint8_t eighths = plains[term.index][from];
      sum[to % kDegree] = (sum[to % kDegree] + (to & kDegree ? 8 - eighths : eighths)) % 8;
    }
    return true;
  });
  if (plain_terms > 0 || terms.empty()) terms.push_back(plain(sum));
  return terms.size() == 1 ? terms[0] : intern({Leaf::Add{}, std::move(terms), noise, floor});
}

uint32_t Circuit::add_cut(Cut cut) {
  std::array<unsigned, 2> depths = {1, 1};
  if (cut.definitions[0] != kUndefined) {
    const std::array<unsigned, 2> defined = {diagrams.depth(cut.definitions[0]),
                                             diagrams.depth(cut.definitions[1])};
    cut.real = std::max(defined[0], defined[1]) > budget_ / 5;
    if (!cut.real) depths = defined;
  }
  cut.leaves_before = leaves.size();
  const bool computed = cut.is_computed() && !cut.digit.is_plain && leaves[cut.digit.index].line != 0;
  cut.line = computed ? leaves[cut.digit.index].line : line_;
  cuts.push_back(cut);
  const uint32_t low = diagrams.add_selector(depths[0]);
  diagrams.add_selector(depths[1]);
  return low;
}

void Circuit::make_real(uint32_t selector) {
  cuts[selector / 2].real = true;
  diagrams.lower_selector_depth(selector);
  diagrams.lower_selector_depth(selector ^ 1);
}

void Circuit::flatten(std::span<const Edge> edges, double most) {
  const auto fits = [&] {
    double total = 0;
    for (const Edge edge : edges) total += diagrams.depth(edge);
    return total <= most;
  };
  // The first round only takes note of what has become real since the depths were measured.
  for (unsigned deepest = 256; deepest > 0 && !fits(); deepest /= 2) {
    for (const Edge edge : edges) {
      const std::vector<Edge> nodes = diagrams.nodes_of(edge);
      for (const Edge node : nodes) {
        if (diagrams.selector_depth(diagrams.selector(node)) > deepest) make_real(diagrams.selector(node));
      }
      diagrams.remeasure(nodes);
    }
  }
}

}  // namespace lutra::vm
