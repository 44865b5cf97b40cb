#include "vm/optimise/planner.h"

#include <algorithm>
#include <deque>

#include "isa/recipe.h"
#include "vm/optimise/arrays.h"
#include "vm/optimise/emitter.h"
#include "vm/optimise/instructions.h"

namespace lutra::vm {
namespace {

using isa::Op;
using Kind = Node::Kind;

/// No more selectors than this are kept for the next window; the other bits wait as leaves.
constexpr size_t kMostCarriedSelectors = 256;

/// How the nodes that are needed use one.
struct Usage {
  uint32_t users = 0;
  bool bits_read = false;
  bool bits_wanted = false;
  bool xored = false;    ///< With another secret.
  bool lasting = false;  ///< A page that is worked on further, and not just written out.
};

bool only_moves(const Node& node) {
  const Op op = node.signature.op;
  return node.kind == Kind::Apply && (op == Op::Zext || op == Op::Lo || op == Op::Hi || op == Op::Pack);
}

bool is_selection(const Node& node) {
  return node.kind == Kind::Apply && node.signature.op >= Op::Csel && node.signature.op <= Op::Ncdup;
}

/// Whether the instruction needs no table even without the optimiser.
bool is_wiring(const Node& node) {
  const Op op = node.signature.op;
  if (op >= Op::And && op <= Op::Xor) return !is_secret(node.operands[0]) || !is_secret(node.operands[1]);
  if (op >= Op::Shl && op <= Op::Ror) return !is_secret(node.operands[1]);
  return only_moves(node) || op == Op::Not || op == Op::Sext;
}

std::vector<Usage> find_usage(const Window& window) {
  std::vector<Usage> usage(window.graph.nodes().size());
  for (const Value root : window.pages) ++usage[root - kFirstNode].users;
  for (const Value root : window.live) usage[root - kFirstNode] = {.users = 1, .lasting = true};
  for (size_t index = usage.size(); index-- > 0;) {
    const Node& node = window.graph.nodes()[index];
    const Usage own = usage[index];
    for (size_t place = 0; own.users > 0 && place < node.operands.size(); ++place) {
      if (!is_secret(node.operands[place])) continue;
      Usage& operand = usage[node.operands[place] - kFirstNode];
      const bool arm = is_selection(node) && place > 0;
      const bool stored = node.kind == Kind::Patch || (node.kind == Kind::Store && place == 2);
      const bool read = only_moves(node) ? own.bits_read : !arm && !stored;
      ++operand.users;
      operand.bits_read |= read;
      operand.xored |= node.kind == Kind::Apply && node.signature.op == Op::Xor && !is_wiring(node);
      operand.bits_wanted |= read || ((arm || only_moves(node)) && own.bits_wanted);
      operand.lasting |= node.kind != Kind::Patch || own.lasting;
    }
  }
  return usage;
}

class Planner {
 public:
  Planner(const Window& window, const PlanOptions& options, const Carry& carry,
          const MakeTableLowering& tables)
      : window_(window),
        options_(options),
        before_(carry),
        circuit_(options.noise),
        words_(circuit_, options.optimise) {
    plan_.slots = carry.slots;
    plan_.imports = carry.slots.size();
    plan_.catalogue = options.dispatch.catalogue;
    if (tables) tables_ = tables(words_, arrays_);
  }

  Plan run(Carry& after) {
    const std::vector<Usage> usage = find_usage(window_);
    numbers_.resize(usage.size());
    pages_.resize(usage.size());
    for (size_t index = 0; index < usage.size(); ++index) {
      if (usage[index].users == 0) continue;
      numbers_[index] = {.line = window_.graph.nodes()[index].line,
                         .used_once = usage[index].users == 1,
                         .bits_wanted = usage[index].bits_wanted || options_.ready,
                         .bits_read = usage[index].bits_read};
      lower(index, usage[index]);
    }
    finish(after);
    return std::move(plan_);
  }

 private:
  Number& number_of(Value value, unsigned width) {
    return is_secret(value)
               ? numbers_[value - kFirstNode]
               : constants_.emplace_back(Number{Word::constant(width, window_.graph.bits_of(value))});
  }
  Word& word_of(Value value, unsigned width) { return instructions_.word_of(number_of(value, width)); }
  PageLeaf page_of(Value value) const {
    return is_secret(value) ? pages_[value - kFirstNode].front() : PageLeaf{};
  }

  std::vector<PageLeaf> pages_of(const Node& node, size_t first) const {
    std::vector<PageLeaf> pages;
    for (size_t place = first; place < node.operands.size(); ++place)
      pages.push_back(page_of(node.operands[place]));
    return pages;
  }

  void lower_on_tables(size_t index, Backend backend) {
    const Node& node = window_.graph.nodes()[index];
    const unsigned width = node.signature.width;
    const auto word = [&](size_t place, unsigned bits) { return word_of(node.operands[place], bits); };
    const auto operand = [&](size_t place) { return word(place, node.signature.operands[place]); };
    Word& result = numbers_[index].word;
    if (node.kind == Kind::Apply) {
      result = tables_->apply(node.signature, {operand(0), operand(1), operand(2)});
    } else if (node.kind == Kind::LookUp) {
      const Word high = operand(0);
      result = tables_->look_up(*window_.graph.table(node.a), operand(1).joined(high), width);
    } else if (node.kind == Kind::Load) {
      result = tables_->load(pages_of(node, 1), node.a, operand(0), width);
    } else if (node.kind == Kind::Store) {
      const std::array words = {operand(0), word(1, 8), word(2, node.signature.operands[2])};
      pages_[index] = tables_->store(pages_of(node, 3), node.a, words[0], words[1], words[2]);
    } else {
      pages_[index] = {tables_->select(word(0, 8), page_of(node.operands[1]), page_of(node.operands[2]))};
    }
    ++plan_.nodes[backend];
  }

  void lower(size_t index, const Usage& usage) {
    const Node& node = window_.graph.nodes()[index];
    const std::vector<Value>& operands = node.operands;
    const unsigned width = node.signature.width;
    Number& number = numbers_[index];
    std::vector<PageLeaf>& pages = pages_[index];
    circuit_.set_line(node.line);
    constants_.clear();
    if (const Backend backend = tables_ ? tables_->take(index) : Backend::Lhe; backend != Backend::Lhe)
      return lower_on_tables(index, backend);
    switch (node.kind) {
      case Kind::Source: {
        const Layout& source = options_.sources.at(node.a);
        pages = {{circuit_.input(node.a, node.b, source.noise / circuit_.unit()), node.c}};
        if (source.fresh) pages[0].fresh = {node.a, node.b};
        return;
      }
      case Kind::Carried:
        if (width == 0)
          pages = {{import_leaf(before_.values[node.a].leaves[0]), before_.values[node.a].bytes}};
        number.word = import_word(before_.values[node.a], width);
        return;
      case Kind::Element:
        number.word = tables_ ? tables_->element(page_of(operands[0]), node.a, width)
                              : arrays_.element(page_of(operands[0]), node.a, width);
        return;
      case Kind::Part:
        pages = {pages_[operands[0] - kFirstNode][node.a]};
        return;
      case Kind::Patch: {
        std::vector<Arrays::Entry> entries;
        for (size_t place = 1; place < operands.size(); place += 3) {
          entries.push_back({operands[place], word_of(operands[place + 2], operands[place + 1])});
        }
        pages = {tables_ ? tables_->patch(page_of(operands[0]), node.c, entries, usage.lasting)
                         : arrays_.patch(page_of(operands[0]), node.c, entries, usage.lasting)};
        return;
      }
      case Kind::SelectPage:
        pages = {
            arrays_.select(words_.any(word_of(operands[0], 8)), page_of(operands[1]), page_of(operands[2]))};
        break;
      case Kind::Load:
        number.word =
            arrays_.load(pages_of(node, 1), node.a, word_of(operands[0], node.signature.operands[0]), width);
        break;
      case Kind::Store: {
        const Word position = word_of(operands[0], node.signature.operands[0]);
        const Bit inside = words_.any(word_of(operands[1], 8));
        pages = arrays_.store(pages_of(node, 3), node.a, position, inside,
                              word_of(operands[2], node.signature.operands[2]));
        break;
      }
      case Kind::LookUp:
        number.word =
            lower_table(node, usage.xored && usage.users == 1 ? Use::Xoring : use_of(number.bits_wanted));
        break;
      case Kind::Apply:
        lower_instruction(node, number);
    }
    ++plan_.nodes[Backend::Lhe];
  }

  Word lower_table(const Node& node, Use use) {
    const isa::Elements& table = *window_.graph.table(node.a);
    const Word high = word_of(node.operands[0], node.signature.operands[0]);
    return instructions_.tabulated({word_of(node.operands[1], node.signature.operands[1]), high},
                                   node.signature.width, options_.optimise ? use : Use::Moving,
                                   [&](uint64_t index) { return table[index]; });
  }

  void lower_instruction(const Node& node, Number& number) {
    std::array<Number*, 3> operands;
    for (size_t place = 0; place < operands.size(); ++place) {
      operands[place] = &number_of(node.operands[place], node.signature.operands[place]);
    }
    if (options_.optimise || is_wiring(node) || is_selection(node)) {
      instructions_.lower(node.signature, operands, number);
      // A sum or contest that nothing will join is evaluated here, so that its cost falls on its own line.
      if (!number.used_once || !options_.optimise) instructions_.word_of(number);
    } else {
      number.word = instructions_.follow(isa::recipe_of(node.signature),
                                         std::array{operands[0]->word, operands[1]->word, operands[2]->word});
    }
  }

  Operand import_leaf(const Carry::Leaf& leaf) {
    const uint32_t index = leaf.operand.index;
    return turned(
        leaf.operand.is_plain ? circuit_.plain(before_.plains[index]) : circuit_.carried(index, leaf.noise),
        leaf.operand.turn);
  }

  Word import_word(const Carry::Value& value, unsigned width) {
    using enum Carry::Bit::Kind;
    Word word = Words::unknown(width);
    for (int i = 0; i < static_cast<int>(width); ++i) {
      const Carry::Bit bit = value.bits[i];
      if (bit.kind == Constant) word.bits[i].edge = bit.inverted;
      if (bit.kind == InLeaf) word.dormant = true;
      if (bit.kind != Selector) continue;
      const auto [entry, is_new] = imported_.try_emplace(bit.slot);
      if (is_new) entry->second = circuit_.add_cut({.kind = Circuit::Cut::Kind::Carried, .a = bit.slot});
      word.bits[i] = {circuit_.diagrams.literal(entry->second, i) ^ bit.inverted, i};
    }
    for (unsigned digit = 0; digit < word.digits(); ++digit) {
      if (value.bits[2 * digit].kind == Constant && value.bits[2 * digit + 1].kind == Constant) continue;
      const Operand leaf = import_leaf(value.leaves[digit]);
      words_.bind(word, digit, {.digit = leaf});
      words_.remember(word.bits[2 * digit].edge, word.bits[2 * digit + 1].edge, leaf);
    }
    return word;
  }

  /// A live value in the circuit's terms: its leaves are the circuit's, and its slots are selectors' numbers.
  Carry::Value describe(Value live, std::vector<Operand>& leaves, std::vector<uint32_t>& selectors) {
    const unsigned width = window_.graph[live].signature.width;
    Carry::Value value;
    const auto keep = [&](unsigned digit, Operand leaf) {
      value.leaves[digit] = {leaf, circuit_.noise(leaf)};
      leaves.push_back(leaf);
    };
    circuit_.set_line(window_.graph[live].line);
    if (width == 0) {
      value.bytes = page_of(live).bytes;
      keep(0, arrays_.within(page_of(live), circuit_.budget()).leaf);
      return value;
    }
    Word& word = word_of(live, width);
    if (options_.ready) words_.cut(word);
    const Digits digits = words_.digits(word, options_.ready ? circuit_.budget() + 2 : circuit_.budget());
    for (unsigned i = 0; i < width; ++i) {
      const Edge edge = words_.resolve(word.bits[i]).edge;
      value.bits[i] = {Carry::Bit::Kind::Constant, (edge & 1) != 0};
      if (is_constant(edge)) continue;
      keep(i / 2, digits[i / 2]);
      value.bits[i].kind =
          circuit_.diagrams.is_composite(edge) ? Carry::Bit::Kind::InLeaf : Carry::Bit::Kind::Selector;
      if (circuit_.diagrams.is_composite(edge)) continue;
      const uint32_t selector = value.bits[i].slot = circuit_.diagrams.selector(edge);
      // An input's bit is expanded now, since from a leaf it would take a refresh.
      const bool fresh = circuit_.cuts[selector / 2].kind == Circuit::Cut::Kind::Fresh;
      if (options_.ready) circuit_.make_real(selector);
      if (options_.ready || (fresh && selectors.size() < kMostCarriedSelectors))
        selectors.push_back(selector);
    }
    return value;
  }

  void finish(Carry& after) {
    std::vector<Operand> leaves;
    std::vector<uint32_t> selectors;
    for (const Value live : window_.live) after.values.push_back(describe(live, leaves, selectors));
    circuit_.set_line(0);
    for (const Value page : window_.pages) {
      leaves.push_back(plan_.pages.emplace_back(arrays_.within(page_of(page), circuit_.budget() + 0.5).leaf));
      plan_.page_noise = std::max(plan_.page_noise, circuit_.noise(leaves.back()) * circuit_.unit());
    }
    const Demand demand = settle(circuit_, leaves, selectors, options_.for_throughput ? 1 : options_.threads);
    Emitter emitter(circuit_, demand, plan_, leaves, selectors, tables_.get());
    for (Operand& page : plan_.pages) page = emitter.operand(page);
    export_values(emitter, after);
  }

  void export_values(Emitter& emitter, Carry& after) {
    using enum Carry::Bit::Kind;
    std::unordered_map<uint32_t, uint32_t> exported;
    size_t selectors = 0;
    const auto export_slot = [&](uint32_t slot) {
      const auto [entry, is_new] = exported.try_emplace(slot, plan_.exports.size());
      if (is_new) {
        plan_.exports.push_back(slot);
        after.slots.push_back(plan_.slots[slot]);
        selectors += plan_.slots[slot] == Form::Selector;
      }
      return entry->second;
    };
    for (Carry::Value& value : after.values) {
      for (unsigned digit = 0; digit < value.leaves.size(); ++digit) {
        const bool secret =
            value.bits[2 * digit].kind != Constant || value.bits[2 * digit + 1].kind != Constant;
        const bool is_page = digit == 0 && value.bytes > 0;
        if (!secret && !is_page) continue;
        Operand& leaf = value.leaves[digit].operand;
        leaf = emitter.operand(leaf);
        if (leaf.is_plain) after.plains.push_back(plan_.plains[leaf.index]);
        leaf.index = leaf.is_plain ? after.plains.size() - 1 : export_slot(leaf.index);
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
  }

  const Window& window_;
  const PlanOptions& options_;
  const Carry& before_;
  Circuit circuit_;
  Words words_;
  Instructions instructions_{words_};
  Arrays arrays_{words_};
  std::unique_ptr<TableLowering> tables_;     ///< Null if all is left to `lhe`.
  std::vector<Number> numbers_;               ///< By node.
  std::vector<std::vector<PageLeaf>> pages_;  ///< By node; only a store has several.
  std::deque<Number> constants_;              ///< The public operands of the node in hand.
  std::unordered_map<uint32_t, uint32_t> imported_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Window& window, const PlanOptions& options, Carry& carry,
               const MakeTableLowering& tables) {
  Carry after;
  Plan plan = Planner(window, options, carry, tables).run(after);
  carry = std::move(after);
  return plan;
}

}  // namespace lutra::vm
