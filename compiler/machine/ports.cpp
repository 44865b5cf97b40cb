#include "compiler/machine/ports.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/machine/integers.h"

namespace lutra::compiler {
namespace {

isa::Storage storage_of(const Parameter& parameter, bool is_written) {
  if (parameter.is_output) return isa::Storage::Output;
  if (parameter.is_public) return isa::Storage::Public;
  return is_written ? isa::Storage::InOut : isa::Storage::Input;
}

/// The bytes that a bit-field touches, counted from its first.
std::vector<Piece> bytes_of_field(const Member& member) {
  std::vector<Piece> bytes;
  for (uint64_t at = 0; at < member.bit_offset % 8 + member.field_bits; at += 8) bytes.push_back({at, 8});
  return bytes;
}

}  // namespace

Port::Port(Code& code, const Parameter& parameter, bool is_written,
           const std::vector<std::optional<Scale>>& scales)
    : parameter_(parameter), storage_(storage_of(parameter, is_written)), first_variable_(code.data.size()) {
  const bool may_be_unset = storage_ == isa::Storage::InOut;
  unsigned unit = 8;
  for (size_t k = 0; k < parameter.members.size(); ++k) {
    const Member& member = parameter.members[k];
    isa::Variable variable{member.name, member.type, storage_, !member.extents.empty(),
                           static_cast<uint32_t>(member.length())};
    for (const Extent& extent : member.extents) variable.notation.dimensions.push_back(extent.dimension);
    variable.notation.labels = member.labels;
    variable.notation.scale = scales[k];
    address_ = code.add({std::move(variable), true, may_be_unset});
    unit = std::min(unit, width_of(member.type) / 8);
  }
  is_copied_ = parameter.members.size() != 1 || parameter.members[0].field_bits != 0 ||
               isa::size_in_bytes(code.data.back().variable) != parameter.bytes ||
               (parameter.is_public && is_written);
  if (!is_copied_) return;
  address_ = code.add(blank_data(parameter.name + "_object", parameter.bytes, unit));
  code.data.back().may_be_unset = may_be_unset;
}

/// Calls `copy(member, variable, index, address)` inside a loop over each member's elements.
template <class Copy>
void Port::for_each_element(Builder& builder, Copy copy) const {
  for (size_t k = 0; k < parameter_.members.size(); ++k) {
    const Member& member = parameter_.members[k];
    const bool is_loop = member.length() > 1;
    const uint32_t head = builder.new_block();
    const Value index = is_loop ? builder.add_parameter(head, 32) : Value::number(32, 0);
    builder.leave({{head, Values(is_loop ? 1 : 0, Value::number(32, 0))}});
    builder.enter(head);
    Value offset = Value::number(32, member.bit_offset / 8), rest = index;
    for (size_t e = member.extents.size(); e-- > 0;) {
      const uint32_t length = member.extents[e].dimension.length;
      const Value place = e == 0 ? rest : builder.apply(Op::Mod, rest, length);
      offset = builder.apply(Op::Add, builder.apply(Op::Mul, place, member.extents[e].stride), offset);
      rest = builder.apply(Op::Div, rest, length);
    }
    copy(member, first_variable_ + k, index,
         builder.apply(Op::Advance, address_, builder.resize(offset, 64)));
    if (!is_loop) continue;
    const Value next = builder.apply(Op::Add, index, 1);
    builder.leave_if({Op::Lt, next, Value::number(32, member.length())}, {head, {next}});
  }
}

void Port::copy_in(Builder& builder) const {
  if (!is_copied_ || storage_ == isa::Storage::Output) return;
  for_each_element(builder, [&](const Member& member, uint32_t variable, Value index, Value address) {
    const unsigned width = width_of(member.type);
    if (member.field_bits == 0)
      return builder.store(builder.compute(Op::Ld, width, {index}, variable), address, 0);
    const Value offset = builder.resize(builder.apply(Op::Mul, index, width / 8), 64);
    const Value given =
        builder.compute(Op::Peek, width, {Value::address(isa::address_of_variable(variable)), offset});
    const Values field = Integers(builder, width).convert({given}, member.field_bits, false);
    const Value kept = Integers(builder, member.field_bits).convert(field, width, is_signed(member.type))[0];
    builder.perform(Op::Assert, {builder.compare(Op::Eq, kept, given)},
                    fmt::format("{} does not fit its bit-field of {} bits", member.name, member.field_bits));
    for (const Piece byte : bytes_of_field(member)) {
      const Value part = extract(builder, field, {{member.bit_offset % 8, member.field_bits}}, byte);
      builder.store(builder.apply(Op::Or, builder.load(8, address, byte.offset / 8), part), address,
                    byte.offset / 8);
    }
  });
}

void Port::copy_out(Builder& builder) const {
  if (!is_copied_ || !isa::is_output(storage_)) return;
  for_each_element(builder, [&](const Member& member, uint32_t variable, Value index, Value address) {
    const unsigned width = width_of(member.type);
    Value value;
    if (member.field_bits == 0) {
      value = builder.load(width, address, 0, Op::Peek);
    } else {
      const std::vector<Piece> pieces = bytes_of_field(member);
      Values bytes;
      for (const Piece byte : pieces) bytes.push_back(builder.load(8, address, byte.offset / 8, Op::Peek));
      const Value field = extract(builder, bytes, pieces, Piece{member.bit_offset % 8, member.field_bits});
      value = Integers(builder, member.field_bits).convert({field}, width, is_signed(member.type))[0];
    }
    builder.add({.op = Op::St, .operands = {index, value}, .target = variable});
  });
}

}  // namespace lutra::compiler
