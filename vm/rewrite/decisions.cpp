#include "vm/rewrite/decisions.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/instructions.h"
#include "vm/plan/cost.h"
#include "vm/rewrite/expressions.h"
#include "vm/rewrite/rewriter.h"

namespace lutra::vm {
namespace {

/// A comparison with a constant takes a CMux a bit. So this many cost as much as to refresh both operands of
/// one, and they double the leaves.
constexpr uint32_t kMostLeaves = 2 * std::bit_floor(kRefreshCmuxes / 2);

/// Decision trees over conditions of the new graph. Equal trees are one.
class Trees {
 public:
  using Id = uint32_t;
  struct Tree {
    Value value = 0;  ///< Of a leaf; otherwise the condition.
    Id yes = 0, no = 0;
    uint32_t leaves = 1;
    bool is_public = true;  ///< All its leaves are.

    bool operator==(const Tree&) const = default;
  };

  const Tree& operator[](Id id) const { return trees_[id]; }
  Id leaf(Value value) { return intern({.value = value, .is_public = !is_secret(value)}); }
  Id branch(Condition condition, Id yes, Id no) {
    if (condition.inverted) std::swap(yes, no);
    if (yes == no) return yes;
    return intern({condition.value, yes, no, trees_[yes].leaves + trees_[no].leaves,
                   trees_[yes].is_public && trees_[no].is_public});
  }

 private:
  Id intern(const Tree& tree) {
    const Id id = ids_.intern(hash_of(tree.value, tree.yes, tree.no), trees_.size(),
                              [&](Id known) { return trees_[known] == tree; });
    if (id == trees_.size()) trees_.push_back(tree);
    return id;
  }

  std::vector<Tree> trees_;
  FlatMap<Id> ids_;
};

/// The nodes that an index depends on: of a load or a table, or one whose bits select.
std::vector<bool> find_index_cones(const Graph& graph) {
  std::vector<bool> wanted(graph.nodes().size());
  const auto want = [&](Value value) {
    if (is_secret(value)) wanted[index_of(value)] = true;
  };
  for (size_t index = wanted.size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    if (wanted[index] && node.is_function()) std::ranges::for_each(node.operands, want);
    const Value first = node.operands.empty() ? 0 : node.operands[0];
    if (node.as<operation::Load>() || node.as<operation::LookUp>() ||
        (node.is(isa::Op::Csel) && is_secret(first) && graph[first].is(isa::Op::And) &&
         graph[first].is_wiring()))
      want(first);
  }
  return wanted;
}

class Unfolder {
 public:
  Unfolder(const Window& window, std::vector<bool> wanted)
      : window_(window), rewriter_(window), wanted_(std::move(wanted)), forms_(wanted_.size()) {}

  std::optional<Window> run() {
    bool has_changed = false;
    for (size_t index = 0; index < forms_.size(); ++index) {
      const Node& node = old_.nodes()[index];
      Form& form = forms_[index];
      graph_.set_origin(node.line, node.backend);
      form.is_unfolded = std::ranges::any_of(node.operands, [&](Value operand) {
        return is_secret(operand) && forms_[index_of(operand)].is_unfolded;
      });
      if ((wanted_[index] || form.is_unfolded) && node.backend <= Backend::Lhe)
        form.tree = tree_of(node, form.is_unfolded);
      form.is_unfolded &= form.tree.has_value();
      has_changed |= form.is_unfolded;
      if (is_written_as_tree(form)) continue;
      write(kFirstNode + index);
      if (!form.tree && wanted_[index] && is_flag(old_, kFirstNode + index))
        form.tree = tree_of_flag(rewriter_[kFirstNode + index]);
    }
    if (!has_changed) return std::nullopt;
    for (const Value live : window_.live) write(live);
    return rewriter_.finish();
  }

 private:
  using Id = Trees::Id;
  using Operands = std::array<Id, 3>;
  struct Form {
    std::optional<Id> tree;
    bool is_unfolded = false;  ///< It comes of a comparison that was moved to the leaves.
    bool is_written = false;
  };

  bool is_written_as_tree(const Form& form) const {
    return form.is_unfolded && trees_[*form.tree].leaves > 1;
  }

  /// Most unfolded values are only read as trees, and never written.
  void write(Value value) {
    if (!is_secret(value) || std::exchange(forms_[index_of(value)].is_written, true)) return;
    const Node& node = old_[value];
    const Form& form = forms_[index_of(value)];
    const bool is_tree = is_written_as_tree(form);
    for (const Value operand : node.operands) {
      if (!is_tree) write(operand);
    }
    graph_.set_origin(node.line, node.backend);
    rewriter_.set(index_of(value), is_tree ? written(*form.tree, node.width) : rewriter_.copy(node));
  }

  static bool compares(const Node& node) {
    return node.signature() && isa::family_of(node.signature()->op) == isa::Family::Comparison;
  }

  Id tree_of_flag(Value flag) {
    if (!is_secret(flag)) return trees_.leaf(flag != 0);
    return trees_.branch(plain(graph_, {flag}), trees_.leaf(1), trees_.leaf(0));
  }

  /// Only what costs nothing to read is worth reading at every leaf.
  bool is_input(Value value) const {
    while (graph_[value].is_wiring() && !graph_[value].is(isa::Op::Pack))
      value = std::ranges::max(graph_[value].operands);
    return graph_[value].as<operation::Element>() &&
           graph_[graph_[value].operands[0]].as<operation::Source>();
  }

  std::optional<Id> tree_of(const Node& node, bool& is_unfolded) {
    const bool loads = node.as<operation::Load>() != nullptr;
    if (!node.is_function() && !loads) return std::nullopt;
    Operands operands;
    operands.fill(trees_.leaf(0));
    size_t secrets = 0;
    uint32_t leaves = 0;
    for (size_t place = 0; place < (loads ? 1 : node.operands.size()); ++place) {
      const Value operand = node.operands[place];
      const std::optional<Id> known = is_secret(operand) ? forms_[index_of(operand)].tree : std::nullopt;
      operands[place] = known                                  ? *known
                        : node.is(isa::Op::Csel) && place == 0 ? tree_of_flag(rewriter_[operand])
                                                               : trees_.leaf(rewriter_[operand]);
      const Trees::Tree& tree = trees_[operands[place]];
      if (tree.leaves == 1 && !tree.is_public && !is_input(tree.value)) return std::nullopt;
      if (tree.leaves > 1) leaves += tree.leaves;
      if (!tree.is_public && place == 0 && node.is(isa::Op::Csel)) return std::nullopt;
      secrets += !tree.is_public;
    }
    const bool moves_comparison = compares(node) && secrets == 1;
    const bool only_moves = node.is(isa::Op::Csel) || (node.is_wiring() && secrets == 1);
    if ((leaves == 0 && !is_unfolded) || (secrets > 0 && !moves_comparison && !only_moves))
      return std::nullopt;
    // Along one walk each tree refines the last. Those of unrelated conditions would multiply.
    leaves_left_ = std::min(std::max(leaves, 1U) + node.is(isa::Op::Csel), kMostLeaves >> moves_comparison);
    path_.clear();
    const std::optional<Id> tree = combine(node, operands);
    is_unfolded |= moves_comparison;
    return tree;
  }

  std::optional<Id> combine(const Node& node, Operands operands) {
    for (size_t place = 0; place < operands.size(); ++place) {
      Id& id = operands[place];
      for (auto known = path_.end();
           trees_[id].leaves > 1 &&
           (known = std::ranges::find(path_, trees_[id].value, &Condition::value)) != path_.end();)
        id = known->inverted ? trees_[id].no : trees_[id].yes;
      if (trees_[id].leaves > 1) return split(node, operands, trees_[id].value);
      if (place == 0 && node.is(isa::Op::Csel)) operands[trees_[id].value != 0 ? 2 : 1] = trees_.leaf(0);
    }
    if (leaves_left_-- == 0) return std::nullopt;
    const Value value =
        evaluate(node, {trees_[operands[0]].value, trees_[operands[1]].value, trees_[operands[2]].value});
    if (is_secret(value) && !compares(node) && !is_input(value)) return std::nullopt;
    return compares(node) ? tree_of_flag(value) : trees_.leaf(value);
  }

  std::optional<Id> split(const Node& node, const Operands& operands, Value condition) {
    path_.push_back({condition});
    const std::optional<Id> yes = combine(node, operands);
    path_.back().inverted = true;
    const std::optional<Id> no = yes ? combine(node, operands) : std::nullopt;
    path_.pop_back();
    return no ? std::optional(trees_.branch({condition}, *yes, *no)) : std::nullopt;
  }

  Value evaluate(const Node& node, const std::array<Value, 3>& leaves) {
    if (node.is(isa::Op::Csel)) return leaves[leaves[0] != 0 ? 1 : 2];
    if (node.signature()) {
      const Value value = compute(graph_, *node.signature(), leaves);
      const Facts facts = facts_of(graph_, value, node.width);
      return facts.lowest == facts.highest ? graph_.constant(facts.lowest) : value;
    }
    const auto* const load = node.as<operation::Load>();
    if (load == nullptr) return graph_.copy(old_, node, {leaves[0], leaves[1]});
    // A position outside the pages is on no path that uses the element.
    const uint64_t byte = graph_.bits_of(leaves[0]) * (node.width / 8);
    const uint64_t place = byte / runtime::lhe::kPageBytes - load->first_page;
    const Value page = place < node.operands.size() - 1 ? rewriter_[node.operands[1 + place]] : 0;
    if (!is_secret(page)) return 0;
    const auto* const source = graph_[page].as<operation::Source>();
    const uint32_t offset = byte % runtime::lhe::kPageBytes;
    return source != nullptr && offset >= source->bytes ? 0 : graph_.element(page, offset, node.width);
  }

  Value written(Id id, uint8_t width) {
    const Trees::Tree tree = trees_[id];
    if (tree.leaves == 1) return tree.value;
    const uint64_t key = uint64_t{id} << 8 | width;
    if (const Value* const known = values_.find(key)) return *known;
    const Value yes = written(tree.yes, width);
    return values_[key] = selection(graph_, {{tree.value}, yes, written(tree.no, width)}, width);
  }

  const Window& window_;
  const Graph& old_ = window_.graph;
  Rewriter rewriter_;
  Graph& graph_ = rewriter_.graph;
  std::vector<bool> wanted_;
  std::vector<Form> forms_;
  Trees trees_;
  std::vector<Condition> path_;  ///< What holds on the way to the leaf in hand.
  uint32_t leaves_left_ = 0;
  FlatMap<Value> values_;
};

}  // namespace

std::optional<Window> with_decisions_unfolded(const Window& window) {
  std::vector<bool> wanted = find_index_cones(window.graph);
  for (size_t index = 0; index < wanted.size(); ++index) {
    const isa::Signature* const signature = window.graph.nodes()[index].signature();
    if (wanted[index] && signature != nullptr && isa::family_of(signature->op) == isa::Family::Comparison)
      return Unfolder(window, std::move(wanted)).run();
  }
  return std::nullopt;
}

}  // namespace lutra::vm
