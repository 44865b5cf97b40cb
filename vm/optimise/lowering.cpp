#include "vm/optimise/lowering.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"
#include "vm/optimise/instructions.h"

namespace lutra::vm {
namespace {

/// A guard is cut before the next is built on it, so that a refresh of one shortens all that follow. And a
/// long chain of conditions is cut while the noise allows, which takes one refresh and not one for each of
/// them.
bool is_flag_due(const Circuit& circuit, const LazyWord& number) {
  constexpr unsigned kShortestChain = 4;
  if (number.word.significant_bits() != 1) return false;
  const Edge flag = number.word.bits[0].edge;
  return number.usage.steered > 0 ||
         (number.usage.bits_wanted && circuit.diagrams.height(flag) >= kShortestChain &&
          circuit.diagrams.depth(flag) > circuit.budget() / 2);
}

/// A condition that steers many selections is refreshed before the first, so that they are not all charged
/// the noise of its diagram, and refreshed for that.
void refresh_if_busy(Circuit& circuit, Edge flag, uint32_t selections) {
  if (selections * (circuit.diagrams.depth(flag) - 1.0) >
      std::max(circuit.budget() * 3 / 4, kRefreshCmuxes / 2.0))
    circuit.flatten(std::array{flag}, 1);
}

}  // namespace

Lowering::Lowering(const Window& window, const PlanOptions& options, const Carry& carry, Words& words,
                   Arrays& arrays, TableLowering* tables)
    : graph_(window.graph),
      options_(options),
      words_(words),
      arrays_(arrays),
      tables_(tables),
      importer_(words, carry),
      lazy_(graph_.nodes().size()),
      pages_(lazy_.size()) {
  const std::vector<Usage> usage = find_usage(window, options.ready);
  Circuit& circuit = words.circuit();
  for (; index_ < usage.size(); ++index_) {
    if (usage[index_].users == 0) continue;
    node_ = &graph_.nodes()[index_];
    result() = {
        .word = Word(node_->width), .usage = usage[index_], .facts = node_->facts, .line = node_->line};
    constants_.clear();
    circuit.set_line(node_->line);
    circuit.effort.spend();
    if (node_->computes()) circuit.effort.grant(std::max(node_->width, node_->operand_width(0)));
    const Backend backend = tables ? tables->take(index_) : Backend::Lhe;
    on_tables_ = backend != Backend::Lhe;
    if (node_->computes()) ++counts_[backend];
    std::visit([this](const auto& operation) { lower(operation); }, node_->operation);
    LazyWord& made = result();
    if (made.sum || made.tournament) continue;
    made.narrow();
    if (!options.optimise || !is_flag_due(circuit, made)) continue;
    words.cut(made.word);
    refresh_if_busy(circuit, made.word.bits[0].edge, made.usage.steered);
  }
}

LazyWord& Lowering::lazy_operand(size_t place) {
  const Value value = node_->operands[place];
  if (is_secret(value)) return lazy_[index_of(value)];
  return constants_.emplace_back(
      LazyWord{Word::constant(node_->operand_width(place), graph_.bits_of(value))});
}

std::vector<PageLeaf> Lowering::page_operands(size_t first) const {
  std::vector<PageLeaf> pages;
  for (size_t place = first; place < node_->operands.size(); ++place) pages.push_back(page_operand(place));
  return pages;
}

void Lowering::lower(const operation::Source& source) {
  Circuit& circuit = words_.circuit();
  const Layout& layout = options_.sources.at(source.file);
  PageLeaf page{circuit.input(source.file, source.byte, layout.noise / circuit.unit()), source.bytes};
  if (layout.fresh) page.fresh = {source.file, source.byte};
  pages_[index_] = {page};
}

void Lowering::lower(const operation::Carried& carried) {
  if (node_->width == 0) {
    pages_[index_] = {importer_.page(carried.index)};
  } else {
    result().word = importer_.word(carried.index);
  }
}

void Lowering::lower(const operation::Apply& apply) {
  const isa::Signature& signature = apply.signature;
  LazyWord& made = result();
  if (on_tables_) {
    made.word = tables_->apply(signature, {operand(0), operand(1), operand(2)});
  } else if (options_.optimise || node_->is_wiring() ||
             isa::family_of(signature.op) == isa::Family::Selection) {
    lower_instruction(words_, signature, {&lazy_operand(0), &lazy_operand(1), &lazy_operand(2)}, made);
    // A sum or tournament that nothing will join is evaluated here, so that its cost falls on its own line.
    if (made.usage.users > 1 && !is_worth_sharing(words_, made)) made.force(words_);
  } else {
    made.word =
        follow_recipe(words_, isa::recipe_of(signature), std::array{operand(0), operand(1), operand(2)});
  }
}

void Lowering::lower(const operation::LookUp& look_up) {
  const isa::Elements& table = *graph_.table(look_up.table);
  const unsigned bits = std::countr_zero(table.size());
  if (LazyWord& index = lazy_operand(0);
      index.sum && bits > 0 && bits <= index.word.width && look_up.widths[1] == 0 && !on_tables_) {
    const uint32_t user = words_.circuit().set_line(index.line);
    const std::optional<Word> word = look_up_sum(words_, *index.sum, table, node_->width);
    words_.circuit().set_line(user);
    if (word) {
      result().word = *word;
      return;
    }
  }
  const unsigned low_bits = std::min<unsigned>(bits, look_up.widths[1]);
  const Word high = operand(0).slice(0, bits - low_bits);
  const Word low = operand(1).slice(0, low_bits);
  const Usage& usage = result().usage;
  const Use use = !options_.optimise                ? Use::Moving
                  : usage.xored && usage.users == 1 ? Use::Xoring
                                                    : use_of(usage.bits_wanted);
  result().word = on_tables_ ? tables_->look_up(table, low.joined(high), node_->width)
                             : recent_tables_.look_up(words_, table, {low, high}, node_->width, use);
}

void Lowering::lower(const operation::Element& element) {
  result().word = tables_ ? tables_->element(page_operand(0), element.byte, node_->width)
                          : arrays_.element(page_operand(0), element.byte, node_->width);
}

void Lowering::lower(const operation::Load& load) {
  result().word = on_tables_ ? tables_->load(page_operands(1), load.first_page, operand(0), node_->width)
                             : arrays_.load(page_operands(1), load.first_page, operand(0), node_->width);
}

void Lowering::lower(const operation::Store& store) {
  const Word position = operand(0);
  Word inside = operand(1);
  const Word value = operand(2);
  pages_[index_] =
      on_tables_ ? tables_->store(page_operands(3), store.first_page, position, inside, value)
                 : arrays_.store(page_operands(3), store.first_page, position, words_.any(inside), value);
}

void Lowering::lower(const operation::Part& part) {
  pages_[index_] = {pages_[index_of(node_->operands[0])][part.index]};
}

void Lowering::lower(const operation::Patch& patch) {
  std::vector<Arrays::Entry> entries;
  entries.reserve(patch.places.size());
  for (size_t place = 0; place < patch.places.size(); ++place)
    entries.push_back({patch.places[place].byte, operand(place + 1)});
  const bool lasting = result().usage.lasting;
  pages_[index_] = {tables_ ? tables_->patch(page_operand(0), patch.bytes, entries, lasting)
                            : arrays_.patch(page_operand(0), patch.bytes, entries, lasting)};
}

void Lowering::lower(const operation::SelectPage& /*selection*/) {
  pages_[index_] = {on_tables_ ? tables_->select(operand(0), page_operand(1), page_operand(2))
                               : arrays_.select(words_.any(operand(0)), page_operand(1), page_operand(2))};
}

}  // namespace lutra::vm
