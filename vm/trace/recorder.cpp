#include "vm/trace/recorder.h"

#include <algorithm>
#include <stdexcept>

namespace lutra::vm {
namespace {

/// Facts seldom pass further, and an origin keeps all behind it in memory.
constexpr unsigned kMostAncestors = 6;

unsigned ancestors_behind(const Origin& origin) {
  const auto through = [](const Datum& parent) {
    return parent.is_secret() ? parent.secret().ancestors + 1 : 0;
  };
  if (const auto* linear = std::get_if<Linear>(&origin)) return through(linear->root);
  if (const auto* test = std::get_if<Test>(&origin)) return std::max(through(test->a), through(test->b));
  if (const auto* stopped = std::get_if<StoppedShort>(&origin)) return through(stopped->offset);
  return 0;
}

InputElement input_element_of(const Graph& graph, Value value) {
  if (!is_secret(value)) return {};
  const Node& whole = graph[value];
  const Node& read = whole.is(isa::Op::Zext) || whole.is(isa::Op::Sext) ? graph[whole.operands[0]] : whole;
  const auto* const element = read.as<operation::Element>();
  const auto* const page = element ? graph[read.operands[0]].as<operation::Source>() : nullptr;
  if (page == nullptr) return {};
  return {*page, static_cast<uint8_t>(element->byte), read.width, whole.is(isa::Op::Sext)};
}

Value read_input(Graph& graph, const Secret& secret) {
  const auto& [source, byte, width, is_signed] = secret.input;
  const Value page = graph.source(source.file, source.byte, source.bytes);
  const Facts& facts = secret.known.facts;
  if (width == secret.width) return graph.element(page, byte, width, facts);
  const Value narrow =
      graph.element(page, byte, width, facts_after({isa::Op::Trunc, width, {secret.width}}, facts, {}, {}));
  return graph.apply({is_signed ? isa::Op::Sext : isa::Op::Zext, secret.width, {width}}, narrow, 0, 0, facts);
}

}  // namespace

Recorder::Recorder(Options options) : options_(options) {
  for (size_t place = 0; const uint8_t width : isa::kWidths)
    unknown_[place++] = {0, Secret{width, {no_facts(width)}}};
}

Datum Recorder::make(unsigned width, const Knowledge& known, std::optional<Value> node, Origin origin) {
  if (!options_.facts && !node) return unknown(width);
  Secret secret{static_cast<uint8_t>(width), {no_facts(width)}};
  if (options_.facts) {
    if (is_exact(known.facts)) return known.facts.lowest;
    secret.known = known;
    if (const unsigned ancestors = ancestors_behind(origin); ancestors <= kMostAncestors)
      secret.origin = std::move(origin), secret.ancestors = ancestors;
  }
  if (node) secret.node = *node, secret.graph = graph_number_;
  return {reserve(1), std::move(secret)};
}

Datum Recorder::with_node(const Datum& secret, Value node) const {
  Secret copy = secret.secret();
  copy.node = node, copy.graph = graph_number_, copy.input = {};
  return {secret.identity(), std::move(copy)};
}

Value Recorder::node_of(const Datum& datum) {
  if (datum.is_unset()) return 0;
  if (!has_node(datum)) throw std::logic_error("a secret has no node");
  if (!datum.is_secret()) return graph_.constant(datum.bits());
  const Secret& secret = datum.secret();
  return secret.graph == graph_number_ ? secret.node : read_input(graph_, secret);
}

bool Recorder::needs_carrying(const Datum& datum) const {
  return datum.is_secret() && datum.secret().graph == graph_number_ &&
         input_element_of(graph_, datum.secret().node).width == 0;
}

Graph Recorder::turn_over() {
  ++graph_number_;
  carried_ = {};
  return std::exchange(graph_, Graph());
}

void Recorder::carry(Window& window, Value& value) {
  if (!is_secret(value)) {
    value = graph_.constant(window.graph.bits_of(value));
    return;
  }
  const auto [entry, is_new] = carried_.try_emplace(value);
  if (is_new) {
    const Node& node = window.graph[value];
    if (node.as<operation::Source>()) {
      entry->second = graph_.add(node);
    } else {
      window.live.push_back(value);
      entry->second = graph_.carried(window.live.size() - 1, node.width, node.facts);
    }
  }
  value = entry->second;
}

void Recorder::carry(Window& window, const Datum& datum) {
  if (!datum.is_secret() || datum.secret().graph != graph_number_ - 1) return;
  Secret& secret = datum.secret();
  secret.input = input_element_of(window.graph, secret.node);
  if (secret.input.width != 0) return;
  carry(window, secret.node);
  secret.graph = graph_number_;
}

}  // namespace lutra::vm
