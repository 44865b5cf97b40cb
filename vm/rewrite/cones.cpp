#include "vm/rewrite/cones.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "isa/instructions.h"
#include "runtime/lhe/ciphertexts.h"
#include "vm/plan/cost.h"
#include "vm/rewrite/rewriter.h"

namespace lutra::vm {
namespace {

constexpr unsigned kSmallTableBits = 12;

Narrowing narrowing_of(const Node& node) { return narrowing_of(node.facts, node.width); }

std::vector<Value> secrets_of(const Node& node) {
  std::vector<Value> secrets;
  std::ranges::copy_if(node.operands, std::back_inserter(secrets), is_secret);
  return secrets;
}

bool is_linear(const Node& node) {
  using isa::Op;
  return node.adds_or_subtracts() || node.is(Op::Neg) || node.is(Op::Popcnt) || node.is(Op::Mul) ||
         node.is(Op::Mulw) || node.is(Op::Smulw);
}

/// What it adds to a cone's depth that `user` computes on `node`.
double depth_between(const Node& node, const Node& user) {
  using isa::Family;
  constexpr double kRefreshed = 3, kMerged = 1.0 / 16;
  if (node.is_wiring()) return 0;
  if (!node.signature()) return kRefreshed;
  const Family family = isa::family_of(node.signature()->op);
  if (is_linear(node) && (user.adds_or_subtracts() || user.is_wiring()))
    return user.adds_or_subtracts() ? 0 : 1;
  if (family == Family::Logic) return user.is_wiring() || user.signature() ? kMerged : 1;
  return family == Family::Product || family == Family::Quotient || family == Family::Curve ? kRefreshed : 1;
}

/// Evaluates nodes in the clear, at every value of their inputs.
class ConeEvaluator {
 public:
  ConeEvaluator(const Graph& graph, const std::vector<Value>& inputs, const std::vector<Value>& tops)
      : graph_(graph), inputs_(inputs), tops_(tops) {
    std::unordered_set<Value> seen(inputs.begin(), inputs.end());
    for (std::vector<Value> todo = tops; !todo.empty();) {
      const Value value = todo.back();
      todo.pop_back();
      if (!is_secret(value) || !seen.insert(value).second) continue;
      nodes_.push_back(value);
      todo.insert(todo.end(), graph[value].operands.begin(), graph[value].operands.end());
    }
    std::ranges::sort(nodes_);
    for (const Value input : inputs) cases_ <<= narrowing_of(graph[input]).bits;
    assign_rows();
  }

  /// The same for cones that give the same tables, as those of a loop's turns do.
  std::vector<uint64_t> shape() const {
    std::vector<uint64_t> shape = {inputs_.size(), steps_.size()};
    for (const Value input : inputs_) {
      const Node& node = graph_[input];
      const auto [bits, is_signed] = narrowing_of(node);
      shape.insert(shape.end(), {node.width, bits, is_signed, node.facts.ones});
    }
    for (const auto& [node, result, rows] : steps_) {
      const auto* const look_up = node->as<operation::LookUp>();
      shape.insert(shape.end(), {look_up != nullptr,
                                 look_up ? look_up->table : static_cast<uint64_t>(node->signature()->op),
                                 node->width, result});
      for (size_t place = 0; const Value operand : node->operands) {
        shape.insert(shape.end(), {node->operand_width(place), rows[place],
                                   is_secret(operand) ? 0 : graph_.bits_of(operand)});
        ++place;
      }
    }
    for (const Value top : tops_) shape.push_back(row_of_.at(top));
    return shape;
  }

  size_t nodes() const { return nodes_.size(); }

  /// A table for each top. The first input is the lowest part of the index.
  std::vector<isa::Elements> run(Effort& effort) {
    const size_t block = std::min(cases_, kBlock);
    rows_.resize(row_count_);
    std::vector<isa::Elements> tables(tops_.size());
    for (size_t first = 0; first < cases_; first += block) {
      effort.spend(nodes_.size() * block / 32);
      fill_inputs(first, block);
      for (const Step& step : steps_) evaluate(step, block);
      for (size_t top = 0; top < tops_.size(); ++top) {
        const Row& row = rows_[row_of_.at(tops_[top])];
        tables[top].insert(tables[top].end(), row.begin(), row.begin() + block);
      }
    }
    return tables;
  }

 private:
  /// So that the live rows stay in the cache.
  static constexpr size_t kBlock = 256;
  using Row = std::array<uint64_t, kBlock>;
  struct Step {
    const Node* node;
    uint32_t result;
    std::array<uint32_t, 3> operands;
  };

  /// A node's row is used again after its last reader. Constants share one row for each place.
  void assign_rows() {
    std::unordered_map<Value, Value> last_readers;
    for (const Value value : nodes_) {
      for (const Value operand : graph_[value].operands) last_readers[operand] = value;
    }
    for (const Value top : tops_) last_readers.erase(top);
    for (const Value input : inputs_) row_of_[input] = row_count_++, last_readers.erase(input);
    std::vector<uint32_t> free;
    for (const Value value : nodes_) {
      if (free.empty()) free.push_back(row_count_++);
      Step& step = steps_.emplace_back(Step{&graph_[value], row_of_[value] = free.back(), {0, 1, 2}});
      free.pop_back();
      for (size_t place = 0; place < step.node->operands.size(); ++place) {
        const Value operand = step.node->operands[place];
        if (!is_secret(operand)) continue;
        step.operands[place] = row_of_.at(operand);
        const auto last = last_readers.find(operand);
        if (last != last_readers.end() && last->second == value)
          free.push_back(step.operands[place]), last_readers.erase(last);
      }
    }
  }

  void fill_inputs(size_t first, size_t count) {
    for (unsigned place = 0; const Value input : inputs_) {
      const Node& node = graph_[input];
      const auto [bits, is_signed] = narrowing_of(node);
      const uint64_t above = node.facts.ones & ~isa::all_ones(bits);
      Row& row = rows_[row_of_.at(input)];
      for (size_t i = 0; i < count; ++i) {
        const uint64_t low = (first + i) >> place & isa::all_ones(bits);
        row[i] = (is_signed ? isa::as_signed(low, bits) : low | above) & isa::all_ones(node.width);
      }
      place += bits;
    }
  }

  void evaluate(const Step& step, size_t count) {
    const Node& node = *step.node;
    std::array<const uint64_t*, 3> operands = {};
    for (size_t place = 0; place < node.operands.size(); ++place) {
      Row& row = rows_[step.operands[place]];
      const Value operand = node.operands[place];
      if (!is_secret(operand) && row[0] != graph_.bits_of(operand)) row.fill(graph_.bits_of(operand));
      operands[place] = row.data();
    }
    Row& result = rows_[step.result];
    if (node.signature())
      return isa::evaluate_each(*node.signature(), std::span(result).first(count), operands);
    const operation::LookUp& look_up = *node.as<operation::LookUp>();
    const isa::Elements& table = *graph_.table(look_up.table);
    for (size_t i = 0; i < count; ++i)
      result[i] = table[(operands[0][i] << look_up.widths[1] | operands[1][i]) & (table.size() - 1)];
  }

  const Graph& graph_;
  const std::vector<Value>& inputs_;
  const std::vector<Value>& tops_;
  std::vector<Value> nodes_;
  size_t cases_ = 1;
  std::vector<Step> steps_;
  uint32_t row_count_ = 3;
  std::vector<Row> rows_;
  std::unordered_map<Value, uint32_t> row_of_;
};

/// The inputs' low bits side by side, which is only wiring.
Value index_from(const Graph& old, const std::vector<Value>& inputs, Rewriter& rewriter) {
  using isa::Op;
  constexpr uint8_t kWidth = kMostTabulatedBits;
  Graph& graph = rewriter.graph;
  Value index = 0;
  for (unsigned place = 0; const Value input : inputs) {
    const uint8_t width = old.width_of(input);
    const unsigned bits = narrowing_of(old[input]).bits;
    Value part = rewriter[input];
    if (width != kWidth) part = graph.apply({width < kWidth ? Op::Zext : Op::Trunc, kWidth, {width}}, part);
    part = graph.apply(Op::And, kWidth, part, isa::all_ones(bits));
    index = graph.apply(Op::Or, kWidth, index, graph.apply(Op::Shl, kWidth, part, place));
    place += bits;
  }
  return index;
}

}  // namespace

Cones::Cones(const Window& window) : window_(window), usage_(find_usage(window)) {
  cones_.reserve(usage_.size());
  whole_cones_.reserve(usage_.size());
  for (size_t index = 0; index < usage_.size(); ++index) {
    const Node& node = window.graph.nodes()[index];
    const bool is_open = usage_[index].users > 0 && node.is_function() && node.backend <= Backend::Lhe;
    whole_cones_.push_back(is_open ? whole_cone_of(node) : Cone{});
    cones_.push_back(is_open ? best_cone_of(node, whole_cones_.back()) : Cone{});
  }
}

unsigned Cones::bits_of(const std::vector<Value>& inputs) const {
  unsigned bits = 0;
  for (const Value input : inputs) bits += std::max(1U, narrowing_of(window_.graph[input]).bits);
  return bits;
}

/// Whether it is at most one short operation away from values that no table could make.
bool Cones::is_on_inputs(Value value) const {
  const Cone& whole = whole_cones_[index_of(value)];
  return !whole.inputs.empty() && whole.depth <= 1 && is_flag(window_.graph, value);
}

/// `below` has the cone of each secret operand, or null for one that is an input.
Cones::Cone Cones::joined(const Node& node, std::span<const Value> operands,
                          std::span<const Cone* const> below) const {
  Cone cone;
  for (size_t place = 0; place < operands.size(); ++place) {
    const Node& operand = window_.graph[operands[place]];
    if (below[place] == nullptr) {
      // A cone does not part a sum.
      if (node.adds_or_subtracts() && operand.adds_or_subtracts() &&
          usage_[index_of(operands[place])].users == 1)
        return {};
      cone.inputs.push_back(operands[place]);
      continue;
    }
    if (below[place]->inputs.empty()) return {};
    cone.inputs.insert(cone.inputs.end(), below[place]->inputs.begin(), below[place]->inputs.end());
    const double step = depth_between(operand, node);
    cone.depth = std::max(cone.depth, below[place]->depth + step);
    if (!is_on_inputs(operands[place])) cone.worth = std::max(cone.worth, below[place]->worth + step);
  }
  std::ranges::sort(cone.inputs);
  cone.inputs.erase(std::ranges::unique(cone.inputs).begin(), cone.inputs.end());
  return bits_of(cone.inputs) <= kMostTabulatedBits ? cone : Cone{};
}

Cones::Cone Cones::whole_cone_of(const Node& node) const {
  const std::vector<Value> secrets = secrets_of(node);
  std::array<const Cone*, 3> below = {};
  for (size_t place = 0; place < secrets.size(); ++place) {
    const Cone& whole = whole_cones_[index_of(secrets[place])];
    if (!whole.inputs.empty()) below[place] = &whole;
  }
  return joined(node, secrets, below);
}

/// Each operand is an input, or brings its own cone. Of the ways that fit a table, this is the deepest.
Cones::Cone Cones::best_cone_of(const Node& node, const Cone& whole) const {
  // The last few bits of an index make most of a table's CMuxes, and of its planning.
  const auto is_small = [&](const Cone& cone) {
    return cone.inputs.size() <= 2 || bits_of(cone.inputs) <= kSmallTableBits;
  };
  const std::vector<Value> secrets = secrets_of(node);
  const auto score = [&](const Cone& cone) {
    return std::pair(cone.inputs.empty() ? -1 : cone.worth, -static_cast<int>(bits_of(cone.inputs)));
  };
  Cone best;
  for (unsigned opened = 0; opened < 1U << secrets.size(); ++opened) {
    std::array<const Cone*, 3> below = {};
    for (size_t place = 0; place < secrets.size(); ++place) {
      if (opened >> place & 1) below[place] = &cones_[index_of(secrets[place])];
    }
    if (Cone cone = joined(node, secrets, below); score(cone) >= score(best) && is_small(cone))
      best = std::move(cone);
  }
  return score(whole) > score(best) &&
                 (whole.depth >= kLongConeDepth || bits_of(whole.inputs) < bits_of(best.inputs))
             ? whole
             : best;
}

/// Such a table can be turned by the sum's terms.
bool Cones::is_on_short_sum(const Node& node, const Cone& cone) const {
  if (cone.inputs.size() != 1 || is_linear(node)) return false;
  const Node& input = window_.graph[cone.inputs[0]];
  const Facts& facts = input.facts;
  const uint64_t span =
      std::min(facts.highest - facts.lowest,
               static_cast<uint64_t>(facts.signed_highest) - static_cast<uint64_t>(facts.signed_lowest));
  const bool is_direct = node.as<operation::LookUp>() && node.operands[0] == cone.inputs[0];
  return input.adds_or_subtracts() && cones_[index_of(cone.inputs[0])].inputs.empty() &&
         span < runtime::lhe::kDegree && !is_direct;
}

std::vector<Value> Cones::tops(double depth) const {
  std::vector<bool> needed(cones_.size());
  const auto need = [&](const std::vector<Value>& values) {
    for (const Value value : values) {
      if (is_secret(value)) needed[index_of(value)] = true;
    }
  };
  need(window_.live);
  need(window_.pages);
  std::vector<Value> found;
  for (size_t index = cones_.size(); index-- > 0;) {
    if (!needed[index]) continue;
    const Node& node = window_.graph.nodes()[index];
    const Cone& cone = cones_[index];
    // Wiring joins the table below it, whose digits then come out where they are wanted.
    const auto is_shared = [&](Value operand) {
      return is_secret(operand) && usage_[index_of(operand)].users > 1;
    };
    const bool may_be_top =
        !node.is_wiring() || (cone.depth > 0 && std::ranges::none_of(node.operands, is_shared));
    const bool tabulated =
        may_be_top && (cone.depth >= depth + (node.is_wiring() ? 2 : 0) || is_on_short_sum(node, cone));
    if (tabulated) found.push_back(kFirstNode + index);
    need(tabulated ? cone.inputs : node.operands);
  }
  return found;
}

Cones::Price Cones::price_of(const std::vector<Value>& tops) const {
  Price price;
  for (const Value top : tops) {
    const unsigned bits = bits_of(cones_[index_of(top)].inputs);
    const double entries = std::ldexp(1, static_cast<int>(bits));
    const unsigned digits = narrowing_of(window_.graph[top]).bits / 2;
    // Many tables repeat themselves, and those of a byte may do without a refresh.
    const bool is_refreshed = usage_[index_of(top)].bits_read && bits > 8;
    price.entries += entries;
    price.cmuxes += digits * (entries / runtime::lhe::kDegree / 2 + is_refreshed * kRefreshCmuxes);
  }
  return price;
}

std::optional<Window> Cones::tabulated(const std::vector<Value>& tops, Effort& effort) const {
  // Cones overlap, and each table takes memory.
  constexpr size_t kMostOverlap = 4, kMostEntries = size_t{1} << 24;
  const Graph& old = window_.graph;
  if (price_of(tops).entries > kMostEntries) return std::nullopt;
  std::map<std::vector<Value>, std::vector<Value>> by_inputs;
  for (const Value top : tops) by_inputs[cones_[index_of(top)].inputs].push_back(top);
  std::unordered_map<Value, TableValues> tables;
  std::map<std::vector<uint64_t>, std::vector<TableValues>> by_shape;
  for (size_t nodes = 0; const auto& [inputs, group] : by_inputs) {
    ConeEvaluator evaluator(old, inputs, group);
    nodes += evaluator.nodes();
    if (nodes > kMostOverlap * cones_.size()) return std::nullopt;
    std::vector<TableValues>& made = by_shape[evaluator.shape()];
    if (made.empty()) {
      for (isa::Elements& table : evaluator.run(effort))
        made.push_back(std::make_shared<const isa::Elements>(std::move(table)));
    }
    for (size_t top = 0; top < group.size(); ++top) tables[group[top]] = made[top];
  }

  Rewriter rewriter(window_);
  for (size_t index = 0; index < cones_.size(); ++index) {
    const Node& node = old.nodes()[index];
    const auto table = tables.find(kFirstNode + index);
    if (table == tables.end()) {
      rewriter.set(index, rewriter.copy(node));
      continue;
    }
    rewriter.graph.set_origin(node.line, node.backend);
    const std::vector<Value>& inputs = cones_[index].inputs;
    const uint8_t width = inputs.size() == 1 ? old.width_of(inputs[0]) : kMostTabulatedBits;
    const Value position = inputs.size() == 1 ? rewriter[inputs[0]] : index_from(old, inputs, rewriter);
    rewriter.set(index, rewriter.graph.look_up(table->second, {isa::Op::Lut, node.width, {width}}, position,
                                               0, node.facts));
  }
  return rewriter.finish();
}

}  // namespace lutra::vm
