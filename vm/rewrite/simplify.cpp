#include "vm/rewrite/simplify.h"

#include <utility>

#include "vm/rewrite/decisions.h"
#include "vm/rewrite/exits.h"
#include "vm/rewrite/flags.h"
#include "vm/rewrite/guards.h"
#include "vm/rewrite/rewriter.h"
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

  /// Whether sums have lost the comparisons that kept them apart, so that another round may join them.
  bool has_freed_sums() const { return flags_.has_freed_sums() || algebra_.has_freed_sums(); }

 private:
  std::optional<Value> improve(Value value) {
    const Node& node = old_[value];
    if (!node.signature()) return std::nullopt;
    if (std::optional<ExitChain> chain = choices_.chain_of(value)) {
      for (ExitChain::Exit& exit : chain->exits) exit = {rewriter_[exit.condition], rewriter_[exit.value]};
      chain->otherwise = rewriter_[chain->otherwise];
      if (const std::optional<Value> found = value_of_exits(graph_, uses_, *std::move(chain), node))
        return found;
    }
    if (const std::optional<Choice> choice = choice_of(old_, value))
      return algebra_.improve_sum(
          selections_.select({rewriter_[choice->condition], rewriter_[choice->yes], rewriter_[choice->no]},
                             node.width, node.facts));
    if (const std::optional<Value> flag = flags_.improve(value)) return flag;
    return algebra_.improve(node, rewriter_[node.operands[0]], rewriter_[node.operands[1]]);
  }

  const Graph& old_;
  std::vector<Usage> usage_;
  Choices choices_;
  Rewriter rewriter_;
  Graph& graph_ = rewriter_.graph;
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
  if (simplifier.has_freed_sums()) simple = Simplifier(simple).run();
  for (const auto rewrite : {with_totals_gathered, with_guards_counted}) {
    if (std::optional<Window> better = rewrite(simple)) simple = *std::move(better);
  }
  return simple;
}

}  // namespace lutra::vm
