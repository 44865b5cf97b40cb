#pragma once

#include <vector>

#include "vm/rewrite/expressions.h"

namespace lutra::vm {

/// Builds a window that gives the same results as another, node by node.
class Rewriter {
 public:
  explicit Rewriter(const Window& old) : old_(old), values_(old.graph.nodes().size()) {}

  /// What has become of an old value.
  Value operator[](Value value) {
    return is_secret(value) ? values_[index_of(value)] : graph.constant(old_.graph.bits_of(value));
  }
  Condition operator[](Condition condition) { return {(*this)[condition.value], condition.inverted}; }
  /// A secret stays a secret.
  void set(size_t index, Value value) { values_[index] = value; }

  Value copy(const Node& node) {
    std::vector<Value> operands = node.operands;
    for (Value& operand : operands) operand = (*this)[operand];
    return graph.copy(old_.graph, node, std::move(operands));
  }

  Window finish() {
    Window window{{}, old_.live, old_.pages};
    for (Value& value : window.live) value = (*this)[value];
    for (Value& value : window.pages) value = (*this)[value];
    window.graph = std::move(graph);
    return window;
  }

  Graph graph;

 private:
  const Window& old_;
  std::vector<Value> values_;
};

}  // namespace lutra::vm
