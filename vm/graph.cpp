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
    Node& known = nodes_[at->second - kFirstNode];
    if (identity_of(known) != identity_of(node)) continue;
    known.facts = join(known.facts, node.facts);
    return at->second;
  }
  weight_ += weight_of(node);
  nodes_.push_back(std::move(node));
  return by_hash_.emplace(hash, kFirstNode + nodes_.size() - 1)->second;
}

Value Graph::constant(uint64_t bits) {
  if (bits < kFirstConstant) return bits;
  const auto [entry, is_new] = constant_handles_.try_emplace(bits, kFirstConstant + constants_.size());
  if (is_new) constants_.push_back(bits);
  return entry->second;
}

Value Graph::apply(const isa::Signature& signature, Value x, Value y, Value z, const Facts& facts) {
  if (!is_secret(x | y | z)) return constant(isa::evaluate(signature, {bits_of(x), bits_of(y), bits_of(z)}));
  if (!recording_) return kFirstNode;
  if (signature.op == Op::Mov) return x;
  if (signature.op == Op::Csel && backend_ <= Backend::Lhe) {
    if (const std::optional<Value> extreme = as_extreme(signature.width, x, y, z, facts)) return *extreme;
    if (const std::optional<Value> sum = as_sum(signature, x, y, z, facts)) return *sum;
  }
  return add({.kind = Node::Kind::Apply, .signature = signature, .operands = {x, y, z}, .facts = facts});
}

const Node* Graph::instruction_of(Value value) const {
  return is_secret(value) && (*this)[value].kind == Node::Kind::Apply ? &(*this)[value] : nullptr;
}

/// `a < b ? a : b` is `min`, with its operands in the order that lets it share the comparison.
std::optional<Value> Graph::as_extreme(uint8_t width, Value condition, Value yes, Value no,
                                       const Facts& facts) {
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
  const bool in_order = relation == Op::Lt || relation == Op::Gte;
  return apply({op, width, {width, width}}, in_order ? a : b, in_order ? b : a, 0, facts);
}

/// `c ? s + t : s` is `s + (c ? t : 0)`, which joins the sum that s belongs to.
std::optional<Value> Graph::as_sum(const isa::Signature& selection, Value condition, Value yes, Value no,
                                   const Facts& facts) {
  for (const bool flip : {false, true}) {
    const Node* const sum = instruction_of(flip ? no : yes);
    const Value kept = flip ? yes : no;
    if (!sum || !is_secret(kept) || (sum->signature.op != Op::Add && sum->signature.op != Op::Sub)) continue;
    if (sum->operands[0] != kept && (sum->signature.op == Op::Sub || sum->operands[1] != kept)) continue;
    const isa::Signature signature = sum->signature;
    const Value term = sum->operands[sum->operands[0] == kept ? 1 : 0];
    return apply(signature, kept,
                 add({Node::Kind::Apply, selection, {condition, flip ? 0 : term, flip ? term : 0}}), 0,
                 facts);
  }
  return std::nullopt;
}

Value Graph::select(Value condition, uint8_t width, Value yes, Value no) {
  return yes == no ? yes : apply({Op::Csel, width, {8, width, width}}, condition, yes, no);
}

Value Graph::look_up(const TableValues& table, const isa::Signature& widths, Value x, Value y,
                     const Facts& facts) {
  if (!is_secret(x | y))
    return constant((*table)[(bits_of(x) << widths.operands[1] | bits_of(y)) % table->size()]);
  if (!recording_) return kFirstNode;
  auto found =
      std::ranges::find_if(tables_, [&](const auto& known) { return known == table || *known == *table; });
  if (found == tables_.end()) found = tables_.insert(found, table);
  return add({.kind = Node::Kind::LookUp,
              .signature = widths,
              .operands = {x, y},
              .a = static_cast<uint32_t>(found - tables_.begin()),
              .facts = facts});
}

Value Graph::element(Value page, uint32_t byte, uint8_t width, const Facts& facts) {
  if (!recording_) return kFirstNode;
  return add({.kind = Node::Kind::Element,
              .signature = {.width = width},
              .operands = {page},
              .a = byte,
              .facts = facts});
}

Value Graph::source(uint32_t file, uint32_t byte, uint32_t bytes) {
  return add({Node::Kind::Source, {.width = 0}, {}, file, byte, bytes});
}

Value Graph::carried(uint32_t index, uint8_t width, const Facts& facts) {
  return add({.kind = Node::Kind::Carried, .signature = {.width = width}, .a = index, .facts = facts});
}

Value Graph::load(const Access& access, const Facts& facts) {
  Node node{Node::Kind::Load,
            {.width = access.width, .operands = {access.position_width}},
            {access.position},
            access.first_page};
  node.operands.insert(node.operands.end(), access.pages.begin(), access.pages.end());
  node.facts = facts;
  return add(std::move(node));
}

std::vector<Value> Graph::store(const Access& access, Value inside, Value value) {
  Node node{Node::Kind::Store,
            {.width = 0, .operands = {access.position_width, 8, access.width}},
            {access.position, inside, value},
            access.first_page};
  node.operands.insert(node.operands.end(), access.pages.begin(), access.pages.end());
  const Value stored = add(std::move(node));
  std::vector<Value> pages(access.pages.size());
  for (uint32_t page = 0; page < pages.size(); ++page)
    pages[page] = add({Node::Kind::Part, {.width = 0}, {stored}, page});
  return pages;
}

Value Graph::patch(Value page, uint32_t bytes, std::span<const Placed> words) {
  Node node{.kind = Node::Kind::Patch, .signature = {.width = 0}, .operands = {page}, .c = bytes};
  for (const Placed& word : words)
    node.operands.insert(node.operands.end(), {word.byte, word.width, word.value});
  return add(std::move(node));
}

Value Graph::select_page(Value condition, Value yes, Value no) {
  return add({Node::Kind::SelectPage, {.width = 0}, {condition, yes, no}});
}

std::optional<Value> Graph::input_in(Graph& next, Value value) const {
  Node node = (*this)[value];
  if (node.kind == Node::Kind::Element && (*this)[node.operands[0]].kind == Node::Kind::Source) {
    node.operands[0] = next.add((*this)[node.operands[0]]);
  } else if (node.kind != Node::Kind::Source) {
    return std::nullopt;
  }
  return next.add(std::move(node));
}

}  // namespace lutra::vm
