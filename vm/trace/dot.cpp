#include "vm/trace/dot.h"

#include <fmt/core.h>

#include <ostream>

#include "isa/instructions.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

using Kind = Node::Kind;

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

std::string title_of(const Node& node) {
  switch (node.kind) {
    case Kind::Apply: {
      std::string title =
          fmt::format("{}{}", isa::mnemonic_of(node.signature.op), node.signature.operands[0]);
      for (size_t place = 0; place < 3 && node.signature.operands[place] != 0; ++place) {
        title += place == 0 ? " " : ", ";
        title += is_secret(node.operands[place]) ? "_" : std::to_string(node.operands[place]);
      }
      return title;
    }
    case Kind::LookUp:
      return "table";
    case Kind::Element:
      return fmt::format("byte {}", node.a);
    case Kind::Load:
      return "load";
    case Kind::Store:
      return "store";
    case Kind::SelectPage:
      return "select array";
    default:
      return "array";
  }
}

class Drawing {
 public:
  Drawing(const Job& job, const Graph& graph, std::ostream& out)
      : job_(job), graph_(graph), out_(out), wanted_(graph.nodes().size()) {}

  void output(const std::string& name, Value value) {
    out_ << fmt::format("  out{} [label=\"{}\", shape=ellipse, peripheries=2];\n", ++outputs_,
                        is_secret(value) ? name : fmt::format("{} = {}", name, value));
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
    const bool element = node.kind == Kind::Element && graph_[node.operands[0]].kind == Kind::Source;
    if (element || node.kind == Kind::Source) {
      const Node& source = element ? graph_[node.operands[0]] : node;
      out_ << fmt::format(
          "  n{} [label=\"{}\", shape=ellipse];\n", index,
          name_at(*job_.object, job_.sources[source.a], source.b + (element ? node.a : 0), element));
      return;
    }
    out_ << fmt::format("  n{} [label=\"{}\\nline {}\"];\n", index, title_of(node), node.line);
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
      const std::vector<Value>& patch = window.graph[window.pages[page]].operands;
      if (patch[0] != 0) drawing.output(name_at(*job.object, layout, page * Page::kBytes, false), patch[0]);
      for (size_t place = 1; place < patch.size(); place += 3) {
        drawing.output(name_at(*job.object, layout, page * Page::kBytes + patch[place], true),
                       patch[place + 2]);
      }
    }
    drawing.nodes(false);
  } else {
    out << fmt::format("  label=\"only the first {} instructions are drawn\";\n", tracer.steps());
    Drawing(job, tracer.graph(), out).nodes(true);
  }
  out << "}\n";
}

}  // namespace lutra::vm
