#include "sealed/pointers.h"

#include <algorithm>

#include "isa/address.h"

namespace lutra::sealed {
namespace {

using isa::Op;

constexpr size_t kAddressBytes = isa::kAddressWidth / 8;
constexpr size_t kNumberByte = 4;       ///< Of an address: the lowest of its object's number.
constexpr size_t kGenerationBytes = 2;  ///< They follow that one.
constexpr size_t kNearBytes = 3;
constexpr uint32_t kMostObjects = 255;

}  // namespace

std::optional<uint32_t> Pointers::variable_at(uint64_t address) const {
  const uint32_t variable = isa::object_of(address) - 1;
  return variable < object_.variables.size() ? std::optional(variable) : std::nullopt;
}

const std::map<uint32_t, Pointers::Allocation>& Pointers::allocations() {
  if (allocations_) return *allocations_;
  allocations_.emplace();
  const bool has_dealloca = std::ranges::count(object_.code, Op::Dealloca, &isa::Instruction::op) > 0;
  for (uint32_t position = 0; position < object_.code.size(); ++position) {
    if (object_.code[position].op != Op::Alloca || !flow_.is_reached(position)) continue;
    const auto number = static_cast<uint32_t>(object_.variables.size() + 1 + allocations_->size());
    const uint64_t bytes = std::min<uint64_t>(object_.code[position].sources[0].value, UINT32_MAX);
    // Without a `dealloca`, what is allocated outside any call lives to the end.
    const size_t counted = has_dealloca || flow_.routine_of(position) ? kGenerationBytes : 0;
    allocations_->emplace(position, Allocation{number, to_.allocate(bytes), to_.allocate(counted)});
  }
  return *allocations_;
}

void Pointers::allocate(const Cells& d, uint32_t position) {
  const Allocation& allocation = allocations().at(position);
  if (!allocation.generation.empty()) to_.move(allocation.cells, constant_cells(0, allocation.cells.size()));
  const Cells start = constant_cells(isa::start_of_object(allocation.number), kNumberByte + 1);
  to_.move(d, resized(joined(start, allocation.generation), kAddressBytes));
}

void Pointers::deallocate(const Cells& p) {
  if (constant_in(p)) return;
  const Label done = to_.label();
  arithmetic_.inverted(arithmetic_.is_zero(resized(p, kNumberByte)))(done);
  require_alive(p, done);
  const std::vector<Extent>& known = extents();
  const Cells next =
      sum_of(part_of(p, kNumberByte + 1, kGenerationBytes), constant_cells(1, kGenerationBytes));
  for (size_t byte = 0; byte < kGenerationBytes; ++byte) {
    to_.point({p[kNumberByte]}, [&](uint32_t number) {
      return (known[number].generation.empty() ? to_.sink() : known[number].generation[byte]).value;
    });
    to_.store_pointed(next[byte]);
  }
  to_.bind(done);
}

void Pointers::release(uint32_t entry) {
  for (const auto& [position, allocation] : allocations()) {
    if (flow_.routine_of(position) == entry)
      arithmetic_.add(Operation::Add, allocation.generation, allocation.generation,
                      constant_cells(1, kGenerationBytes));
  }
}

void Pointers::require_alive(const Cells& address, Label fault) {
  const std::vector<Extent>& known = extents();
  Cells expected(kAddressBytes - kNumberByte - 1, Cell::constant(0));
  const bool has_generations =
      std::ranges::any_of(known, [](const Extent& extent) { return !extent.generation.empty(); });
  for (size_t byte = 0; has_generations && byte < kGenerationBytes; ++byte) {
    expected[byte] = to_.scratch(1)[0];
    to_.point({address[kNumberByte]}, [&](uint32_t number) {
      return (known[number].generation.empty() ? to_.zero() : known[number].generation[byte]).value;
    });
    to_.load_pointed(expected[byte]);
  }
  arithmetic_.compare(Op::Ne, rest_of(address, kNumberByte + 1), expected)(fault);
}

/// An address that is used on the spot does not count, nor does one that is only printed.
std::vector<bool> Pointers::addressed_variables() const {
  std::vector<bool> is_addressed(object_.variables.size());
  const auto note = [&](uint64_t constant) {
    if (const std::optional<uint32_t> variable = variable_at(constant)) is_addressed[*variable] = true;
  };
  for (uint32_t position = 0; position < object_.code.size(); ++position) {
    const isa::Instruction& instruction = object_.code[position];
    const Op op = instruction.op;
    if (!flow_.is_reached(position) || op == Op::Print || op == Op::Load || op == Op::Peek || op == Op::Store)
      continue;
    for (const isa::Operand& source : instruction.sources) note(source.value);
  }
  for (const isa::Variable& variable : object_.variables) std::ranges::for_each(variable.values, note);
  return is_addressed;
}

const std::vector<Pointers::Extent>& Pointers::extents() {
  if (!extents_.empty()) return extents_;
  extents_.resize(kMostObjects + 1);
  const auto add = [&](uint32_t number, const Cells& cells, bool is_writable, const Cells& generation = {}) {
    if (number > kMostObjects)
      throw TooLarge(kMostObjects, "variables and allocations in a program with pointers");
    if (!cells.empty())
      extents_[number] = {cells[0].value, static_cast<uint32_t>(cells.size()), is_writable, generation};
  };
  const std::vector<bool> is_addressed = addressed_variables();
  for (uint32_t index = 0; index < is_addressed.size(); ++index) {
    if (is_addressed[index])
      add(index + 1, data_.cells_of(index), isa::is_writable(object_.variables[index].storage));
  }
  for (const auto& [position, allocation] : allocations())
    add(allocation.number, allocation.cells, true, allocation.generation);
  return extents_;
}

Cells Pointers::sum_of(const Cells& a, const Cells& b) {
  if (constant_in(a) && constant_in(b)) return constant_cells(*constant_in(a) + *constant_in(b), a.size());
  if (constant_in(a)) return sum_of(b, a);
  if (constant_in(b) == 0U) return a;
  const Cells sum = to_.scratch(a.size());
  arithmetic_.add(Operation::Add, sum, a, b);
  return sum;
}

/// The high cells of a signed number must be all zeros or all ones.
void Pointers::require_near(const Cells& high, Label fault) {
  const Condition is_not_ones = arithmetic_.compare(Op::Ne, high, constant_cells(UINT64_MAX, high.size()));
  to_.choose(arithmetic_.is_zero(high), [] {}, [&] { is_not_ones(fault); });
}

/// So near its object, an address cannot reach the end of the offsets, where `advance` would stop.
void Pointers::advance(const Cells& d, const Cells& p, const Cells& n, Label fault) {
  require_near({p[kNearBytes]}, fault);
  require_near(rest_of(n, kNearBytes), fault);
  const bool swaps = constant_in(p).has_value();
  arithmetic_.add(Operation::Add, d, swaps ? n : p, swaps ? p : n);
}

/// The offset in a known variable, in two cells; nothing if the access cannot fit it.
std::optional<Cells> Pointers::offset_in(uint32_t variable, uint64_t p, const Cells& n, size_t bytes,
                                         Label fault) {
  const uint64_t size = isa::size_in_bytes(object_.variables[variable]);
  if (size < bytes) return std::nullopt;
  const Cells offset = sum_of(n, constant_cells(isa::offset_of(p), kAddressBytes));
  if (const std::optional<uint64_t> known = constant_in(offset))
    return *known <= size - bytes ? std::optional(offset) : std::nullopt;
  if (size > 1U << 16) throw TooLarge(1U << 16, "bytes in an array with a register for an index");
  const size_t kept = size <= 256 ? 1 : 2;
  arithmetic_.inverted(arithmetic_.is_zero(rest_of(offset, kept)))(fault);
  arithmetic_.compare(Op::Gt, resized(offset, kept), constant_cells(size - bytes, kept))(fault);
  return resized(offset, kept);
}

/// Scratch cells that hold the number of the cell `offset` on from `first`.
Cells Pointers::cell_at(const Cells& first, const Cells& offset) {
  const Cells cell = to_.scratch(to_.address_bytes());
  arithmetic_.add(Operation::Add, cell, resized(offset, cell.size()), first);
  return cell;
}

/// Tables give the first cell and the size of the object that an address names.
Cells Pointers::cell_through(const Cells& p, const Cells& n, size_t bytes, bool writes, Label fault) {
  const std::vector<Extent>& known = extents();
  Cells address = p;
  if (constant_in(n) != 0U) advance(address = to_.scratch(kAddressBytes), p, n, fault);
  const size_t kept = to_.address_bytes();
  arithmetic_.inverted(arithmetic_.is_zero(part_of(address, kept, kNumberByte - kept)))(fault);
  require_alive(address, fault);
  const Cells offset = resized(address, kept);
  const Cells entry = to_.scratch(kept);
  to_.look_up(entry, {address[kNumberByte]}, [&](uint32_t number) {
    const Extent& extent = known[number];
    return extent.bytes < bytes || (writes && !extent.is_writable) ? 0 : extent.bytes - bytes + 1;
  });
  arithmetic_.compare(Op::Gte, offset, entry)(fault);
  to_.look_up(entry, {address[kNumberByte]}, [&](uint32_t number) { return known[number].first; });
  return cell_at(entry, offset);
}

void Pointers::transfer(const Cells& value, const Cells& cell, bool writes) {
  for (size_t byte = 0; byte < value.size(); ++byte) {
    if (cell.size() == 1) {
      to_.emit(Operation::Add, to_.sink(), cell[0], Cell::constant(byte));
    } else {
      if (byte > 0) arithmetic_.add(Operation::Add, cell, cell, constant_cells(1, cell.size()));
      to_.point_at(cell);
    }
    writes ? to_.store_pointed(value[byte]) : to_.load_pointed(value[byte]);
  }
}

void Pointers::access(const Cells& value, const Cells& p, const Cells& n, bool writes, Label fault) {
  const std::optional<uint64_t> address = constant_in(p);
  if (!address) return transfer(value, cell_through(p, n, value.size(), writes, fault), writes);
  const std::optional<uint32_t> variable = variable_at(*address);
  if (!variable || (writes && !isa::is_writable(object_.variables[*variable].storage))) return to_.go(fault);
  const std::optional<Cells> offset = offset_in(*variable, *address, n, value.size(), fault);
  if (!offset) return to_.go(fault);
  const std::optional<uint64_t> known = constant_in(*offset);
  if (object_.variables[*variable].storage == isa::Storage::Const) {
    const Cells index = known ? constant_cells(0, 1) : *offset;
    return arithmetic_.apart(value, index, [&](const Cells& out) {
      for (size_t byte = 0; byte < out.size(); ++byte)
        to_.look_up({out[byte]}, index,
                    [&](uint32_t at) { return data_.byte_of(*variable, known.value_or(at) + byte); });
    });
  }
  const Cells& cells = data_.cells_of(*variable);
  if (!known)
    return transfer(value, cell_at(constant_cells(cells[0].value, to_.address_bytes()), *offset), writes);
  const Cells part = part_of(cells, *known, value.size());
  to_.move(writes ? part : value, writes ? value : part);
}

void Pointers::load(const Cells& d, const Cells& p, const Cells& n, Label fault) {
  access(d, p, resized(n, kAddressBytes), false, fault);
}

void Pointers::store(const Cells& value, const Cells& p, const Cells& n, Label fault) {
  access(value, p, resized(n, kAddressBytes), true, fault);
}

}  // namespace lutra::sealed
