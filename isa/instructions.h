#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "isa/meaning.h"
#include "isa/object.h"

namespace lutra::isa {

/// One operand of an instruction, as it is written.
struct Slot {
  enum class Role : uint8_t {
    None,
    Destination,
    Value,     ///< A register or a constant.
    Count,     ///< A register, or a constant from 0 to 65535.
    Register,  ///< A register that is read.
    Function,
    Element,   ///< `v` or `v[i]`.
    BitArray,  ///< A byte array with an element for each bit.
    Label,
  };
  enum class Width : uint8_t {
    Shared,  ///< 8 or 16, alike in all such slots.
    Either,  ///< 8 or 16, whatever the others are; a constant has 16.
    Byte,
    Word,
    Typed,  ///< As the variable or the function says.
  };
  Role role = Role::None;
  Width width = Width::Either;

  constexpr bool is_source() const {
    return role == Role::Value || role == Role::Count || role == Role::Register || role == Role::Element;
  }
};

/// The operands that a family of instructions takes.
struct Form {
  std::string_view syntax;
  std::array<Slot, 4> slots;

  constexpr bool has(Slot::Role role) const {
    for (const Slot& slot : slots) {
      if (slot.role == role) return true;
    }
    return false;
  }
};

// clang-format off
namespace forms {
using enum Slot::Role;
using enum Slot::Width;
inline constexpr Form kUnary     {"d, a",          {{{Destination, Shared}, {Value, Shared}}}};
inline constexpr Form kBinary    {"d, a, b",       {{{Destination, Shared}, {Value, Shared}, {Value, Shared}}}};
inline constexpr Form kShift     {"d, a, b",       {{{Destination, Shared}, {Value, Shared}, {Count, Either}}}};
inline constexpr Form kCompare   {"d, a, b",       {{{Destination, Either}, {Value, Shared}, {Value, Shared}}}};
inline constexpr Form kSelect    {"d, c, a, b",    {{{Destination, Shared}, {Value, Either}, {Value, Shared}, {Value, Shared}}}};
inline constexpr Form kMask      {"d, c, a",       {{{Destination, Shared}, {Value, Either}, {Value, Shared}}}};
inline constexpr Form kWiden     {"w, r",          {{{Destination, Word}, {Register, Byte}}}};
inline constexpr Form kNarrow    {"r, w",          {{{Destination, Byte}, {Register, Word}}}};
inline constexpr Form kBytes     {"w, a, b",       {{{Destination, Word}, {Value, Byte}, {Value, Byte}}}};
inline constexpr Form kWords     {"w, a, b",       {{{Destination, Word}, {Value, Word}, {Value, Word}}}};
inline constexpr Form kCurve     {"d, s",          {{{Destination, Either}, {Register, Either}}}};
inline constexpr Form kLookUp    {"d, f, a[, b]",  {{{Destination, Typed}, {Function}, {Value, Typed}, {Value, Typed}}}};
inline constexpr Form kLoad      {"d, v[i]",       {{{Destination, Typed}, {Element}}}};
inline constexpr Form kStore     {"v[i], a",       {{{Element}, {Value, Typed}}}};
inline constexpr Form kDecompose {"v, s",          {{{BitArray}, {Register, Typed}}}};
inline constexpr Form kRecompose {"d, v",          {{{Destination, Typed}, {BitArray}}}};
inline constexpr Form kJump      {"L",             {{{Label}}}};
inline constexpr Form kBare      {"",              {}};
inline constexpr Form kTest      {"s, L",          {{{Register, Either}, {Label}}}};
inline constexpr Form kBranch    {"a, b, L",       {{{Value, Shared}, {Value, Shared}, {Label}}}};
inline constexpr Form kCheck     {"s",             {{{Register, Either}}}};
}  // namespace forms

struct Definition {
  Op op;
  std::string_view mnemonic;
  std::string_view alias;  ///< Another spelling, or empty.
  const Form* form;
  std::string_view meaning;
};

/// The instruction set, in the order of `Op`. W is the width, 8 or 16.
inline constexpr auto kInstructions = std::to_array<Definition>({
  {Op::Mov,     "mov",     "",     &forms::kUnary,     "a"},
  {Op::Not,     "not",     "",     &forms::kUnary,     "a with every bit flipped"},
  {Op::Neg,     "neg",     "",     &forms::kUnary,     "-a"},
  {Op::Abs,     "abs",     "",     &forms::kUnary,     "the magnitude of signed a; the minimum stays as it is"},
  {Op::Relu,    "relu",    "",     &forms::kUnary,     "signed a, or 0 if it is negative"},
  {Op::Popcnt,  "popcnt",  "",     &forms::kUnary,     "how many bits of a are set"},
  {Op::Clz,     "clz",     "",     &forms::kUnary,     "how many zero bits a starts with; W for 0"},
  {Op::Add,     "add",     "addz", &forms::kBinary,    "a + b"},
  {Op::Sub,     "sub",     "",     &forms::kBinary,    "a - b"},
  {Op::Mul,     "mul",     "",     &forms::kBinary,    "the low W bits of a * b"},
  {Op::Mulm,    "mulm",    "",     &forms::kBinary,    "the high W bits of a * b"},
  {Op::Smulm,   "smulm",   "",     &forms::kBinary,    "the high W bits of a * b, signed"},
  {Op::Addsat,  "addsat",  "",     &forms::kBinary,    "a + b, at most all ones"},
  {Op::Subsat,  "subsat",  "",     &forms::kBinary,    "a - b, at least 0"},
  {Op::Saddsat, "saddsat", "",     &forms::kBinary,    "a + b, clamped to the signed range"},
  {Op::Ssubsat, "ssubsat", "",     &forms::kBinary,    "a - b, clamped to the signed range"},
  {Op::Carry,   "carry",   "",     &forms::kBinary,    "1 if a + b overflows W bits, else 0"},
  {Op::Borrow,  "borrow",  "",     &forms::kBinary,    "1 if a - b is below zero, else 0"},
  {Op::Div,     "div",     "",     &forms::kBinary,    "a / b; all ones if b is 0"},
  {Op::Mod,     "mod",     "",     &forms::kBinary,    "a % b; a if b is 0"},
  {Op::Sdiv,    "sdiv",    "",     &forms::kBinary,    "a / b, signed, towards zero; -1 if b is 0"},
  {Op::Smod,    "smod",    "",     &forms::kBinary,    "a % b, with the sign of a; a if b is 0"},
  {Op::Div4,    "div4",    "",     &forms::kBinary,    "div by the low four bits of b"},
  {Op::Mod4,    "mod4",    "",     &forms::kBinary,    "mod by the low four bits of b"},
  {Op::And,     "and",     "",     &forms::kBinary,    "the bits set in both a and b"},
  {Op::Or,      "or",      "",     &forms::kBinary,    "the bits set in a or b"},
  {Op::Xor,     "xor",     "",     &forms::kBinary,    "the bits in which a and b differ"},
  {Op::Min,     "min",     "",     &forms::kBinary,    "the smaller of a and b"},
  {Op::Max,     "max",     "",     &forms::kBinary,    "the larger of a and b"},
  {Op::Smin,    "smin",    "",     &forms::kBinary,    "the smaller of a and b, signed"},
  {Op::Smax,    "smax",    "",     &forms::kBinary,    "the larger of a and b, signed"},
  {Op::Shl,     "shl",     "",     &forms::kShift,     "a shifted left by b; 0 once b reaches W"},
  {Op::Shr,     "shr",     "",     &forms::kShift,     "a shifted right by b; 0 once b reaches W"},
  {Op::Sar,     "sar",     "",     &forms::kShift,     "a shifted right by b, filled with its sign"},
  {Op::Rol,     "rol",     "",     &forms::kShift,     "a rotated left by b modulo W"},
  {Op::Ror,     "ror",     "",     &forms::kShift,     "a rotated right by b modulo W"},
  {Op::Eq,      "eq",      "",     &forms::kCompare,   "1 if a = b, else 0"},
  {Op::Ne,      "ne",      "",     &forms::kCompare,   "1 if a != b, else 0"},
  {Op::Lt,      "lt",      "",     &forms::kCompare,   "1 if a < b, else 0"},
  {Op::Lte,     "lte",     "le",   &forms::kCompare,   "1 if a <= b, else 0"},
  {Op::Gt,      "gt",      "",     &forms::kCompare,   "1 if a > b, else 0"},
  {Op::Gte,     "gte",     "ge",   &forms::kCompare,   "1 if a >= b, else 0"},
  {Op::Slt,     "slt",     "",     &forms::kCompare,   "1 if a < b, signed, else 0"},
  {Op::Slte,    "slte",    "sle",  &forms::kCompare,   "1 if a <= b, signed, else 0"},
  {Op::Sgt,     "sgt",     "",     &forms::kCompare,   "1 if a > b, signed, else 0"},
  {Op::Sgte,    "sgte",    "sge",  &forms::kCompare,   "1 if a >= b, signed, else 0"},
  {Op::Csel,    "csel",    "",     &forms::kSelect,    "a if c is not 0, else b"},
  {Op::Cdup,    "cdup",    "",     &forms::kMask,      "a if c is not 0, else 0"},
  {Op::Ncdup,   "ncdup",   "",     &forms::kMask,      "a if c is 0, else 0"},
  {Op::Zext,    "zext",    "",     &forms::kWiden,     "r, widened with zeros"},
  {Op::Sext,    "sext",    "",     &forms::kWiden,     "r, widened with its sign"},
  {Op::Lo,      "lo",      "",     &forms::kNarrow,    "the low byte of w"},
  {Op::Hi,      "hi",      "",     &forms::kNarrow,    "the high byte of w"},
  {Op::Pack,    "pack",    "",     &forms::kBytes,     "the word with high byte a and low byte b"},
  {Op::Mulw,    "mulw",    "",     &forms::kBytes,     "all 16 bits of a * b, for bytes"},
  {Op::Smulw,   "smulw",   "",     &forms::kBytes,     "all 16 bits of a * b, for signed bytes"},
  {Op::Qmul,    "qmul",    "",     &forms::kWords,     "a * b / 256, signed and rounded down: the q8.8 product"},
  {Op::Sigmoid, "sigmoid", "",     &forms::kCurve,     "256 / (1 + e^-x), rounded; x is s / 16 for a byte, s / 256 for a word"},
  {Op::Lut,     "lut",     "xop",  &forms::kLookUp,    "f(a) or f(a, b), for a .func f"},
  {Op::Ld,      "ld",      "",     &forms::kLoad,      "a scalar or an element; 0 if i is out of range"},
  {Op::St,      "st",      "",     &forms::kStore,     "stores a; nothing if i is out of range"},
  {Op::Dc,      "dc",      "",     &forms::kDecompose, "stores bit k of s in v[k]"},
  {Op::Rc,      "rc",      "",     &forms::kRecompose, "the value whose bit k is the low bit of v[k]"},
  {Op::Jmp,     "jmp",     "",     &forms::kJump,      "goes to L"},
  {Op::Call,    "call",    "",     &forms::kJump,      "goes to L, to come back at its ret"},
  {Op::Ret,     "ret",     "",     &forms::kBare,      "returns from the last call, or ends the program"},
  {Op::Halt,    "halt",    "",     &forms::kBare,      "ends the program"},
  {Op::Nop,     "nop",     "",     &forms::kBare,      "does nothing"},
  {Op::Bz,      "bz",      "",     &forms::kTest,      "goes to L if s is 0"},
  {Op::Bnz,     "bnz",     "",     &forms::kTest,      "goes to L unless s is 0"},
  {Op::Beq,     "beq",     "",     &forms::kBranch,    "goes to L if a = b"},
  {Op::Bne,     "bne",     "",     &forms::kBranch,    "goes to L if a != b"},
  {Op::Blt,     "blt",     "",     &forms::kBranch,    "goes to L if a < b"},
  {Op::Ble,     "ble",     "",     &forms::kBranch,    "goes to L if a <= b"},
  {Op::Bgt,     "bgt",     "",     &forms::kBranch,    "goes to L if a > b"},
  {Op::Bge,     "bge",     "",     &forms::kBranch,    "goes to L if a >= b"},
  {Op::Bslt,    "bslt",    "",     &forms::kBranch,    "goes to L if a < b, signed"},
  {Op::Bsle,    "bsle",    "",     &forms::kBranch,    "goes to L if a <= b, signed"},
  {Op::Bsgt,    "bsgt",    "",     &forms::kBranch,    "goes to L if a > b, signed"},
  {Op::Bsge,    "bsge",    "",     &forms::kBranch,    "goes to L if a >= b, signed"},
  {Op::Assert,  "assert",  "",     &forms::kCheck,     "faults if s is 0"},
});
// clang-format on

constexpr const Definition& definition_of(Op op) { return kInstructions.at(static_cast<size_t>(op)); }
constexpr std::string_view mnemonic_of(Op op) { return definition_of(op).mnemonic; }
constexpr const Form& form_of(Op op) { return *definition_of(op).form; }

/// Whether `evaluate` and `recipe_of` know the instruction: those from `mov` to `sigmoid`.
constexpr bool has_meaning(Op op) { return op <= Op::Sigmoid; }

/// Whether it is `jmp` or a conditional branch; `call` and `ret` are not branches.
constexpr bool is_branch(Op op) { return op != Op::Call && form_of(op).has(Slot::Role::Label); }

/// The row with this lower-case mnemonic or alias, or null.
const Definition* find_instruction(std::string_view spelling);

/// Every instruction from `mov` to `sigmoid`, at every mix of widths that it allows.
const std::vector<Signature>& all_signatures();

/// `add8`, `div16`, `mod4_8`; with mixed widths, the result's and then each operand's, as in `shl16.16.8`.
std::string name_of(const Signature& signature);

/// The width of a slot whose rule is `Byte`, `Word` or `Typed`; 0 for a parameter that a function lacks.
unsigned fixed_width(const Object& object, const Instruction& instruction, size_t slot);

/// For each instruction, whether a backward branch goes to it.
std::vector<bool> loop_heads(const std::vector<Instruction>& code);

/// The instruction as source text, such as `ld w1, bids[r0 + 1]`.
std::string disassemble(const Object& object, const Instruction& instruction);

}  // namespace lutra::isa
