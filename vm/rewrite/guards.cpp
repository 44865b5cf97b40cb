#include "vm/rewrite/guards.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "vm/rewrite/rewriter.h"
#include "vm/rewrite/supposition.h"
#include "vm/rewrite/usage.h"

namespace lutra::vm {
namespace {

/// A block's number has three digits, and pays for their refreshes from about as many guards as two can
/// count.
constexpr size_t kMostGuards = 63, kFewestGuards = 15;

/// An `and` of flags, or an `or` inverted: it holds if the link before it does, and its own condition.
struct Link {
  Condition holds;
  Condition before, own;
  Value next = 0;             ///< The one that continues it furthest.
  uint32_t length = 1;        ///< From here on.
  bool is_continued = false;  ///< It is some link's `next`.
  bool is_guard = false;      ///< Something uses it, other than the next.
};

/// Links in a row, none of whose own conditions depends on any of them.
struct Block {
  std::vector<const Link*> links;
  size_t guards = 0;
};

class GuardCounter {
 public:
  explicit GuardCounter(const Window& window)
      : window_(window), old_(window.graph), usage_(find_usage(window)) {}

  std::optional<Window> run() {
    find_links();
    if (std::ranges::count_if(links_ | std::views::values, &Link::is_guard) <
        static_cast<ptrdiff_t>(kFewestGuards))
      return std::nullopt;
    find_blocks();
    if (blocks_.empty()) return std::nullopt;
    rewriter_.emplace(window_);
    written_.resize(usage_.size());
    for (size_t index = 0; index < usage_.size(); ++index) {
      if (usage_[index].users > 0) write_with_operands(kFirstNode + index);
    }
    return rewriter_->finish();
  }

 private:
  void find_links() {
    for (size_t index = usage_.size(); index-- > 0;) {
      const Condition holds{static_cast<Value>(kFirstNode + index), old_.nodes()[index].is(isa::Op::Or)};
      const auto parts = usage_[index].users > 0 ? conjuncts_of(old_, holds) : std::nullopt;
      if (!parts) continue;
      Link& link = links_[holds.value];
      const bool second = conjuncts_of(old_, (*parts)[1]) && !conjuncts_of(old_, (*parts)[0]);
      link.holds = holds, link.before = (*parts)[second], link.own = (*parts)[!second];
      link.is_guard |= link.next == 0;
      if (!conjuncts_of(old_, link.before)) continue;
      Link& earlier = links_[link.before.value];
      earlier.is_guard |= has_other_users(holds.value, link.before.value);
      if (link.length >= earlier.length) earlier.length = link.length + 1, earlier.next = holds.value;
    }
    for (const Link& link : links_ | std::views::values) {
      if (link.next != 0) links_[link.next].is_continued = true;
    }
  }

  /// Whether `earlier`, or a copy of it on the way to `link`, is used elsewhere.
  bool has_other_users(Value link, Value earlier) const {
    const std::vector<Value>& operands = old_[link].operands;
    Value value = operands[plain(old_, {operands[0]}).value != earlier];
    while (value != earlier && usage_[index_of(value)].users == 1) value = old_[value].operands[0];
    return usage_[index_of(value)].users > 1;
  }

  void find_blocks() {
    // By node, the latest link that it depends on. A lone `and` may be part of a condition.
    std::vector<Value> latest(usage_.size());
    for (size_t index = 0; index < latest.size(); ++index) {
      const auto link = links_.find(kFirstNode + index);
      if (link != links_.end() && link->second.is_guard &&
          (link->second.is_continued || link->second.length >= kFewestGuards))
        latest[index] = link->first;
      for (const Value operand : old_.nodes()[index].operands) {
        if (is_secret(operand)) latest[index] = std::max(latest[index], latest[index_of(operand)]);
      }
    }
    for (const Link& first : links_ | std::views::values) {
      if (first.is_continued || first.length < kFewestGuards) continue;
      Block block;
      for (const Link* link = &first; link != nullptr;
           link = link->next == 0 ? nullptr : &links_[link->next]) {
        if (block.guards == kMostGuards ||
            (!block.links.empty() && latest[index_of(link->own.value)] >= block.links[0]->holds.value))
          keep(std::exchange(block, {}));
        block.links.push_back(link);
        block.guards += link->is_guard;
      }
      keep(std::move(block));
    }
  }

  void keep(Block block) {
    while (!block.links.empty() && !block.links.back()->is_guard) block.links.pop_back();
    if (block.guards < kFewestGuards) return;
    for (const Link* link : block.links) block_of_[link->holds.value] = blocks_.size();
    blocks_.push_back(std::move(block));
  }

  std::vector<Value> needs_of(Value value) const {
    const auto found = block_of_.find(value);
    if (found == block_of_.end()) return old_[value].operands;
    const Block& block = blocks_[found->second];
    std::vector needs = {block.links[0]->before.value};
    for (const Link* link : block.links) needs.push_back(link->own.value);
    return needs;
  }

  /// A block's conditions all come before its first guard.
  void write_with_operands(Value root) {
    const auto is_written = [&](Value value) { return !is_secret(value) || written_[index_of(value)]; };
    for (std::vector todo = {root}; !todo.empty();) {
      const Value value = todo.back();
      std::vector<Value> needs = is_written(value) ? std::vector<Value>() : needs_of(value);
      std::erase_if(needs, is_written);
      todo.insert(todo.end(), needs.rbegin(), needs.rend());
      if (!needs.empty()) continue;
      todo.pop_back();
      if (is_written(value)) continue;
      if (const auto found = block_of_.find(value); found != block_of_.end()) {
        write(blocks_[found->second]);
      } else {
        rewriter_->set(index_of(value), rewriter_->copy(old_[value]));
        written_[index_of(value)] = true;
      }
    }
  }

  void write(const Block& block) {
    Graph& graph = rewriter_->graph;
    const auto enter = [&](const Link* link) {
      graph.set_origin(old_[link->holds.value].line, old_[link->holds.value].backend);
    };
    Value passed = block.guards;
    const auto stop_unless = [&](Condition condition, Value count) {
      passed = selection(graph, {(*rewriter_)[condition], passed, count}, 8);
    };
    for (Value count = block.guards; const Link* link : block.links | std::views::reverse) {
      enter(link);
      stop_unless(link->own, count -= link->is_guard);
    }
    stop_unless(block.links[0]->before, 0);
    for (Value count = 0; const Link* link : block.links) {
      enter(link);
      const Value guard = compute(graph, link->holds.inverted ? isa::Op::Lte : isa::Op::Gt, 8, passed, count);
      rewriter_->set(index_of(link->holds.value), resized(graph, guard, old_.width_of(link->holds.value)));
      written_[index_of(link->holds.value)] = true;
      count += link->is_guard;
    }
  }

  const Window& window_;
  const Graph& old_;
  std::vector<Usage> usage_;
  std::map<Value, Link> links_;
  std::vector<Block> blocks_;
  std::map<Value, size_t> block_of_;
  std::optional<Rewriter> rewriter_;
  std::vector<bool> written_;
};

}  // namespace

std::optional<Window> with_guards_counted(const Window& window) { return GuardCounter(window).run(); }

}  // namespace lutra::vm
