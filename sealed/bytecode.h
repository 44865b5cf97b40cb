#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/object.h"
#include "lutra/sealed.h"

/// The machine that sealed programs run on. It has one memory of bytes and no registers, and every cycle does
///
///     x = memory[first]
///     y = immediate ? second : memory[indirect ? pointer : second]
///     memory[immediate and indirect ? pointer : destination] = operation(x, y)
///     pc = test(x, y) ? target : next
///
/// where `pointer` is the last cycle's result, below the one before it if addresses need two bytes.
/// An instruction names its successors, so a jump takes no cycle. All of this is part of the file format.
namespace lutra::sealed {

/// An operation's two low bits also choose its test: x = y, x < y, x + y carries, and x < y with signs.
// clang-format off
enum class Operation : uint8_t {
  Or,  Sub,  Add,   Xor,
  And, Less, Table, Jump,  // `Table` gives byte x of page y. `Jump` gives 0, and goes to y whatever the test.
  Mul, Mulm, Div,   Mod,
  Shl, Shr,  Sar,   Rol,
};
// clang-format on

inline constexpr uint16_t kHalt = 0;   ///< The instruction where a program ends.
inline constexpr uint16_t kEntry = 1;  ///< The one where it starts.

inline constexpr unsigned kBankPages = 256;
using Page = std::array<uint8_t, 256>;

/// The room in a size class.
struct Limits {
  uint32_t instructions, memory, pages;

  constexpr uint32_t banks() const { return (pages + kBankPages - 1) / kBankPages; }
  constexpr uint32_t bank_bytes() const { return pages / banks() * sizeof(Page); }
  constexpr uint32_t addresses() const { return std::bit_ceil(memory); }
  /// An address that reads as 0, and one that may be written at will. An address past the memory is both.
  constexpr uint16_t zero() const { return addresses() - 1; }
  constexpr uint16_t sink() const { return memory < addresses() ? zero() : zero() - 1; }
  /// The instructions and the bytes that a program may use.
  constexpr uint32_t own_instructions() const { return instructions - kEntry; }
  constexpr uint32_t cells() const { return sink(); }
};

constexpr Limits limits_of(SizeClass size) {
  constexpr std::array<Limits, kSizeClassNames.size()> kLimits = {
      {{64, 15, 16}, {256, 64, 32}, {1024, 256, 64}, {4096, 512, 768}, {16384, 2048, 768}}};
  return kLimits.at(static_cast<size_t>(size));
}

struct Instruction {
  Operation operation = Operation::Or;
  bool immediate = false;
  bool indirect = false;
  uint8_t bank = 0;  ///< Of a table's page.
  uint16_t first = 0, second = 0, destination = 0;
  uint16_t next = 0, target = 0;
  /// Set if control stays here for good: the line of a fault, or 0 at the program's end.
  std::optional<uint32_t> stop;
};

/// The variables that a program shares with its users, in the order declared. They start its memory, one
/// after another, each element little-endian.
using Interface = std::vector<isa::Variable>;

constexpr bool is_in_interface(isa::Storage storage) {
  return storage != isa::Storage::Var && storage != isa::Storage::Const;
}

struct Bytecode {
  SizeClass size_class = SizeClass::Tiny;
  Interface interface;
  std::vector<Instruction> code;
  std::vector<uint8_t> memory;  ///< As it is before the inputs are copied in.
  std::vector<std::vector<Page>> banks;
};

}  // namespace lutra::sealed
