#include "vm/graph.h"

#include <algorithm>
#include <tuple>

#include "vm/hash.h"

namespace lutra::vm {
namespace {

using isa::Op;

auto identity_of(const Node& node) {
  return std::tie(node.kind, node.signature, node.operands, node.a, node.b, node.c, node.backend);
}

uint64_t weight_of(const Node& node) {
  if (node.backend > Backend::Lhe)
    return node.kind == Node::Kind::Apply || node.kind == Node::Kind::LookUp ? 32 : 64 * node.operands.size();
  switch (node.kind) {
    case Node::Kind::Apply:
      break;
    case Node::Kind::LookUp:
      return 8;
    case Node::Kind::Load:
      return 8 + node.operands.size() / 64;
    case Node::Kind::Store:
      return 16 * node.operands.size();  // Each store brings the refresh of whole pages nearer.
    case Node::Kind::Patch:
      return node.operands.size() / 32;
    default:
      return 1;
  }
  const Op op = node.signature.op;
  const uint64_t bytes = node.signature.width / 8;
  if (op >= Op::Div && op <= Op::Mod4) return 8 * bytes * bytes * bytes;
  if ((op >= Op::Mul && op <= Op::Smulm) || (op >= Op::Mulw && op <= Op::Sigmoid)) return 8 * bytes;
  return bytes;
}

}  // namespace

Value Graph::add(Node node) {
  if (!recording_) return kFirstNode;
  node.line = line_;
  if (node.computes()) node.backend = backend_;
  uint64_t hash = hash_of(node.kind, node.signature.op, node.signature.width, node.a, node.b);
  for (const Value operand : node.operands) hash = mix(hash, operand);
  for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
    if (identity_of((*this)[at->second]) == identity_of(node)) return at->second;
  }
  weight_ += weight_of(node);
  nodes_.push_back(std::move(node));
  return by_hash_.emplace(hash, kFirstNode + nodes_.size() - 1)->second;
}

Value Graph::apply(const isa::Signature& signature, Value x, Value y, Value z) {
  if (!is_secret(x | y | z)) {
    return isa::evaluate(signature,
                         {static_cast<uint16_t>(x), static_cast<uint16_t>(y), static_cast<uint16_t>(z)});
  }
  if (!recording_) return kFirstNode;
  if (signature.op == Op::Mov) return x;
  if (signature.op == Op::Csel && backend_ <= Backend::Lhe) {
    if (const std::optional<Value> extreme = as_extreme(signature.width, x, y, z)) return *extreme;
    if (const std::optional<Value> sum = as_sum(signature, x, y, z)) return *sum;
  }
  return add({Node::Kind::Apply, signature, {x, y, z}});
}

const Node* Graph::instruction_of(Value value) const {
  return is_secret(value) && (*this)[value].kind == Node::Kind::Apply ? &(*this)[value] : nullptr;
}

/// `a < b ? a : b` is `min`, with its operands in the order that lets it share the comparison.
std::optional<Value> Graph::as_extreme(uint8_t width, Value condition, Value yes, Value no) {
  const Node* const test = instruction_of(condition);
  if (!test || test->signature.op < Op::Lt || test->signature.op > Op::Sgte ||
      test->signature.operands[0] != width)
    return std::nullopt;
  const Value a = test->operands[0];
  const Value b = test->operands[1];
  if (std::minmax(a, b) != std::minmax(yes, no)) return std::nullopt;
  const bool is_signed = test->signature.op >= Op::Slt;
  const auto relation = static_cast<Op>(static_cast<int>(test->signature.op) - (is_signed ? 4 : 0));
  const bool least = (relation == Op::Lt || relation == Op::Lte) == (yes == a);
  const Op op = is_signed ? (least ? Op::Smin : Op::Smax) : (least ? Op::Min : Op::Max);
  return relation == Op::Lt || relation == Op::Gte ? apply(op, width, a, b) : apply(op, width, b, a);
}

/// `c ? s + t : s` is `s + (c ? t : 0)`, which joins the sum that s belongs to.
std::optional<Value> Graph::as_sum(const isa::Signature& selection, Value condition, Value yes, Value no) {
  for (const bool flip : {false, true}) {
    const Node* const sum = instruction_of(flip ? no : yes);
    const Value kept = flip ? yes : no;
    if (!sum || !is_secret(kept) || (sum->signature.op != Op::Add && sum->signature.op != Op::Sub)) continue;
    if (sum->operands[0] != kept && (sum->signature.op == Op::Sub || sum->operands[1] != kept)) continue;
    const isa::Signature signature = sum->signature;
    const Value term = sum->operands[sum->operands[0] == kept ? 1 : 0];
    return apply(signature, kept,
                 add({Node::Kind::Apply, selection, {condition, flip ? 0 : term, flip ? term : 0}}));
  }
  return std::nullopt;
}

Value Graph::select(Value condition, uint8_t width, Value yes, Value no) {
  return yes == no ? yes : apply({Op::Csel, width, {8, width, width}}, condition, yes, no);
}

Value Graph::look_up(const TableValues& table, const isa::Signature& widths, Value x, Value y) {
  if (!is_secret(x | y)) return (*table)[x << widths.operands[1] | y];
  if (!recording_) return kFirstNode;
  auto found =
      std::ranges::find_if(tables_, [&](const auto& known) { return known == table || *known == *table; });
  if (found == tables_.end()) found = tables_.insert(found, table);
  return add({Node::Kind::LookUp, widths, {x, y}, static_cast<uint32_t>(found - tables_.begin())});
}

Value Graph::element(Value page, uint32_t byte, uint8_t width) {
  return recording_ ? add({Node::Kind::Element, {.width = width}, {page}, byte}) : kFirstNode;
}

}  // namespace lutra::vm
