#include "sealed/translate.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "isa/instructions.h"
#include "sealed/arithmetic.h"

namespace lutra::sealed {
namespace {

using isa::Op;

/// How deep calls can nest, up to `kMaxDepth`, which any recursion is taken to reach.
class CallDepths {
 public:
  explicit CallDepths(const std::vector<isa::Instruction>& code) : code_(code) {}

  unsigned from(uint32_t entry) {
    if (const auto [known, is_new] = depths_.try_emplace(entry, kMaxDepth); !is_new) return known->second;
    unsigned depth = 0;
    std::vector<bool> seen(code_.size());
    for (std::vector<uint32_t> open = {entry}; !open.empty();) {
      const uint32_t position = open.back();
      open.pop_back();
      if (position >= code_.size() || seen[position]) continue;
      seen[position] = true;
      const Op op = code_[position].op;
      if (op == Op::Call) depth = std::max(depth, std::min(kMaxDepth, 1 + from(code_[position].target)));
      if (isa::is_branch(op)) open.push_back(code_[position].target);
      if (op != Op::Jmp && op != Op::Ret && op != Op::Halt) open.push_back(position + 1);
    }
    return depths_[entry] = depth;
  }

 private:
  const std::vector<isa::Instruction>& code_;
  std::map<uint32_t, unsigned> depths_;
};

class Translator {
 public:
  Translator(const isa::Object& object, SizeClass size_class, unsigned depth)
      : object_(object), to_(size_class), depth_(depth) {}

  Bytecode run() {
    Interface interface;
    for (uint32_t index = 0; index < object_.variables.size(); ++index) {
      if (!is_in_interface(object_.variables[index].storage)) continue;
      interface.push_back(object_.variables[index]);
      cells_of(index);
    }
    stack_ = to_.allocate(depth_);
    if (depth_ > 1) height_ = to_.allocate(1);
    for (const isa::Instruction& instruction : object_.code) {
      const Label entered = to_.label();
      places_.push_back({entered, instruction.bound ? to_.label() : entered});
    }
    places_.push_back({to_.halt(), to_.halt()});
    for (uint32_t position = 0; position < object_.code.size(); ++position) {
      arrive(position);
      lower(position);
      to_.release_scratch();
    }
    return to_.link(std::move(interface));
  }

 private:
  /// The ways to reach an instruction, which differ if it has a bound.
  struct Place {
    Label entered, repeated;
  };

  /// Like a register, a variable gets its cells when it is first used.
  const Cells& cells_of(uint32_t variable) {
    Cells& cells = variables_[variable];
    if (cells.empty()) cells = to_.allocate(isa::size_in_bytes(object_.variables[variable]));
    return cells;
  }

  Cells cells_of(const isa::Operand& operand) {
    if (operand.kind != isa::Operand::Kind::Register) return constant_cells(operand.value, operand.width / 8);
    Cells& cells = registers_[{operand.width, operand.value}];
    if (cells.empty()) cells = to_.allocate(operand.width / 8);
    return cells;
  }

  Cells element_of(uint32_t variable, uint32_t element) {
    const isa::Variable& declared = object_.variables[variable];
    const size_t bytes = isa::width_of(declared.type) / 8;
    if (declared.storage == isa::Storage::Const) return constant_cells(declared.values[element], bytes);
    const auto first = cells_of(variable).begin() + element * bytes;
    return {first, first + bytes};
  }

  /// A bound is a count of the turns that are left. It starts full, since a loop may be entered in the
  /// middle.
  void arrive(uint32_t position) {
    const isa::Instruction& instruction = object_.code[position];
    to_.bind(places_[position].entered);
    if (!instruction.bound) return;
    const size_t bytes = (std::bit_width(*instruction.bound | 1) + 7) / 8;
    const Cells left = to_.allocate(bytes, *instruction.bound);
    const Label body = to_.label();
    to_.move(left, constant_cells(*instruction.bound, bytes));
    to_.go(body);
    to_.bind(places_[position].repeated);
    arithmetic_.add(Operation::Sub, left, left, constant_cells(1, bytes), fault_of(instruction));
    to_.bind(body);
  }

  Label fault_of(const isa::Instruction& instruction) { return to_.fault(instruction.location.main_line); }

  void lower(uint32_t position) {
    const isa::Instruction& instruction = object_.code[position];
    const Cells d = cells_of(instruction.destination);
    std::array<Cells, 3> sources;
    std::ranges::transform(instruction.sources, sources.begin(),
                           [&](auto source) { return cells_of(source); });
    if (isa::has_meaning(instruction.op)) return arithmetic_.lower(instruction.signature(), d, sources);
    if (isa::is_branch(instruction.op)) {
      const Place place = places_[instruction.target];
      const Label target = instruction.target <= position ? place.repeated : place.entered;
      if (instruction.op == Op::Jmp) return to_.go(target);
      return arithmetic_.compare(isa::comparison_of(instruction.op), sources[0], sources[1])(target);
    }
    switch (instruction.op) {
      case Op::Lut:
        return look_up(object_.functions[instruction.target], d, sources[0], sources[1]);
      case Op::Ld:
        return load(instruction, d, sources[0]);
      case Op::St:
        return store(instruction, sources[0], sources[1]);
      case Op::Dc:
        return decompose(instruction.target, sources[0]);
      case Op::Rc:
        return recompose(d, instruction.target);
      case Op::Call:
        return call(instruction, places_[position + 1].entered);
      case Op::Ret:
        return come_back();
      case Op::Halt:
        return to_.go(to_.halt());
      case Op::Assert:
        return arithmetic_.is_zero(sources[0])(fault_of(instruction));
      default:
        return;
    }
  }

  void look_up(const isa::Function& function, const Cells& d, const Cells& x, const Cells& y) {
    const Cells index = y.empty() ? x : Cells{y[0], x[0]};
    arithmetic_.apart(d, index, [&](const Cells& out) {
      to_.look_up(out, index, [&](uint32_t at) { return function.values[at]; });
    });
  }

  /// The element that an index means, if it is in range.
  std::optional<uint32_t> element_at(const isa::Instruction& access, uint32_t index) const {
    const int64_t element = int64_t{index} + access.offset;
    if (element < 0 || element >= object_.variables[access.target].length) return std::nullopt;
    return element;
  }

  /// A table maps the index to an address, so the offset and the check of its range take no cycle.
  void point(const isa::Instruction& access, const Cells& index, size_t byte, Cell outside) {
    const Cells& cells = cells_of(access.target);
    const size_t stride = isa::width_of(object_.variables[access.target].type) / 8;
    to_.point(index, [&](uint32_t at) {
      const std::optional<uint32_t> element = element_at(access, at);
      return (element ? cells[*element * stride + byte] : outside).value;
    });
  }

  void load(const isa::Instruction& access, const Cells& d, const Cells& index) {
    if (index[0].is_constant) return to_.move(d, element_of(access.target, access.sources[0].value));
    const isa::Variable& variable = object_.variables[access.target];
    arithmetic_.apart(d, index, [&](const Cells& out) {
      if (variable.storage == isa::Storage::Const) {
        return to_.look_up(out, index, [&](uint32_t at) {
          const std::optional<uint32_t> element = element_at(access, at);
          return element ? variable.values[*element] : 0;
        });
      }
      for (size_t byte = 0; byte < out.size(); ++byte) {
        point(access, index, byte, to_.zero());
        to_.load_pointed(out[byte]);
      }
    });
  }

  void store(const isa::Instruction& access, const Cells& index, const Cells& value) {
    if (index[0].is_constant) return to_.move(element_of(access.target, access.sources[0].value), value);
    for (size_t byte = 0; byte < value.size(); ++byte) {
      point(access, index, byte, to_.sink());
      to_.store_pointed(value[byte]);
    }
  }

  void decompose(uint32_t variable, const Cells& value) {
    for (unsigned bit = 0; bit < 8 * value.size(); ++bit) {
      const Cell element = element_of(variable, bit)[0];
      to_.emit(Operation::Shr, element, value[bit / 8], Cell::constant(bit % 8));
      to_.emit(Operation::And, element, element, Cell::constant(1));
    }
  }

  void recompose(const Cells& d, uint32_t variable) {
    const Cell low_bit = to_.scratch(1)[0];
    for (unsigned bit = 8 * d.size(); bit-- > 0;) {
      const Cell byte = d[bit / 8];
      const bool is_top = bit % 8 == 7;
      to_.emit(Operation::And, is_top ? byte : low_bit, element_of(variable, bit)[0], Cell::constant(1));
      if (is_top) continue;
      to_.emit(Operation::Add, byte, byte, byte);
      to_.emit(Operation::Or, byte, byte, low_bit);
    }
  }

  void point_at_top(Cell outside) {
    to_.point(height_, [&](uint32_t at) { return (at < stack_.size() ? stack_[at] : outside).value; });
  }

  /// Calls that do not nest need one cell and no stack. It is `kHalt` whenever there is no call to return to.
  void call(const isa::Instruction& instruction, Label back) {
    if (depth_ == 1) to_.store_label(stack_[0], back);
    if (depth_ > 1) {
      point_at_top(to_.sink());
      to_.store_label(std::nullopt, back);
      const auto too_deep = depth_ == kMaxDepth ? std::optional(fault_of(instruction)) : std::nullopt;
      to_.emit(Operation::Add, height_[0], height_[0], Cell::constant(1), too_deep);
    }
    to_.go(places_[instruction.target].entered);
  }

  void come_back() {
    if (depth_ == 0) return to_.go(to_.halt());
    if (depth_ == 1) return to_.jump_through(stack_[0]);
    to_.emit(Operation::Sub, height_[0], height_[0], Cell::constant(1), to_.halt());
    point_at_top(to_.sink());
    to_.jump_through(std::nullopt);
  }

  const isa::Object& object_;
  Builder to_;
  Arithmetic arithmetic_{to_};
  unsigned depth_;
  Cells stack_, height_;
  std::vector<Place> places_;  ///< By instruction, and one for the end.
  std::map<uint32_t, Cells> variables_;
  std::map<std::pair<uint8_t, uint16_t>, Cells> registers_;  ///< By width and number.
};

Bytecode translate_from(const isa::Object& object, SizeClass size_class, unsigned depth) {
  for (;; size_class = static_cast<SizeClass>(static_cast<unsigned>(size_class) + 1)) {
    try {
      return Translator(object, size_class, depth).run();
    } catch (const TooLarge&) {
      if (size_class == SizeClass::Huge) throw;
    }
  }
}

}  // namespace

Bytecode translate(const isa::Object& object, SizeClass least) {
  try {
    if (std::ranges::count(object.code, Op::Call, &isa::Instruction::op) > kMaxCalls)
      throw TooLarge(kMaxCalls, "call instructions");
    return translate_from(object, least, CallDepths(object.code).from(0));
  } catch (const TooLarge& cause) {
    throw ProgramError(fmt::format("{}: too large to seal: {}", object.files.front().name, cause.what()));
  }
}

}  // namespace lutra::sealed
