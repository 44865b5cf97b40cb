#pragma once

#include <deque>
#include <map>
#include <vector>

#include "vm/optimise/boundary.h"
#include "vm/optimise/lazy_word.h"
#include "vm/optimise/planner.h"
#include "vm/optimise/tables.h"

namespace lutra::vm {

/// Turns the nodes that a window needs into words and pages of a circuit.
class Lowering {
 public:
  /// `tables` is null if all is left to `lhe`.
  Lowering(const Window& window, const PlanOptions& options, const Carry& carry, Words& words, Arrays& arrays,
           TableLowering* tables);

  Word& word_of(Value secret) { return lazy_[index_of(secret)].force(words_); }
  PageLeaf page_of(Value value) const {
    return is_secret(value) ? pages_[index_of(value)].front() : PageLeaf{};
  }
  /// How many nodes each backend evaluates.
  const std::map<Backend, uint64_t>& counts() const { return counts_; }

 private:
  /// These are of the node in hand.
  LazyWord& lazy_operand(size_t place);
  Word& operand(size_t place) { return lazy_operand(place).force(words_); }
  PageLeaf page_operand(size_t place) const { return page_of(node_->operands[place]); }
  std::vector<PageLeaf> page_operands(size_t first) const;
  LazyWord& result() { return lazy_[index_]; }

  void lower(const operation::Source& source);
  void lower(const operation::Carried& carried);
  void lower(const operation::Apply& apply);
  void lower(const operation::LookUp& look_up);
  void lower(const operation::Element& element);
  void lower(const operation::Load& load);
  void lower(const operation::Store& store);
  void lower(const operation::Part& part);
  void lower(const operation::Patch& patch);
  void lower(const operation::SelectPage& selection);

  const Graph& graph_;
  const PlanOptions& options_;
  Words& words_;
  Arrays& arrays_;
  TableLowering* tables_;
  Importer importer_;
  RecentTables recent_tables_;
  std::vector<LazyWord> lazy_;                ///< By node.
  std::vector<std::vector<PageLeaf>> pages_;  ///< By node; only a store has several.
  std::map<Backend, uint64_t> counts_;

  size_t index_ = 0;
  const Node* node_ = nullptr;
  bool on_tables_ = false;
  std::deque<LazyWord> constants_;
};

}  // namespace lutra::vm
