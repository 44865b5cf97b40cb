#include "sealed/data.h"

#include <algorithm>

namespace lutra::sealed {

const Cells& Data::cells_of(uint32_t variable) {
  Cells& cells = variables_[variable];
  if (!cells.empty()) return cells;
  const isa::Variable& declared = object_.variables[variable];
  for (uint32_t element = 0; element < declared.length; ++element) {
    cells = joined(std::move(cells), to_.allocate(width_of(declared.type) / 8,
                                                  declared.values.empty() ? 0 : declared.values[element]));
  }
  return cells;
}

Cells Data::cells_of(const isa::Operand& operand) {
  const size_t bytes = operand.width / 8;
  if (!operand.is_register()) return constant_cells(operand.value, bytes);
  Cells& cells = registers_[operand.register_index()];
  // Any other register must start at 0.
  while (flow_.last_use(operand.register_index()) && cells.size() < bytes && !released_.empty()) {
    cells.push_back(released_.back());
    released_.pop_back();
  }
  return cells = joined(cells, to_.allocate(bytes - cells.size()));
}

void Data::release_after(uint32_t position) {
  const isa::Instruction& instruction = object_.code[position];
  for (const isa::Operand& operand :
       {instruction.destination, instruction.sources[0], instruction.sources[1], instruction.sources[2]}) {
    if (!operand.is_register() || flow_.last_use(operand.register_index()) != position) continue;
    if (auto entry = registers_.extract(operand.register_index()))
      released_ = joined(released_, entry.mapped());
  }
}

uint8_t Data::byte_of(uint32_t variable, uint64_t byte) const {
  const isa::Variable& declared = object_.variables[variable];
  const unsigned stride = width_of(declared.type) / 8;
  return byte / stride < declared.length ? declared.values[byte / stride] >> 8 * (byte % stride) : 0;
}

Cells Data::element_of(uint32_t variable, uint32_t element) {
  const isa::Variable& declared = object_.variables[variable];
  const size_t bytes = isa::width_of(declared.type) / 8;
  if (declared.storage == isa::Storage::Const) return constant_cells(declared.values[element], bytes);
  return part_of(cells_of(variable), element * bytes, bytes);
}

/// The element that one value of an index means, if it is in range.
std::optional<uint32_t> Data::element_at(uint32_t variable, const ShortIndex& index, uint32_t at) const {
  const __int128 element = __int128{at} + index.offset;
  if (element < 0 || element >= object_.variables[variable].length) return std::nullopt;
  return static_cast<uint32_t>(element);
}

/// A table takes an index of one or two cells. A longer one is counted from the first value that is in range,
/// and is outside unless its higher cells are then 0.
void Data::shorten(const isa::Instruction& access, const Cells& index,
                   const std::function<void(const ShortIndex&)>& inside, const Block& outside) {
  if (index.size() <= 2) return inside({index, access.offset});
  const uint32_t length = object_.variables[access.target].length;
  if (length > 1U << 16) throw TooLarge(1U << 16, "elements in an array with a register for an index");
  const uint64_t lowest = access.offset < 0 ? -static_cast<uint64_t>(access.offset) : 0;
  if (lowest > isa::all_ones(8 * index.size())) return outside();
  const size_t kept = length <= 256 ? 1 : 2;
  const Cells counted = lowest == 0 ? index : to_.scratch(index.size());
  const auto misses = [&](Label target) {
    if (lowest != 0)
      arithmetic_.add(Operation::Sub, counted, index, constant_cells(lowest, index.size()), target);
    arithmetic_.inverted(arithmetic_.is_zero(rest_of(counted, kept)))(target);
  };
  to_.choose(misses, outside, [&] { inside({resized(counted, kept), std::max<int64_t>(access.offset, 0)}); });
}

/// A table maps the index to an address, so the offset and the check of its range take no cycle.
void Data::point(uint32_t variable, const ShortIndex& index, size_t byte, Cell outside) {
  const Cells& cells = cells_of(variable);
  const size_t stride = isa::width_of(object_.variables[variable].type) / 8;
  to_.point(index.cells, [&](uint32_t at) {
    const std::optional<uint32_t> element = element_at(variable, index, at);
    return (element ? cells[*element * stride + byte] : outside).value;
  });
}

void Data::load_element(uint32_t variable, const Cells& d, const ShortIndex& index) {
  const isa::Variable& declared = object_.variables[variable];
  arithmetic_.apart(d, index.cells, [&](const Cells& out) {
    if (declared.storage == isa::Storage::Const) {
      return to_.look_up(out, index.cells, [&](uint32_t at) {
        const std::optional<uint32_t> element = element_at(variable, index, at);
        return element ? declared.values[*element] : 0;
      });
    }
    for (size_t byte = 0; byte < out.size(); ++byte) {
      point(variable, index, byte, to_.zero());
      to_.load_pointed(out[byte]);
    }
  });
}

void Data::load(const isa::Instruction& access, const Cells& d, const Cells& index) {
  if (index[0].is_constant) return to_.move(d, element_of(access.target, access.sources[0].value));
  shorten(
      access, index, [&](const ShortIndex& at) { load_element(access.target, d, at); },
      [&] { to_.move(d, constant_cells(0, d.size())); });
}

void Data::store(const isa::Instruction& access, const Cells& index, const Cells& value) {
  if (index[0].is_constant) return to_.move(element_of(access.target, access.sources[0].value), value);
  const auto store_element = [&](const ShortIndex& at) {
    for (size_t byte = 0; byte < value.size(); ++byte) {
      point(access.target, at, byte, to_.sink());
      to_.store_pointed(value[byte]);
    }
  };
  shorten(access, index, store_element, [] {});
}

void Data::decompose(uint32_t variable, const Cells& value) {
  for (unsigned bit = 0; bit < 8 * value.size(); ++bit) {
    const Cell element = element_of(variable, bit)[0];
    to_.emit(Operation::Shr, element, value[bit / 8], Cell::constant(bit % 8));
    to_.emit(Operation::And, element, element, Cell::constant(1));
  }
}

void Data::recompose(const Cells& d, uint32_t variable) {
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

}  // namespace lutra::sealed
