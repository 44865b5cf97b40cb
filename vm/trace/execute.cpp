// The tracer's instructions that compute, load and store.
#include <fmt/core.h>

#include <algorithm>

#include "isa/address.h"
#include "isa/libm.h"
#include "vm/refusal.h"
#include "vm/trace/pointers.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// `qmul` with a secret count, from the two halves of the product.
Datum shifted_product(const Calculator& calculator, uint8_t width, const Datum& a, const Datum& b,
                      uint8_t count_width, const Datum& count) {
  using enum isa::Op;
  const auto shift = [&](isa::Op op, const Datum& value, const Datum& by) {
    return calculator.apply({op, width, {width, count_width}}, value, by);
  };
  const Datum low = shift(Shr, calculator.apply(Mul, width, a, b), count);
  const Datum high =
      shift(Sar, calculator.apply(Smulm, width, a, b), calculator.apply(Subsat, count_width, count, width));
  return calculator.apply(Or, width, low,
                          shift(Shl, high, calculator.apply(Subsat, count_width, width, count)));
}

}  // namespace

void Tracer::compute(const isa::Instruction& instruction) {
  // Most steps of a long check need no more than this, and copy no secret.
  isa::Arguments bits;
  bool has_secret = false;
  for (size_t place = 0; const isa::Operand& source : instruction.sources) {
    const Datum* held = source.is_register() ? &current_.registers[source.register_index()] : nullptr;
    has_secret = has_secret || (held != nullptr && held->is_secret());
    bits[place++] = held != nullptr ? held->bits() : source.value;
  }
  const isa::Operand& destination = instruction.destination;
  if (!has_secret) return current_.write(destination, isa::evaluate(instruction.signature(), bits));
  if (!recorder_.tells_secrets_apart() && current_.registers[destination.register_index()].is_secret())
    return;
  current_.write(destination, secret_result(instruction));
}

Datum Tracer::secret_result(const isa::Instruction& instruction) {
  const auto& sources = instruction.sources;
  if (instruction.op == isa::Op::Mov) return current_.read(sources[0]);
  const Datum x = operand(sources[0]), y = operand(sources[1]), z = operand(sources[2]);
  if (instruction.op == isa::Op::Qmul && z.is_secret())
    return shifted_product(calculator(), sources[0].width, x, y, sources[2].width, z);
  return calculator().apply(instruction.signature(), x, y, z);
}

Datum Tracer::look_up(const isa::Instruction& instruction) {
  const std::vector<uint16_t>& values = object_.functions[instruction.target].values;
  const isa::Signature signature = instruction.signature();
  const Datum x = calculator().resolved(operand(instruction.sources[0]));
  const Datum y = calculator().resolved(operand(instruction.sources[1]));
  if (!x.is_secret() && !y.is_secret()) return values[x.bits() << signature.operands[1] | y.bits()];
  auto& [table, facts] = functions_[instruction.target];
  if (!table) {
    table = std::make_shared<const isa::Elements>(values.begin(), values.end());
    facts = exactly(values[0], signature.width);
    for (const uint16_t value : values) facts = join(facts, exactly(value, signature.width));
  }
  if (!recorder_.records()) return recorder_.make(signature.width, {facts});
  return recorder_.make(
      signature.width, {facts},
      recorder_.graph().look_up(table, signature, recorder_.node_of(x), recorder_.node_of(y), facts));
}

Datum Tracer::call_libm(const isa::Instruction& instruction) {
  const std::string_view name = isa::message_of(object_, instruction);
  const Datum a = calculator().resolved(operand(instruction.sources[0]));
  const Datum b = calculator().resolved(operand(instruction.sources[1]));
  if (a.is_secret() || b.is_secret()) {
    refuse(fmt::format(
        "{} of a secret cannot run under encryption; approximate it with a table or a polynomial", name));
  }
  return isa::call_libm(name, instruction.destination.width, a.bits(), b.bits());
}

void Tracer::use_element(const isa::Instruction& instruction, Event& event) {
  if (instruction.op == isa::Op::Dc || instruction.op == isa::Op::Rc) return use_bit_array(instruction);
  const bool loads = instruction.op == isa::Op::Ld;
  const isa::Operand& subscript = instruction.sources[0];
  const isa::Variable& variable = object_.variables[instruction.target];
  const uint32_t object = instruction.target + 1;
  const uint8_t size = (loads ? instruction.destination : instruction.sources[1]).width / 8;
  const Calculator calculator = this->calculator();
  const Datum index = calculator.resolved(operand(subscript));
  const Datum value = current_.read(instruction.sources[1]);
  Pages& pages = current_.memory.pages;
  if (!index.is_secret()) {
    const Integer element = Integer{index.bits()} + instruction.offset;
    const bool is_inside = element >= 0 && element < variable.length;
    if (loads)
      current_.write(instruction.destination,
                     is_inside ? memory_.read(pages, object, element * size, size, calculator) : 0);
    if (loads && is_inside && subscript.is_register()) event.walked = index.bits();
    if (!loads && is_inside) memory_.write(pages, object, element * size, size, value, calculator);
    return;
  }
  const Reach reach =
      reach_of(object, memory_[object].bytes, size,
               {index, subscript.width, false, Integer{instruction.offset} * size, size}, calculator);
  const IndexedAccess indexed(memory_, pages, calculator);
  if (!loads) return indexed.store(reach, 1, value);
  if (const auto unset = has_unset_ ? indexed.summary(reach).unset : std::nullopt) refuse_unset(*unset);
  current_.write(instruction.destination, indexed.load(reach, true));
}

void Tracer::use_bit_array(const isa::Instruction& instruction) {
  using enum isa::Op;
  const Calculator calculator = this->calculator();
  const uint32_t object = instruction.target + 1;
  const uint8_t width = memory_[object].bytes;
  Pages& pages = current_.memory.pages;
  Datum whole = operand(instruction.sources[0]);
  for (uint32_t bit = 0; bit < width; ++bit) {
    if (instruction.op == Dc) {
      const Datum low = calculator.resize(calculator.apply({Shr, width, {width, 16}}, whole, bit), width, 8);
      memory_.write(pages, object, bit, 1, calculator.apply(And, 8, low, 1), calculator);
      continue;
    }
    const Datum element = memory_.read(pages, object, bit, 1, calculator);
    if (has_unset_ && element.is_unset()) refuse_unset(origin_of<Unset>(element)->variable);
    const Datum part = calculator.resize(calculator.apply(And, 8, element, 1), 8, width);
    whole = calculator.apply(Or, width, whole, calculator.apply({Shl, width, {width, 16}}, part, bit));
  }
  if (instruction.op == Rc) current_.write(instruction.destination, whole);
}

/// Says whether the path goes on.
bool Tracer::use_pointer(const isa::Instruction& instruction, Event& event) {
  using enum isa::Op;
  using enum MemoryMap::Region::Kind;
  const Pointers pointers(memory_, current_.memory, calculator());
  if (instruction.op == Free) return require(pointers.release(operand(instruction.sources[0]), Heap), 8);
  if (instruction.op == Advance) {
    current_.write(instruction.destination,
                   pointers.advance(operand(instruction.sources[0]), operand(instruction.sources[1])));
  } else if (instruction.op == Alloca || instruction.op == Alloc) {
    allocate(instruction);
  } else if (instruction.op == Dealloca) {
    pointers.release(operand(instruction.sources[0]), Stack);
    if (current_.calls.empty()) return true;
    // Or a loop's would pile up, and be copied at each fork.
    std::vector<uint32_t>& objects = current_.own_frame(current_.calls.size() - 1).objects;
    while (!objects.empty() && current_.memory.living[objects.back()] == 0) objects.pop_back();
  } else if (instruction.op == Allocsize) {
    current_.write(instruction.destination, pointers.size_at(operand(instruction.sources[0])));
  } else {
    return access(instruction, event);
  }
  return true;
}

bool Tracer::access(const isa::Instruction& instruction, Event& event) {
  const bool writes = instruction.op == isa::Op::Store;
  const uint8_t width = (writes ? instruction.sources[0] : instruction.destination).width;
  const Datum address = operand(instruction.sources[writes]);
  const Datum bytes = operand(instruction.sources[writes + 1]);
  const Pointers pointers(memory_, current_.memory, calculator());
  const Pointers::Access access = pointers.locate(address, bytes, width / 8, writes);
  if (!require(access.is_valid, 8)) return false;
  if (writes) {
    pointers.store(access, current_.read(instruction.sources[0]));
    return true;
  }
  if (!address.is_secret() && !bytes.is_secret()) event.walked = isa::advance(address.bits(), bytes.bits());
  if (const auto unset =
          has_unset_ && instruction.op == isa::Op::Load ? pointers.unset_in(access) : std::nullopt)
    refuse_unset(*unset);
  const Datum value = pointers.load(access, width);
  current_.write(instruction.destination, value.is_unset() ? 0 : value);
  return true;
}

void Tracer::allocate(const isa::Instruction& instruction) {
  using enum MemoryMap::Region::Kind;
  const Datum bytes = calculator().resolved(operand(instruction.sources[0]));
  if (bytes.is_secret()) refuse("the size of this allocation is secret; allocate the most that it can be");
  const bool on_stack = instruction.op == isa::Op::Alloca;
  const std::optional<uint32_t> object =
      memory_.allocate(current_.memory, bytes.bits(), on_stack ? Stack : Heap);
  if (!object) refuse(too_much_data());
  if (on_stack && !current_.calls.empty())
    current_.own_frame(current_.calls.size() - 1).objects.push_back(*object);
  current_.write(instruction.destination, isa::start_of_object(*object));
}

}  // namespace lutra::vm
