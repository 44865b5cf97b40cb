#include "vm/rewrite/supposition.h"

#include <algorithm>
#include <utility>

#include "isa/instructions.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {
namespace {

/// Enough for a turn of a short loop.
constexpr unsigned kMostDepth = 8, kMostEntries = 64;

/// An order as "greater", or "at least".
std::optional<Comparison> as_descending(const std::optional<Comparison>& given) {
  if (!given || given->op == isa::Op::Eq || given->op == isa::Op::Ne) return std::nullopt;
  if (isa::evaluate({given->op, 8, {8, 8}}, {1, 0}) != 0) return given;
  return given->mirrored();
}

bool is_exactly(const Facts& facts, uint64_t bits) { return is_exact(facts) && facts.lowest == bits; }

/// Whether the operand in this place leaves the other as it is.
bool is_neutral(isa::Op op, size_t place, const Facts& facts) {
  using isa::Op;
  if (op == Op::Mul) return is_exactly(facts, 1);
  const bool commutes = op == Op::Add || op == Op::Or || op == Op::Xor;
  return is_exactly(facts, 0) &&
         (commutes || (place == 1 && (op == Op::Sub || isa::family_of(op) == isa::Family::Shift)));
}

}  // namespace

Supposition::Supposition(Graph& graph, Condition premise, Value used)
    : graph_(graph), premise_(plain(graph, premise)) {
  assume(premise_);
  if (is_secret(used)) trust(used, facts_of(graph_, used, graph_.width_of(used)));
  trusted_ = entries_.size();
}

void Supposition::assume(Condition premise) {
  if (!is_secret(premise.value) || entries_.size() > kMostEntries / 8) return;
  const auto narrow = [&](const Comparison& test) {
    const auto facts = where_true(test.op, test.width, facts_of(graph_, test.x, test.width),
                                  facts_of(graph_, test.y, test.width));
    if (facts) trust(test.x, (*facts)[0]), trust(test.y, (*facts)[1]);
  };
  narrow({premise.inverted ? isa::Op::Eq : isa::Op::Ne, graph_.width_of(premise.value), premise.value, 0});
  if (const std::optional<Comparison> test = comparison_in(graph_, premise)) narrow(*test);
  if (const auto parts = conjuncts_of(graph_, premise)) assume((*parts)[1]), assume((*parts)[0]);
}

void Supposition::trust(Value value, Facts facts) {
  if (!is_secret(value) || find(value) != nullptr) return;
  entries_.push_back({value, Outcome{is_exact(facts) ? graph_.constant(facts.lowest) : value, facts}});
  const Node& node = graph_[value];
  if (!node.is(isa::Op::Zext) && !node.is(isa::Op::Sext)) return;
  const uint8_t width = node.operand_width(0);
  const bool is_signed = node.is(isa::Op::Sext);
  if (const auto narrow = confined(facts_of(graph_, node.operands[0], width), interval_of(facts, is_signed),
                                   width, is_signed))
    trust(node.operands[0], *narrow);
}

const Supposition::Entry* Supposition::find(Value value) const {
  const auto found = std::ranges::find(entries_, value, &Entry::value);
  return found == entries_.end() ? nullptr : &*found;
}

/// On anything that is supposed: a quick way to give up.
bool Supposition::depends(Value value, unsigned depth) const {
  if (!is_secret(value)) return false;
  if (find(value) != nullptr) return true;
  return depth > 0 && graph_[value].signature() &&
         std::ranges::any_of(graph_[value].operands,
                             [&](Value operand) { return depends(operand, depth - 1); });
}

std::optional<Supposition::Outcome> Supposition::evaluate(Value value, uint8_t width, unsigned depth) {
  if (!is_secret(value)) return Outcome{value, exactly(graph_.bits_of(value), std::max<uint8_t>(width, 8))};
  if (const Entry* const known = find(value)) return known->outcome;
  const Node& node = graph_[value];
  std::optional<Outcome> outcome;
  if (node.signature() && depth > 0 && entries_.size() < kMostEntries)
    outcome = node.is(isa::Op::Csel) ? evaluate_selection(value, depth - 1)
                                     : evaluate_instruction(value, depth - 1);
  // Facts that say nothing hold on every path.
  if (!outcome && facts_of(graph_, value, node.width) == no_facts(node.width))
    outcome = {value, no_facts(node.width)};
  if (outcome && is_exact(outcome->facts)) outcome->same = graph_.constant(outcome->facts.lowest);
  entries_.push_back({value, outcome});
  return outcome;
}

std::optional<Supposition::Outcome> Supposition::evaluate_selection(Value value, unsigned depth) {
  const Node& node = graph_[value];
  const auto operand = [&](size_t place) {
    return evaluate(node.operands[place], node.operand_width(place), depth);
  };
  if (const std::optional<Outcome> condition = operand(0)) {
    if (condition->facts.lowest > 0) return operand(1);
    if (condition->facts.highest == 0) return operand(2);
  }
  const std::optional<Outcome> yes = operand(1);
  const std::optional<Outcome> no = yes ? operand(2) : std::nullopt;
  if (!no) return std::nullopt;
  return Outcome{yes->same == no->same ? yes->same : value, join(yes->facts, no->facts)};
}

std::optional<Supposition::Outcome> Supposition::evaluate_instruction(Value value, unsigned depth) {
  const Node& node = graph_[value];
  const isa::Op op = node.signature()->op;
  std::array<std::optional<Outcome>, 3> operands;
  for (size_t place = 0; place < operands.size(); ++place) {
    operands[place] = evaluate(node.operands[place], node.operand_width(place), depth);
    if ((op == isa::Op::And || op == isa::Op::Mul) && place < 2 && operands[place] &&
        operands[place]->same == 0)
      return Outcome{0, exactly(0, node.width)};
  }
  if (!operands[0] || !operands[1] || !operands[2]) return std::nullopt;
  for (const size_t place : {0, 1}) {
    if (is_neutral(op, place, operands[place]->facts)) return operands[1 - place];
  }
  return Outcome{value,
                 facts_after(*node.signature(), operands[0]->facts, operands[1]->facts, operands[2]->facts)};
}

/// Whether `later` is `earlier` with terms added that cannot turn it back, nor wrap it. All have been
/// evaluated.
bool Supposition::is_beyond(Value later, Value earlier, bool upwards, bool is_signed) const {
  if (later == earlier) return true;
  if (!is_secret(later) || later < earlier || find(later) == nullptr || find(later) < &entries_[trusted_])
    return false;
  const Node& node = graph_[later];
  if (!node.is(upwards ? isa::Op::Add : isa::Op::Sub)) return false;
  std::array<Interval, 2> spans;
  for (const size_t place : {0, 1}) {
    const Value operand = node.operands[place];
    const Entry* const entry = find(operand);
    if (is_secret(operand) && (entry == nullptr || !entry->outcome)) return false;
    spans[place] = interval_of(
        is_secret(operand) ? entry->outcome->facts : facts_of(graph_, operand, node.width), is_signed);
  }
  const Interval all = upwards ? Interval{spans[0].first + spans[1].first, spans[0].last + spans[1].last}
                               : Interval{spans[0].first - spans[1].last, spans[0].last - spans[1].first};
  if (common_wrap(all, node.width, is_signed) != 0) return false;
  return (spans[1].first >= 0 && is_beyond(node.operands[0], earlier, upwards, is_signed)) ||
         (upwards && spans[0].first >= 0 && is_beyond(node.operands[1], earlier, upwards, is_signed));
}

/// Whether it is the premise's order, of two values that are further apart.
bool Supposition::widens_gap(Condition condition) {
  const std::optional<Comparison> given = as_descending(comparison_in(graph_, premise_));
  const std::optional<Comparison> asked = as_descending(comparison_in(graph_, condition));
  if (!given || !asked || given->op != asked->op || given->width != asked->width) return false;
  const bool is_signed = isa::is_signed(given->op);
  return is_beyond(asked->x, given->x, true, is_signed) && is_beyond(asked->y, given->y, false, is_signed);
}

bool Supposition::proves(Condition condition) {
  condition = plain(graph_, condition);
  if (trusted_ == 0 || !depends(condition.value, kMostDepth / 2)) return false;
  const std::optional<Outcome> outcome = evaluate(condition.value, 0, kMostDepth);
  if (!outcome) return false;
  return (condition.inverted ? outcome->facts.highest == 0 : outcome->facts.lowest > 0) ||
         widens_gap(condition);
}

bool Supposition::proves_equal(Value later, Value earlier, uint8_t width) {
  if (later == earlier) return true;
  const std::optional<Outcome> outcome = evaluate(later, width, kMostDepth);
  return outcome && outcome->same == evaluate(earlier, width, 0).value_or(Outcome{earlier}).same;
}

void Supposition::rely() {
  for (const Entry& entry : std::span(entries_).subspan(trusted_)) {
    if (entry.outcome) graph_.widen_facts(entry.value, entry.outcome->facts);
  }
}

std::optional<std::array<Condition, 2>> conjuncts_of(const Graph& graph, Condition condition) {
  if (!is_secret(condition.value)) return std::nullopt;
  const Node& node = graph[condition.value];
  const auto is_part = [&](Value operand) { return is_secret(operand) && is_flag(graph, operand); };
  if (!node.is(condition.inverted ? isa::Op::Or : isa::Op::And) || node.backend > Backend::Lhe ||
      !is_part(node.operands[0]) || !is_part(node.operands[1]))
    return std::nullopt;
  std::array parts = {plain(graph, {node.operands[0], condition.inverted}),
                      plain(graph, {node.operands[1], condition.inverted})};
  if (parts[0].value > parts[1].value) std::swap(parts[0], parts[1]);
  return parts;
}

std::optional<Condition> simpler_conjunction(Graph& graph, Condition x, Condition y) {
  const auto is_proved = [&](Condition premise, Condition conclusion) {
    Supposition supposition(graph, premise);
    return supposition.proves(conclusion) && (supposition.rely(), true);
  };
  x = plain(graph, x), y = plain(graph, y);
  if (x.value > y.value) std::swap(x, y);
  if (!is_secret(x.value)) return (x.value != 0) != x.inverted ? y : x;
  if (x.value == y.value) return x == y ? x : Condition{};
  // Where one part fails the other may be anything, so the part that stays must be shown to fail too.
  // Of a long guard, only the latest part can have to do with the next.
  if (const auto parts = conjuncts_of(graph, x)) {
    if (!is_proved(!(*parts)[1], !y)) return std::nullopt;
    return Condition{compute(graph, isa::Op::And, 8, flag_of(graph, (*parts)[0]), flag_of(graph, y))};
  }
  if (is_proved(!x, !y)) return y;
  if (!conjuncts_of(graph, y) && is_proved(!y, !x)) return x;
  return std::nullopt;
}

Condition both(Graph& graph, Condition x, Condition y) {
  if (const std::optional<Condition> simpler = simpler_conjunction(graph, x, y)) return *simpler;
  return {compute(graph, isa::Op::And, 8, flag_of(graph, x), flag_of(graph, y))};
}

}  // namespace lutra::vm
