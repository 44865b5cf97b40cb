#include "vm/graph.h"

#include <tuple>
#include <utility>

#include "isa/instructions.h"
#include "vm/hash.h"
#include "vm/overloaded.h"

namespace lutra::vm {
namespace {

auto identity_of(const Node& node) {
  return std::tie(node.operation, node.width, node.operands, node.backend);
}

/// Of what tells apart nodes with the same operands.
uint64_t hash_of_operation(const Node& node) {
  using namespace operation;
  return std::visit(
      Overloaded{[](const Source& source) { return hash_of(source.file, source.byte); },
                 [](const Carried& carried) { return hash_of(carried.index); },
                 [](const Apply& apply) { return hash_of(apply.signature.op); },
                 [](const LookUp& look_up) { return hash_of(look_up.table); },
                 [](const Element& element) { return hash_of(element.byte); },
                 [](const Part& part) { return hash_of(part.index); }, [](const auto&) { return hash_of(); }},
      node.operation);
}

}  // namespace

bool Node::computes() const {
  return is_function() || as<operation::Load>() || as<operation::Store>() || as<operation::SelectPage>();
}

bool Node::is_wiring() const {
  if (!signature()) return false;
  const isa::Family family = isa::family_of(signature()->op);
  if (family == isa::Family::Logic) return !is_secret(operands[0]) || !is_secret(operands[1]);
  return family == isa::Family::Move || (family == isa::Family::Shift && !is_secret(operands[1]));
}

uint8_t Node::operand_width(size_t place) const {
  using namespace operation;
  return std::visit(
      Overloaded{
          [&](const Apply& apply) -> uint8_t { return apply.signature.operands[place]; },
          [&](const LookUp& look_up) -> uint8_t { return look_up.widths[place]; },
          [&](const Load& load) -> uint8_t { return place == 0 ? load.position_width : 0; },
          [&](const Store& store) -> uint8_t {
            return place < 3 ? std::array<uint8_t, 3>{store.position_width, 8, store.element_width}[place]
                             : 0;
          },
          [&](const Patch& patch) -> uint8_t { return place == 0 ? 0 : patch.places[place - 1].width; },
          [&](const SelectPage&) -> uint8_t { return place == 0 ? 8 : 0; },
          [](const auto&) -> uint8_t { return 0; }},
      operation);
}

Value Graph::add(Node node) {
  node.line = line_;
  if (node.computes()) node.backend = backend_;
  uint64_t hash = hash_of(node.operation.index(), node.width, hash_of_operation(node));
  for (const Value operand : node.operands) hash = mix(hash, operand);
  const Value value = by_hash_.intern(hash, kFirstNode + nodes_.size(), [&](Value known) {
    return identity_of((*this)[known]) == identity_of(node);
  });
  if (index_of(value) < nodes_.size()) return widen_facts(value, node.facts), value;
  nodes_.push_back(std::move(node));
  weigher_.add_last(*this);
  return value;
}

Value Graph::constant(uint64_t bits) {
  if (bits < kFirstConstant) return bits;
  const auto [entry, is_new] = constant_handles_.try_emplace(bits, kFirstConstant + constants_.size());
  if (is_new) constants_.push_back(bits);
  return entry->second;
}

Value Graph::apply(const isa::Signature& signature, Value x, Value y, Value z, const Facts& facts) {
  if (!is_secret(x | y | z)) return constant(isa::evaluate(signature, {bits_of(x), bits_of(y), bits_of(z)}));
  if (signature.op == isa::Op::Mov) return x;
  return add({operation::Apply{signature}, signature.width, {x, y, z}, facts});
}

Value Graph::select(Value condition, uint8_t width, Value yes, Value no) {
  return yes == no ? yes : apply({isa::Op::Csel, width, {8, width, width}}, condition, yes, no);
}

uint32_t Graph::number_of(const TableValues& table) {
  if (const auto known = tables_by_address_.find(table.get()); known != tables_by_address_.end())
    return known->second;
  uint64_t hash = table->size();
  for (const uint64_t entry : *table) hash = mix(hash, entry);
  const uint32_t number =
      tables_by_hash_.intern(hash, tables_.size(), [&](uint32_t known) { return *tables_[known] == *table; });
  if (number < tables_.size()) return number;
  tables_.push_back(table);
  return tables_by_address_[table.get()] = number;
}

Value Graph::look_up(const TableValues& table, const isa::Signature& widths, Value x, Value y,
                     const Facts& facts) {
  if (!is_secret(x | y))
    return constant((*table)[(bits_of(x) << widths.operands[1] | bits_of(y)) % table->size()]);
  return add({operation::LookUp{number_of(table), {widths.operands[0], widths.operands[1]}},
              widths.width,
              {x, y},
              facts});
}

Value Graph::element(Value page, uint32_t byte, uint8_t width, const Facts& facts) {
  return add({operation::Element{byte}, width, {page}, facts});
}

Value Graph::source(uint32_t file, uint32_t byte, uint32_t bytes) {
  return add({operation::Source{file, byte, bytes}});
}

Value Graph::carried(uint32_t index, uint8_t width, const Facts& facts) {
  return add({operation::Carried{index}, width, {}, facts});
}

Value Graph::load(const Access& access, const Facts& facts) {
  Node node{
      operation::Load{access.first_page, access.position_width}, access.width, {access.position}, facts};
  node.operands.insert(node.operands.end(), access.pages.begin(), access.pages.end());
  return add(std::move(node));
}

std::vector<Value> Graph::store(const Access& access, Value inside, Value value) {
  Node node{operation::Store{access.first_page, access.position_width, access.width},
            0,
            {access.position, inside, value}};
  node.operands.insert(node.operands.end(), access.pages.begin(), access.pages.end());
  const Value stored = add(std::move(node));
  std::vector<Value> pages(access.pages.size());
  for (uint32_t page = 0; page < pages.size(); ++page)
    pages[page] = add({operation::Part{page}, 0, {stored}});
  return pages;
}

Value Graph::patch(Value page, uint32_t bytes, std::span<const Placed> words) {
  operation::Patch patch{bytes};
  std::vector<Value> operands = {page};
  for (const Placed& word : words) {
    patch.places.push_back({word.byte, word.width});
    operands.push_back(word.value);
  }
  return add({std::move(patch), 0, std::move(operands)});
}

Value Graph::select_page(Value condition, Value yes, Value no) {
  return add({operation::SelectPage{}, 0, {condition, yes, no}});
}

Value Graph::copy(const Graph& other, const Node& node, std::vector<Value> operands) {
  set_origin(node.line, node.backend);
  if (const isa::Signature* const signature = node.signature())
    return apply(*signature, operands[0], operands[1], operands[2], node.facts);
  if (const auto* const table = node.as<operation::LookUp>()) {
    return look_up(other.table(table->table),
                   {isa::Op::Lut, node.width, {table->widths[0], table->widths[1]}}, operands[0], operands[1],
                   node.facts);
  }
  return add({node.operation, node.width, std::move(operands), node.facts});
}

}  // namespace lutra::vm
