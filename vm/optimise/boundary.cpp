#include "vm/optimise/boundary.h"

#include <optional>
#include <utility>

namespace lutra::vm {
namespace {

/// No more selectors than this are kept for the next window; the other bits wait as leaves.
constexpr size_t kMostCarriedSelectors = 256;

}  // namespace

Turned Importer::leaf(const Carry::Leaf& carried) {
  const uint32_t index = carried.operand.index;
  return turned(carried.operand.is_plain ? circuit_.plain(carry_.plains[index])
                                         : circuit_.carried(index, carried.noise),
                carried.operand.turn);
}

PageLeaf Importer::page(uint32_t index) {
  return {leaf(carry_.values[index].leaves[0]), carry_.values[index].bytes};
}

Word Importer::word(uint32_t index) {
  using enum Carry::Bit::Kind;
  const Carry::Value& value = carry_.values[index];
  Word word = Words::unknown(value.bits.size());
  for (int i = 0; i < static_cast<int>(word.width); ++i) {
    const Carry::Bit bit = value.bits[i];
    if (bit.kind == Constant) word.bits[i].edge = bit.inverted;
    if (bit.kind == InLeaf) word.unrefreshed = true;
    if (bit.kind != Selector) continue;
    const auto [entry, is_new] = selectors_.try_emplace(bit.slot);
    if (is_new) entry->second = circuit_.add_cut({.origin = Circuit::Cut::Carried{bit.slot}});
    word.bits[i] = {circuit_.diagrams.literal(entry->second, i) ^ bit.inverted, i};
  }
  for (unsigned digit = 0; digit < word.digits(); ++digit) {
    if (!value.has_leaf(digit)) continue;
    const Turned held = leaf(value.leaves[digit]);
    words_.bind(word, digit, {.digit = held});
    words_.remember(word.bits[2 * digit].edge, word.bits[2 * digit + 1].edge, held);
  }
  return word;
}

Carry::Leaf Exporter::keep(Turned leaf) { return {leaves_.emplace_back(leaf), circuit_.noise(leaf)}; }

void Exporter::add(const PageLeaf& page) {
  carry_.values.push_back(
      {.bytes = page.bytes, .leaves = {keep(arrays_.within(page, circuit_.budget()).leaf)}});
}

void Exporter::add(Word word) {
  using enum Carry::Bit::Kind;
  if (ready_) words_.cut(word);
  const Digits digits = words_.digits(word, ready_ ? circuit_.budget() + 2 : circuit_.budget());
  Carry::Value& value = carry_.values.emplace_back();
  for (const Bit given : word.used()) {
    const Edge edge = words_.resolve(given).edge;
    Carry::Bit& bit = value.bits.emplace_back(Carry::Bit{Constant, (edge & 1) != 0});
    if (is_constant(edge)) continue;
    bit.kind = circuit_.diagrams.is_composite(edge) ? InLeaf : Selector;
    if (bit.kind == InLeaf) continue;
    bit.slot = circuit_.diagrams.selector(edge);
    if (ready_) circuit_.make_real(bit.slot);
    // An input's bit is expanded now, since from a leaf it would take a refresh.
    if (ready_ || (circuit_.cuts[bit.slot / 2].fresh() && selectors_.size() < kMostCarriedSelectors))
      selectors_.push_back(bit.slot);
  }
  for (unsigned digit = 0; digit < word.digits(); ++digit)
    value.leaves.push_back(value.has_leaf(digit) ? keep(digits[digit]) : Carry::Leaf{});
}

Carry Exporter::finish(Emitter& emitter, Plan& plan) {
  using enum Carry::Bit::Kind;
  std::unordered_map<uint32_t, uint32_t> exported;
  size_t selectors = 0;
  const auto export_slot = [&](uint32_t slot) {
    const auto [entry, is_new] = exported.try_emplace(slot, plan.exports.size());
    if (is_new) {
      plan.exports.push_back(slot);
      carry_.slots.push_back(plan.slots[slot]);
      selectors += plan.slots[slot] == Form::Selector;
    }
    return entry->second;
  };
  for (Carry::Value& value : carry_.values) {
    for (size_t digit = 0; digit < value.leaves.size(); ++digit) {
      if (!value.has_leaf(digit)) continue;
      Turned& leaf = value.leaves[digit].operand;
      leaf = emitter.operand(leaf);
      if (leaf.is_plain) carry_.plains.push_back(plan.plains[leaf.index]);
      leaf.index = leaf.is_plain ? carry_.plains.size() - 1 : export_slot(leaf.index);
    }
    for (Carry::Bit& bit : value.bits) {
      if (bit.kind != Selector) continue;
      const std::optional<uint32_t> slot = emitter.slot_of(bit.slot);
      if (slot && selectors < kMostCarriedSelectors) {
        bit.slot = export_slot(*slot);
      } else {
        bit.kind = InLeaf;
      }
    }
  }
  return std::move(carry_);
}

}  // namespace lutra::vm
