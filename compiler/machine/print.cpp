#include "compiler/machine/print.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/machine/listing.h"
#include "compiler/machine/operands.h"
#include "compiler/machine/registers.h"
#include "compiler/machine/simplify.h"
#include "compiler/machine/terms.h"
#include "compiler/quote.h"
#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

/// A function's names. Registers are global, so a caller moves arguments and results to and from them.
struct Frame {
  std::string label;
  Allocation allocation;
  std::vector<std::string> homes;
  bool is_reentered = false;
  /// A function that is re-entered saves its homes, so these lie apart from them. Empty if unused.
  std::vector<std::string> arguments;
  std::vector<std::string> results;
};

/// Which functions `start` leads to by calls.
std::vector<bool> callees_of(const std::vector<std::set<uint32_t>>& calls, uint32_t start) {
  std::vector<bool> is_called(calls.size());
  for (std::vector pending = {start}; !pending.empty();) {
    const uint32_t caller = pending.back();
    pending.pop_back();
    for (const uint32_t callee : calls[caller]) {
      if (!is_called[callee]) pending.push_back(callee);
      is_called[callee] = true;
    }
  }
  return is_called;
}

Frame frame_of(Function& function, bool is_reentered, Listing& listing) {
  Frame frame{listing.new_name(function.name), allocate_registers(function), {}, is_reentered};
  for (const auto& [name, width] : frame.allocation.homes)
    frame.homes.push_back(listing.declare_register(name, frame.label, width));
  const Terms terms(function);
  for (const Value parameter : function.blocks[0].parameters) {
    frame.arguments.push_back(terms.uses_of(parameter) == 0 ? ""
                              : is_reentered
                                  ? listing.declare_register("argument", frame.label, parameter.width)
                                  : frame.homes[frame.allocation.home_of[parameter.bits]]);
  }
  Values returned;
  for (const uint32_t block : function.order) {
    returned.insert(returned.end(), function.blocks[block].returned.begin(),
                    function.blocks[block].returned.end());
  }
  if (!is_reentered && returned.size() == 1 && returned[0].is_register()) {
    frame.results = {frame.homes[frame.allocation.home_of[returned[0].bits]]};
    return frame;
  }
  for (const unsigned width : function.result_widths)
    frame.results.push_back(listing.declare_register("result", frame.label, width));
  return frame;
}

Op branch_on(Op comparison) {
  return std::ranges::find_if(isa::kInstructions,
                              [&](const isa::Definition& row) {
                                return row.form == &isa::forms::kBranch &&
                                       isa::comparison_of(row.op) == comparison;
                              })
      ->op;
}

class FunctionPrinter {
 public:
  FunctionPrinter(Code& code, const std::vector<Frame>& frames, uint32_t number, Listing& listing)
      : code_(code),
        frames_(frames),
        function_(code.functions[number]),
        frame_(frames[number]),
        listing_(listing),
        terms_(code.functions[number]),
        is_start_(number == 0),
        labels_(function_.blocks.size()) {}

  void run() {
    const std::vector<uint32_t> ranks = ranks_of(function_);
    const auto predecessors = predecessors_of(function_);
    listing_.label(frame_.label);
    if (frame_.is_reentered) print_saving();
    for (size_t rank = 0; rank < function_.order.size(); ++rank) {
      const uint32_t number = function_.order[rank];
      const Block& block = function_.blocks[number];
      next_ = rank + 1 < function_.order.size() ? function_.order[rank + 1] : 0;
      const bool is_loop =
          std::ranges::any_of(predecessors[number], [&](uint32_t from) { return ranks[from] >= rank; });
      if (is_loop || !labels_[number].empty()) listing_.label(label_of(number));
      if (is_loop && block.bound) listing_.directive(fmt::format(".bound {}", *block.bound));
      for (const Instruction& instruction : block.code) print(instruction);
      print_exit(block);
    }
  }

 private:
  struct Move {
    std::string to, from;
    unsigned width;
    Place place;
  };

  const std::string& label_of(uint32_t block) {
    if (labels_[block].empty()) labels_[block] = listing_.new_name("L", frame_.label);
    return labels_[block];
  }

  std::string text_of(Value value) const {
    return value.is_register() ? frame_.homes[frame_.allocation.home_of[value.bits]]
                               : listing_.constant(value);
  }

  void print_saving() {
    const Block& entry = function_.blocks[0];
    const Place place = entry.code.empty() ? entry.exit_place : entry.code[0].place;
    if (!frame_.homes.empty())
      listing_.instruction(place, Op::Save, {frame_.homes.front(), frame_.homes.back()});
    for (size_t k = 0; k < entry.parameters.size(); ++k) {
      if (!frame_.arguments[k].empty())
        listing_.instruction(place, Op::Mov, {text_of(entry.parameters[k]), frame_.arguments[k]});
    }
  }

  void print_note(const Instruction& note) {
    std::string line = fmt::format(
        ".debug {} {}", note.kind == Instruction::Kind::ValueNote ? "value" : "address", note.target);
    if (!note.operands.empty()) line += ", " + text_of(note.operands[0]);
    if (note.piece.bits > 0) line += fmt::format(", {}, {}", note.piece.offset, note.piece.bits);
    listing_.directive(line);
  }

  void print_call(const Instruction& call) {
    const Frame& callee = frames_[call.target];
    for (size_t k = 0; k < call.operands.size(); ++k) {
      if (!callee.arguments[k].empty())
        listing_.instruction(call.place, Op::Mov, {callee.arguments[k], text_of(call.operands[k])});
    }
    listing_.instruction(call.place, Op::Call, {callee.label});
    for (size_t k = 0; k < call.results.size(); ++k) {
      if (terms_.uses_of(call.results[k]) == 0) continue;
      listing_.instruction(call.place, Op::Mov, {text_of(call.results[k]), callee.results[k]});
    }
  }

  void print(const Instruction& instruction) {
    if (instruction.is_note()) return print_note(instruction);
    const Op op = instruction.op;
    if (op == Op::Call) return print_call(instruction);
    std::vector<std::string> words;
    for (const Value result : instruction.results) words.push_back(text_of(result));
    if (op == Op::Libm) words.push_back(in_quotes(instruction.text));
    const size_t first = words.size();
    for (const Value operand : instruction.operands) words.push_back(text_of(operand));
    if (op == Op::Ld || op == Op::St) {
      const std::string& name = listing_.name_of_variable(instruction.target);
      words[first] =
          code_.data[instruction.target].variable.is_array ? fmt::format("{}[{}]", name, words[first]) : name;
    }
    if ((op == Op::Load || op == Op::Peek || op == Op::Store) && instruction.operands.back().is(0))
      words.pop_back();
    if (op != Op::Libm && !instruction.text.empty()) words.push_back(in_quotes(instruction.text));
    listing_.instruction(instruction.place, op, words);
  }

  /// A move stands on the line that assigned its value, where a note tells of one.
  std::vector<Move> moves_of(const Block& block, const Edge& edge) const {
    std::vector<Move> moves;
    for (size_t k = 0; k < edge.arguments.size(); ++k) {
      const Value argument = edge.arguments[k];
      Move move{text_of(function_.blocks[edge.block].parameters[k]), text_of(argument), argument.width,
                block.exit_place};
      if (move.to == move.from) continue;
      for (auto note = block.code.rbegin(); note != block.code.rend() && note->is_note(); ++note) {
        if (note->operands == Values{argument}) move.place = note->place;
      }
      moves.push_back(std::move(move));
    }
    std::ranges::stable_sort(moves, {}, [](const Move& move) { return move.place.line; });
    return moves;
  }

  /// The moves happen as if at once, so a ring of them needs a spare register.
  void print_moves(std::vector<Move> moves) {
    while (!moves.empty()) {
      const auto ready = std::ranges::find_if(
          moves, [&](const Move& move) { return std::ranges::count(moves, move.to, &Move::from) == 0; });
      if (ready != moves.end()) {
        listing_.instruction(ready->place, Op::Mov, {ready->to, ready->from});
        moves.erase(ready);
        continue;
      }
      std::string& spare = spares_[moves[0].width];
      if (spare.empty()) spare = listing_.declare_register("spare", frame_.label, moves[0].width);
      listing_.instruction(moves[0].place, Op::Mov, {spare, moves[0].to});
      for (Move& move : moves) {
        if (move.from == moves[0].to) move.from = spare;
      }
    }
  }

  void print_edge(const Block& block, const Edge& edge, bool may_fall_through) {
    print_moves(moves_of(block, edge));
    if (!may_fall_through || edge.block != next_)
      listing_.instruction(block.exit_place, Op::Jmp, {label_of(edge.block)});
  }

  void print_branch(const Block& block, bool is_negated, const std::string& label) {
    const auto [written, a, b] = block.condition;
    const Op op = is_negated ? isa::negation_of(written) : written;
    if (b.is(0) && (op == Op::Eq || op == Op::Ne)) {
      listing_.instruction(block.exit_place, op == Op::Eq ? Op::Bz : Op::Bnz, {text_of(a), label});
    } else {
      listing_.instruction(block.exit_place, branch_on(op), {text_of(a), text_of(b), label});
    }
  }

  void print_exit(const Block& block) {
    if (block.edges.empty()) {
      for (size_t k = 0; k < block.returned.size(); ++k) {
        const std::string value = text_of(block.returned[k]);
        if (value != frame_.results[k])
          listing_.instruction(block.exit_place, Op::Mov, {frame_.results[k], value});
      }
      return listing_.instruction(block.exit_place, is_start_ ? Op::Halt : Op::Ret);
    }
    if (block.edges.size() == 1) return print_edge(block, block.edges[0], true);
    const size_t last = block.edges[0].block == next_ ? 0 : 1;
    for (const size_t taken : {1 - last, last}) {
      if (!moves_of(block, block.edges[taken]).empty()) continue;
      print_branch(block, taken == 1, label_of(block.edges[taken].block));
      return print_edge(block, block.edges[1 - taken], true);
    }
    const std::string past = listing_.new_name("L", frame_.label);
    print_branch(block, last == 1, past);
    print_edge(block, block.edges[1 - last], false);
    listing_.label(past);
    print_edge(block, block.edges[last], true);
  }

  const Code& code_;
  const std::vector<Frame>& frames_;
  const Function& function_;
  const Frame& frame_;
  Listing& listing_;
  Terms terms_;
  bool is_start_;
  std::vector<std::string> labels_;
  std::map<unsigned, std::string> spares_;  ///< By width.
  uint32_t next_ = 0;                       ///< The block that will be printed next.
};

}  // namespace

std::string assembly_of(Code code) {
  std::vector<std::set<uint32_t>> calls(code.functions.size());
  for (size_t k = 0; k < calls.size(); ++k) {
    Function& function = code.functions[k];
    simplify(function);
    choose_operands(function, code.data);
    for (const uint32_t block : function.order) {
      for (const Instruction& instruction : function.blocks[block].code) {
        if (instruction.op == Op::Call) calls[k].insert(instruction.target);
      }
    }
  }
  std::vector<bool> is_used = callees_of(calls, 0);
  is_used[0] = true;
  Listing listing(code);
  std::vector<Frame> frames(calls.size());
  for (uint32_t k = 0; k < calls.size(); ++k) {
    if (is_used[k]) frames[k] = frame_of(code.functions[k], callees_of(calls, k)[k], listing);
  }
  for (uint32_t k = 0; k < calls.size(); ++k) {
    if (is_used[k]) FunctionPrinter(code, frames, k, listing).run();
  }
  return listing.text();
}

}  // namespace lutra::compiler
