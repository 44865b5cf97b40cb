#include "sealed/translate.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "isa/instructions.h"
#include "sealed/pointers.h"
#include "vm/refusal.h"

namespace lutra::sealed {
namespace {

using isa::Op;

/// Why bytecode cannot do an instruction, and what would help; or null.
const char* obstacle_to(const isa::Object& object, const Flow& flow, uint32_t position) {
  const isa::Instruction& instruction = object.code[position];
  const Op op = instruction.op;
  if (op == Op::Alloc || op == Op::Free || op == Op::Allocsize)
    return "a sealed program has no heap; use an array of a fixed size";
  if (op == Op::Libm)
    return "nothing is public in a sealed program, and this function cannot be computed on secrets";
  if (op == Op::Save || (op == Op::Alloca && flow.depth() == kMaxDepth && flow.routine_of(position)))
    return "a sealed program keeps no frames for recursion; write it as a loop";
  if (op == Op::Alloca && (instruction.sources[0].is_register() || flow.may_pile_up(position)))
    return "a sealed program lays out its memory beforehand; use an array of a fixed size, outside the loop";
  return nullptr;
}

class Translator {
 public:
  Translator(const isa::Object& object, const Flow& flow, vm::Bounds& bounds, SizeClass size_class)
      : object_(object), flow_(flow), bounds_(bounds), to_(size_class), depth_(flow.depth()) {}

  Bytecode run() {
    Interface interface;
    for (uint32_t index = 0; index < object_.variables.size(); ++index) {
      if (!is_in_interface(object_.variables[index].storage)) continue;
      interface.push_back(object_.variables[index]);
      data_.cells_of(index);
    }
    stack_ = to_.allocate(depth_);
    if (depth_ > 1) height_ = to_.allocate(1);
    const std::vector<bool> heads = isa::loop_heads(object_.code);
    for (uint32_t position = 0; position < object_.code.size(); ++position) {
      const Label entered = to_.label();
      places_.push_back({entered, heads[position] && bounds_.of_loop(position) ? to_.label() : entered});
    }
    places_.push_back({to_.halt(), to_.halt()});
    for (uint32_t position = 0; position < object_.code.size(); ++position) {
      if (!flow_.is_reached(position)) continue;
      arrive(position);
      lower(position);
      to_.release_scratch();
      data_.release_after(position);
    }
    return to_.link(std::move(interface));
  }

 private:
  /// The ways to reach an instruction, which differ if it has a bound.
  struct Place {
    Label entered, repeated;
  };

  /// A bound is a count of the turns that are left. It starts full, since a loop may be entered in the
  /// middle.
  void arrive(uint32_t position) {
    to_.bind(places_[position].entered);
    if (places_[position].repeated == places_[position].entered) return;
    const uint32_t bound = *bounds_.of_loop(position);
    const size_t bytes = bytes_for(bound);
    const Cells left = to_.allocate(bytes, bound);
    const Label body = to_.label();
    to_.move(left, constant_cells(bound, bytes));
    to_.go(body);
    to_.bind(places_[position].repeated);
    arithmetic_.add(Operation::Sub, left, left, constant_cells(1, bytes), fault_at(position));
    to_.bind(body);
  }

  static size_t bytes_for(uint64_t count) { return (std::bit_width(count | 1) + 7) / 8; }

  /// The faults of one line share an instruction.
  Label fault_at(uint32_t position) {
    const uint32_t line = isa::main_line_of(object_, position, flow_.calls_to(position));
    const auto known = faults_.find(line);
    return known != faults_.end() ? known->second : faults_[line] = to_.fault(line);
  }

  void lower(uint32_t position) {
    const isa::Instruction& instruction = object_.code[position];
    if (instruction.op == Op::Print) return;
    const Cells d = data_.cells_of(instruction.destination);
    std::array<Cells, 3> sources;
    std::ranges::transform(instruction.sources, sources.begin(),
                           [&](auto source) { return data_.cells_of(source); });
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
        return data_.load(instruction, d, sources[0]);
      case Op::St:
        return data_.store(instruction, sources[0], sources[1]);
      case Op::Dc:
        return data_.decompose(instruction.target, sources[0]);
      case Op::Rc:
        return data_.recompose(d, instruction.target);
      case Op::Advance:
        return pointers_.advance(d, sources[0], sources[1], fault_at(position));
      case Op::Load:
      case Op::Peek:
        return pointers_.load(d, sources[0], sources[1], fault_at(position));
      case Op::Store:
        return pointers_.store(sources[0], sources[1], sources[2], fault_at(position));
      case Op::Alloca:
        return pointers_.allocate(d, position);
      case Op::Dealloca:
        return pointers_.deallocate(sources[0]);
      case Op::Refuse:
        return to_.go(fault_at(position));
      case Op::Call:
        return call(position);
      case Op::Ret:
        return come_back();
      case Op::Halt:
        return to_.go(to_.halt());
      case Op::Assert:
        return arithmetic_.is_zero(sources[0])(fault_at(position));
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

  void point_at_top(Cell outside) {
    to_.point(height_, [&](uint32_t at) { return (at < stack_.size() ? stack_[at] : outside).value; });
  }

  /// Calls that do not nest need one cell and no stack. It is `kHalt` whenever there is no call to return to.
  void call(uint32_t position) {
    const uint32_t entry = object_.code[position].target;
    const Label back = to_.label();
    // A recursion's bound is a count of the calls that may yet begin.
    Cells& left = recursions_[entry];
    if (const std::optional<uint32_t> bound = bounds_.of_recursion(entry); bound && left.empty())
      left = to_.allocate(bytes_for(uint64_t{*bound} + 1), uint64_t{*bound} + 1);
    if (!left.empty())
      arithmetic_.add(Operation::Sub, left, left, constant_cells(1, left.size()), fault_at(position));
    if (depth_ == 1) to_.store_label(stack_[0], back);
    if (depth_ > 1) {
      point_at_top(to_.sink());
      to_.store_label(std::nullopt, back);
      const auto too_deep = depth_ == kMaxDepth ? std::optional(fault_at(position)) : std::nullopt;
      to_.emit(Operation::Add, height_[0], height_[0], Cell::constant(1), too_deep);
    }
    to_.go(places_[entry].entered);
    to_.bind(back);
    pointers_.release(entry);
    if (!left.empty()) arithmetic_.add(Operation::Add, left, left, constant_cells(1, left.size()));
  }

  void come_back() {
    if (depth_ == 0) return to_.go(to_.halt());
    if (depth_ == 1) return to_.jump_through(stack_[0]);
    to_.emit(Operation::Sub, height_[0], height_[0], Cell::constant(1), to_.halt());
    point_at_top(to_.sink());
    to_.jump_through(std::nullopt);
  }

  const isa::Object& object_;
  const Flow& flow_;
  vm::Bounds& bounds_;
  Builder to_;
  Arithmetic arithmetic_{to_};
  Data data_{object_, flow_, to_};
  Pointers pointers_{object_, flow_, to_, data_};
  unsigned depth_;
  Cells stack_, height_;
  std::vector<Place> places_;             ///< By instruction, and one for the end.
  std::map<uint32_t, Label> faults_;      ///< By line.
  std::map<uint32_t, Cells> recursions_;  ///< By entry.
};

Bytecode translate_from(const isa::Object& object, const Flow& flow, vm::Bounds bounds,
                        SizeClass size_class) {
  for (;; size_class = static_cast<SizeClass>(static_cast<unsigned>(size_class) + 1)) {
    try {
      return Translator(object, flow, bounds, size_class).run();
    } catch (const TooLarge&) {
      if (size_class == SizeClass::Huge) throw;
    }
  }
}

}  // namespace

Bytecode translate(const isa::Object& object, SizeClass least, const std::optional<vm::Bounds>& bounds) {
  try {
    const Flow flow(object);
    unsigned calls = 0;
    for (uint32_t position = 0; position < object.code.size(); ++position) {
      if (!flow.is_reached(position)) continue;
      if (object.code[position].op == Op::Call && ++calls > kMaxCalls)
        throw TooLarge(kMaxCalls, "call instructions");
      if (const char* obstacle = obstacle_to(object, flow, position))
        throw ProgramError(vm::refusal_at(object, position, flow.calls_to(position),
                                          fmt::format("cannot seal this: {}", obstacle)));
    }
    return translate_from(object, flow, bounds.value_or(vm::Bounds(object)), least);
  } catch (const TooLarge& cause) {
    throw ProgramError(fmt::format("{}: too large to seal: {}", object.files.front().name, cause.what()));
  }
}

}  // namespace lutra::sealed
