#include "sealed/image.h"

#include <fmt/core.h>

#include "sealed/interpreter.h"
#include "vm/job.h"

namespace lutra::sealed {
namespace {

/// Each field of the instructions is an array of its own.
constexpr std::array kPlanes = {".controls", ".firsts",  ".seconds",   ".destinations",
                                ".nexts",    ".targets", ".stops_low", ".stops_high"};

std::array<uint16_t, kPlanes.size()> planes_of(const Instruction& it) {
  const unsigned control = static_cast<unsigned>(it.operation) | (it.immediate ? 0x10 : 0) |
                           (it.indirect ? 0x20 : 0) | unsigned{it.bank} << 6;
  // What a run that ends here reports: a line, under a flag that is set unless the program has halted.
  const uint32_t status = it.stop == 0 ? 0 : 1U << 24 | it.stop.value_or(kUnfinished);
  return {static_cast<uint16_t>(control),
          it.first,
          it.second,
          it.destination,
          it.next,
          it.target,
          static_cast<uint16_t>(status),
          static_cast<uint16_t>(status >> 16)};
}

}  // namespace

Image::Image(SizeClass size_class) {
  const Limits limits = limits_of(size_class);
  const auto declare = [&](std::string name, isa::Type type, uint32_t length) {
    variables.push_back({std::move(name), type, isa::Storage::Input, true, length});
  };
  for (const char* name : kPlanes) declare(name, isa::Type::U16, limits.instructions);
  for (uint32_t bank = 0; bank < limits.banks(); ++bank)
    declare(fmt::format(".bank{}", bank), isa::Type::U8, limits.bank_bytes());
  declare(".memory", isa::Type::U8, limits.memory);
  declare(".zeros", isa::Type::U16, vm::kFaultBytes / 2);
  layout = vm::fresh_layout({.variables = variables});
}

vm::Memory Image::elements_of(const Bytecode& bytecode) const {
  vm::Memory elements(kPlanes.size());
  for (const Instruction& instruction : bytecode.code) {
    for (size_t plane = 0; const uint16_t field : planes_of(instruction)) elements[plane++].push_back(field);
  }
  for (const std::vector<Page>& pages : bytecode.banks) {
    isa::Elements& bank = elements.emplace_back();
    for (const Page& page : pages) bank.insert(bank.end(), page.begin(), page.end());
  }
  elements.emplace_back(bytecode.memory.begin(), bytecode.memory.end());
  elements.resize(variables.size());
  for (size_t index = 0; index < variables.size(); ++index) elements[index].resize(variables[index].length);
  return elements;
}

std::vector<uint8_t> Image::bytes_of(const Bytecode& bytecode) const {
  const vm::Memory elements = elements_of(bytecode);
  std::vector<uint8_t> bytes;
  for (const vm::Placement& placement : layout.placements) {
    bytes.resize(placement.byte);
    for (const uint16_t element : elements[placement.variable]) {
      bytes.push_back(element & 0xff);
      if (variables[placement.variable].type == isa::Type::U16) bytes.push_back(element >> 8);
    }
  }
  return bytes;
}

}  // namespace lutra::sealed
