#include "vm/rewrite/simplify.h"

#include <algorithm>
#include <utility>

#include "vm/rewrite/decisions.h"
#include "vm/rewrite/exits.h"
#include "vm/rewrite/flags.h"
#include "vm/rewrite/guards.h"
#include "vm/rewrite/rewriter.h"
#include "vm/rewrite/supposition.h"
#include "vm/rewrite/totals.h"

namespace lutra::vm {
namespace {

class Simplifier {
 public:
  explicit Simplifier(const Window& window)
      : old_(window.graph), usage_(find_usage(window)), choices_(old_, usage_), rewriter_(window) {}

  Window run() {
    for (size_t index = 0; index < usage_.size(); ++index) {
      if (usage_[index].users == 0) continue;
      const Node& node = old_.nodes()[index];
      graph_.set_origin(node.line, node.backend);
      const std::optional<Value> better =
          node.backend > Backend::Lhe ? std::nullopt : improve(kFirstNode + index);
      const Value value = better && is_secret(*better) ? *better : rewriter_.copy(node);
      rewriter_.set(index, value);
      uses_.add(value, usage_[index]);
    }
    return rewriter_.finish();
  }

  /// Another round may join sums that have lost the comparisons between them, and finds new chains.
  bool wants_another_round() const {
    return flags_.has_freed_sums() || algebra_.has_freed_sums() || selections_.has_made_chains();
  }

 private:
  std::optional<Value> improve(Value value) {
    const Node& node = old_[value];
    if (!node.signature()) return std::nullopt;
    if (std::optional<ExitChain> chain = choices_.chain_of(value)) {
      for (ExitChain::Exit& exit : chain->exits)
        exit = {rewriter_[exit.condition], value_of(exit), rewriter_[exit.guard]};
      chain->otherwise = rewriter_[chain->otherwise];
      if (const std::optional<Value> found = value_of_exits(graph_, uses_, *std::move(chain), node))
        return found;
    }
    if (const std::optional<Choice> choice = choice_of(old_, value)) {
      for (const Choice& way : {*choice, choice->turned_round()}) {
        if (is_secret(way.yes) && old_[way.yes].adds_or_subtracts() && old_[way.yes].operands[0] == way.no)
          conditional_steps_[way.yes] = {way.condition, value};
      }
      return algebra_.improve_sum(
          selections_.select({rewriter_[choice->condition], rewriter_[choice->yes], rewriter_[choice->no]},
                             node.width, node.facts));
    }
    if (const std::optional<Value> flag = flags_.improve(value)) return flag;
    return algebra_.improve(node, rewriter_[node.operands[0]], rewriter_[node.operands[1]]);
  }

  /// An exit from a branch that adds to a total has the total that the loop would have gone on with.
  Value value_of(const ExitChain::Exit& exit) {
    const Value own = rewriter_[exit.value];
    const ExitChain::Exit* const step = conditional_steps_.find(exit.value);
    const auto parts = step ? conjuncts_of(old_, exit.condition) : std::nullopt;
    if (!parts || std::ranges::find(*parts, step->condition) == parts->end() || !is_secret(own)) return own;
    graph_.widen_facts(rewriter_[step->value], graph_[own].facts);
    return rewriter_[step->value];
  }

  const Graph& old_;
  std::vector<Usage> usage_;
  Choices choices_;
  Rewriter rewriter_;
  Graph& graph_ = rewriter_.graph;
  FlatMap<ExitChain::Exit> conditional_steps_;  ///< By a sum: the selection of it or of what it adds to.
  NewUses uses_;
  Selections selections_{graph_, uses_};
  FlagRules flags_{old_, usage_, rewriter_, uses_};
  Algebra algebra_{graph_, uses_};
};

}  // namespace

Window simplified(const Window& window) {
  const std::optional<Window> unfolded = with_decisions_unfolded(window);
  Simplifier simplifier(unfolded ? *unfolded : window);
  Window simple = simplifier.run();
  if (simplifier.wants_another_round()) simple = Simplifier(simple).run();
  for (const auto rewrite : {with_totals_gathered, with_guards_counted}) {
    if (std::optional<Window> better = rewrite(simple)) simple = *std::move(better);
  }
  return simple;
}

}  // namespace lutra::vm
