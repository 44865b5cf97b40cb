#include "compiler/machine/simplify.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/machine/algebra.h"
#include "compiler/machine/flow.h"

namespace lutra::compiler {
namespace {

constexpr int kMaxRounds = 10;
/// How many branches back an equal value is looked for.
constexpr int kReachOfReuse = 8;

/// One pass over a function that applies the algebra, and computes or loads nothing twice in a row.
class Rewriter {
 public:
  explicit Rewriter(Function& function)
      : function_(function),
        terms_(function),
        algebra_(terms_, [this](const Term& term) { return make(term, 0); }),
        predecessors_(predecessors_of(function)),
        replacements_(function.register_count),
        last_versions_(function.blocks.size()) {}

  void run() {
    for (const uint32_t number : reverse_post_order(function_)) {
      current_ = number;
      version_ =
          predecessors_[number].size() == 1 ? last_versions_[predecessors_[number][0]] : ++newest_version_;
      for (Instruction& instruction : std::exchange(block().code, {})) rewrite(std::move(instruction));
      rewrite_exit();
      last_versions_[number] = version_;
    }
  }

 private:
  struct Known {
    Value value;
    uint32_t block;
  };

  Block& block() { return function_.blocks[current_]; }

  void resolve(Value& value) const {
    if (value.is_register() && replacements_[value.bits]) value = replacements_[value.bits];
  }

  bool comes_only_from(uint32_t earlier) const {
    uint32_t at = current_;
    for (int k = 0; k < kReachOfReuse && at != earlier && predecessors_[at].size() == 1; ++k)
      at = predecessors_[at][0];
    return at == earlier;
  }

  /// `version` is that of memory for a load, and otherwise 0.
  Value make(const Term& term, uint32_t version) {
    Known& known = known_[{term, version}];
    if (known.value && comes_only_from(known.block)) return known.value;
    known = {function_.new_register(term.width), current_};
    Instruction instruction{.op = term.op, .results = {known.value}, .place = place_};
    for (const Value operand : {term.a, term.b, term.c}) {
      if (operand) instruction.operands.push_back(operand);
    }
    if (version == 0) terms_.define(known.value, term);
    block().code.push_back(std::move(instruction));
    return known.value;
  }

  /// An access takes the last step of its address upon itself.
  void fold_address(Value& address, Value& offset) {
    if (!address.is_constant() && !offset.is_constant()) return;
    const Value whole = algebra_.apply({Op::Advance, 64, address, offset});
    const Term term = terms_.of(whole);
    address = term.op == Op::Advance ? term.a : whole;
    offset = term.op == Op::Advance ? term.b : Value::number(64, 0);
  }

  void rewrite(Instruction instruction) {
    Values& operands = instruction.operands;
    for (Value& operand : operands) resolve(operand);
    place_ = instruction.place;
    if (instruction.op == Op::Load || instruction.op == Op::Store)
      fold_address(operands.end()[-2], operands.back());
    if (instruction.is_pure() || instruction.op == Op::Load) {
      const Term term = term_of(instruction);
      const Value old = instruction.results[0],
                  value = instruction.is_pure() ? algebra_.apply(term) : make(term, version_);
      replacements_[old.bits] = value;
      terms_.add_uses(value, terms_.uses_of(old));
      return;
    }
    if (instruction.op == Op::Assert && operands[0].is_constant() && !operands[0].is(0)) return;
    if (!instruction.is_note()) version_ = ++newest_version_;
    block().code.push_back(std::move(instruction));
  }

  void rewrite_exit() {
    block().each_exit_operand([&](Value& value) { resolve(value); });
    if (block().edges.size() < 2) return;
    block().condition = algebra_.simplify(block().condition);
    if (const auto is_taken = decide(block().condition))
      block().edges.erase(block().edges.begin() + (*is_taken ? 1 : 0));
  }

  Function& function_;
  Terms terms_;
  Algebra algebra_;
  std::vector<std::vector<uint32_t>> predecessors_;
  Values replacements_;
  std::map<std::pair<Term, uint32_t>, Known> known_;
  std::vector<uint32_t> last_versions_;  ///< Of memory, at the end of each block.
  uint32_t version_ = 0, newest_version_ = 0;
  uint32_t current_ = 0;
  Place place_;
};

size_t size_of(const Function& function) {
  size_t size = 0;
  for (const uint32_t number : function.order) {
    const Block& block = function.blocks[number];
    size += block.parameters.size() + block.code.size() + block.edges.size();
  }
  return size;
}

}  // namespace

void simplify(Function& function) {
  size_t size = SIZE_MAX;
  for (int round = 0; round < kMaxRounds && std::exchange(size, size_of(function)) != size_of(function);
       ++round) {
    tidy_flow(function);
    Rewriter(function).run();
    remove_unreachable(function);
    remove_dead_code(function);
  }
}

}  // namespace lutra::compiler
