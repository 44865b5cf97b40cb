#include "vm/trace/dot.h"

#include <fmt/core.h>

#include <ostream>

#include "isa/instructions.h"
#include "runtime/lhe/ciphertexts.h"
#include "vm/overloaded.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

constexpr size_t kMostDrawnNodes = 5000;

/// The variable, or its element, at a byte of a record. Names are identifiers, so they need no escapes.
std::string name_at(const isa::Object& object, const Layout& layout, uint32_t byte, bool element) {
  for (const Placement& placement : layout.placements) {
    const isa::Variable& variable = object.variables[placement.variable];
    const uint32_t index = (byte - placement.byte) / (isa::width_of(variable.type) / 8);
    if (byte < placement.byte || index >= placement.count) continue;
    return element && variable.is_array ? fmt::format("{}[{}]", variable.name, placement.element + index)
                                        : variable.name;
  }
  return "fault";
}

std::string instruction_title(const Graph& graph, const Node& node) {
  std::string title = fmt::format("{}{}", isa::mnemonic_of(node.signature()->op), node.operand_width(0));
  for (size_t place = 0; place < 3 && node.operand_width(place) != 0; ++place) {
    title += place == 0 ? " " : ", ";
    title += is_secret(node.operands[place]) ? "_" : std::to_string(graph.bits_of(node.operands[place]));
  }
  return title;
}

std::string title_of(const Graph& graph, const Node& node) {
  using namespace operation;
  return std::visit(Overloaded{[&](const Apply&) { return instruction_title(graph, node); },
                               [](const Element& element) { return fmt::format("byte {}", element.byte); },
                               [](const LookUp&) { return std::string("table"); },
                               [](const Load&) { return std::string("load"); },
                               [](const Store&) { return std::string("store"); },
                               [](const SelectPage&) { return std::string("select array"); },
                               [](const auto&) { return std::string("array"); }},
                    node.operation);
}

class Drawing {
 public:
  Drawing(const Job& job, const Graph& graph, std::ostream& out)
      : job_(job), graph_(graph), out_(out), wanted_(graph.nodes().size()) {}

  void output(const std::string& name, Value value) {
    out_ << fmt::format("  out{} [label=\"{}\", shape=ellipse, peripheries=2];\n", ++outputs_,
                        is_secret(value) ? name : fmt::format("{} = {}", name, graph_.bits_of(value)));
    edge(value, fmt::format("out{}", outputs_));
  }

  void nodes(bool all) {
    for (size_t index = wanted_.size(); index-- > 0;) {
      if (wanted_[index] || all) node(index);
    }
  }

 private:
  void edge(Value from, const std::string& to) {
    if (!is_secret(from)) return;
    wanted_[from - kFirstNode] = true;
    out_ << fmt::format("  n{} -> {};\n", from - kFirstNode, to);
  }

  void node(size_t index) {
    const Node& node = graph_.nodes()[index];
    const auto* const element = node.as<operation::Element>();
    if (const auto* const source = (element ? graph_[node.operands[0]] : node).as<operation::Source>()) {
      const uint32_t byte = source->byte + (element ? element->byte : 0);
      out_ << fmt::format("  n{} [label=\"{}\", shape=ellipse];\n", index,
                          name_at(*job_.object, job_.sources[source->file], byte, element != nullptr));
      return;
    }
    out_ << fmt::format("  n{} [label=\"{}\\nline {}\"];\n", index, title_of(graph_, node), node.line);
    for (const Value operand : node.operands) edge(operand, fmt::format("n{}", index));
  }

  const Job& job_;
  const Graph& graph_;
  std::ostream& out_;
  std::vector<bool> wanted_;
  size_t outputs_ = 0;
};

}  // namespace

void write_dot(const Job& job, std::ostream& out) {
  Tracer tracer(job);
  while (!tracer.finished() && tracer.graph().nodes().size() < kMostDrawnNodes) tracer.step();
  out << "digraph lutra {\n  node [shape=box, fontname=\"monospace\"];\n";
  if (tracer.finished()) {
    Layout layout;
    const Window window = tracer.finish(layout);
    Drawing drawing(job, window.graph, out);
    for (uint32_t page = 0; page < window.pages.size(); ++page) {
      const Node& patch = window.graph[window.pages[page]];
      const uint32_t first = page * runtime::lhe::kPageBytes;
      if (patch.operands[0] != 0)
        drawing.output(name_at(*job.object, layout, first, false), patch.operands[0]);
      for (size_t place = 0; const operation::Patch::Place& word : patch.as<operation::Patch>()->places)
        drawing.output(name_at(*job.object, layout, first + word.byte, true), patch.operands[++place]);
    }
    drawing.nodes(false);
  } else {
    out << fmt::format("  label=\"only the first {} instructions are drawn\";\n", tracer.steps());
    Drawing(job, tracer.graph(), out).nodes(true);
  }
  out << "}\n";
}

}  // namespace lutra::vm
