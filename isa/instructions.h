#pragma once

#include <array>
#include <span>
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
    Message,  ///< A string.
  };
  enum class Width : uint8_t {
    Shared,    ///< Any, alike in all such slots.
    Half,      ///< Half of the shared width.
    Narrower,  ///< Any below the shared width.
    Either,    ///< Any, whatever the others are; a constant has 16, or more if it needs them.
    Short,     ///< 8 or 16, whatever the others are.
    Address,   ///< 64.
    Typed,     ///< As the variable or the function says.
  };
  Role role = Role::None;
  Width width = Width::Either;
  bool is_optional = false;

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
inline constexpr Form kWiden     {"d, s",          {{{Destination, Shared}, {Register, Narrower}}}};
inline constexpr Form kNarrow    {"d, s",          {{{Destination, Narrower}, {Register, Shared}}}};
inline constexpr Form kHalve     {"d, s",          {{{Destination, Half}, {Register, Shared}}}};
inline constexpr Form kDouble    {"d, a, b",       {{{Destination, Shared}, {Value, Half}, {Value, Half}}}};
inline constexpr Form kScaled    {"d, a, b[, n]",  {{{Destination, Shared}, {Value, Shared}, {Value, Shared}, {Count, Either, true}}}};
inline constexpr Form kCurve     {"d, s",          {{{Destination, Short}, {Register, Short}}}};
inline constexpr Form kLookUp    {"d, f, a[, b]",  {{{Destination, Typed}, {Function}, {Value, Typed}, {Value, Typed}}}};
inline constexpr Form kLoad      {"d, v[i]",       {{{Destination, Typed}, {Element}}}};
inline constexpr Form kStore     {"v[i], a",       {{{Element}, {Value, Typed}}}};
inline constexpr Form kDecompose {"v, s",          {{{BitArray}, {Register, Typed}}}};
inline constexpr Form kRecompose {"d, v",          {{{Destination, Typed}, {BitArray}}}};
inline constexpr Form kJump      {"L",             {{{Label}}}};
inline constexpr Form kBare      {"",              {}};
inline constexpr Form kTest      {"s, L",          {{{Register, Either}, {Label}}}};
inline constexpr Form kBranch    {"a, b, L",       {{{Value, Shared}, {Value, Shared}, {Label}}}};
inline constexpr Form kCheck     {"s[, \"text\"]", {{{Register, Either}, {Message, Either, true}}}};
inline constexpr Form kAdvance   {"d, p, n",       {{{Destination, Address}, {Value, Address}, {Value, Address}}}};
inline constexpr Form kLoadAt    {"d, p[, n]",     {{{Destination, Either}, {Value, Address}, {Value, Address, true}}}};
inline constexpr Form kStoreAt   {"s, p[, n]",     {{{Register, Either}, {Value, Address}, {Value, Address, true}}}};
inline constexpr Form kAllocate  {"d, n",          {{{Destination, Address}, {Value, Address}}}};
inline constexpr Form kMeasure   {"d, p",          {{{Destination, Address}, {Value, Address}}}};
inline constexpr Form kRelease   {"p",             {{{Value, Address}}}};
inline constexpr Form kSpan      {"s, t",          {{{Register, Either}, {Register, Either}}}};
inline constexpr Form kPrint     {"p, q",          {{{Value, Address}, {Value, Address}}}};
inline constexpr Form kMessage   {"\"text\"",      {{{Message}}}};
inline constexpr Form kHostCall  {"d, \"f\", a[, b]", {{{Destination, Shared}, {Message}, {Value, Shared}, {Value, Shared, true}}}};
}  // namespace forms

/// What an instruction is made of, for those who price it or choose how to evaluate it.
enum class Family : uint8_t {
  Move,  ///< Its bits are its operands' own.
  Logic,
  Shift,
  Sum,
  Count,  ///< Of bits.
  Product,
  Quotient,
  Extreme,  ///< One operand, or a limit, as a comparison decides.
  Comparison,
  Selection,
  Curve,
  Table,    ///< Of a `.func`.
  Element,  ///< Reads or writes a variable by its name.
  Pointer,  ///< Makes, uses or ends an address.
  Branch,   ///< On a comparison.
  Control,
};
enum class Sign : uint8_t { Unsigned, Signed };

struct Definition {
  Op op;
  std::string_view mnemonic;
  std::string_view alias;  ///< Another spelling, or empty.
  const Form* form;
  Family family;
  Sign sign;  ///< How it reads its operands.
  std::string_view meaning;
};

/// The instruction set, in the order of `Op`. W is the width.
inline constexpr auto kInstructions = [] { using namespace forms; using enum Family; using enum Sign; return std::to_array<Definition>({
  {Op::Mov,     "mov",     "",     &kUnary,     Move,       Unsigned, "a"},
  {Op::Not,     "not",     "",     &kUnary,     Logic,      Unsigned, "a with every bit flipped"},
  {Op::Neg,     "neg",     "",     &kUnary,     Sum,        Unsigned, "-a"},
  {Op::Abs,     "abs",     "",     &kUnary,     Extreme,    Signed,   "the magnitude of signed a; the minimum stays as it is"},
  {Op::Relu,    "relu",    "",     &kUnary,     Extreme,    Signed,   "signed a, or 0 if it is negative"},
  {Op::Popcnt,  "popcnt",  "",     &kUnary,     Count,      Unsigned, "how many bits of a are set"},
  {Op::Clz,     "clz",     "",     &kUnary,     Count,      Unsigned, "how many zero bits a starts with; W for 0"},
  {Op::Add,     "add",     "addz", &kBinary,    Sum,        Unsigned, "a + b"},
  {Op::Sub,     "sub",     "",     &kBinary,    Sum,        Unsigned, "a - b"},
  {Op::Mul,     "mul",     "",     &kBinary,    Product,    Unsigned, "the low W bits of a * b"},
  {Op::Mulm,    "mulm",    "",     &kBinary,    Product,    Unsigned, "the high W bits of a * b"},
  {Op::Smulm,   "smulm",   "",     &kBinary,    Product,    Signed,   "the high W bits of a * b, signed"},
  {Op::Addsat,  "addsat",  "",     &kBinary,    Sum,        Unsigned, "a + b, at most all ones"},
  {Op::Subsat,  "subsat",  "",     &kBinary,    Sum,        Unsigned, "a - b, at least 0"},
  {Op::Saddsat, "saddsat", "",     &kBinary,    Sum,        Signed,   "a + b, clamped to the signed range"},
  {Op::Ssubsat, "ssubsat", "",     &kBinary,    Sum,        Signed,   "a - b, clamped to the signed range"},
  {Op::Carry,   "carry",   "",     &kBinary,    Sum,        Unsigned, "1 if a + b overflows W bits, else 0"},
  {Op::Borrow,  "borrow",  "",     &kBinary,    Sum,        Unsigned, "1 if a - b is below zero, else 0"},
  {Op::Div,     "div",     "",     &kBinary,    Quotient,   Unsigned, "a / b; all ones if b is 0"},
  {Op::Mod,     "mod",     "",     &kBinary,    Quotient,   Unsigned, "a % b; a if b is 0"},
  {Op::Sdiv,    "sdiv",    "",     &kBinary,    Quotient,   Signed,   "a / b, signed, towards zero; -1 if b is 0"},
  {Op::Smod,    "smod",    "",     &kBinary,    Quotient,   Signed,   "a % b, with the sign of a; a if b is 0"},
  {Op::Div4,    "div4",    "",     &kBinary,    Quotient,   Unsigned, "div by the low four bits of b"},
  {Op::Mod4,    "mod4",    "",     &kBinary,    Quotient,   Unsigned, "mod by the low four bits of b"},
  {Op::And,     "and",     "",     &kBinary,    Logic,      Unsigned, "the bits set in both a and b"},
  {Op::Or,      "or",      "",     &kBinary,    Logic,      Unsigned, "the bits set in a or b"},
  {Op::Xor,     "xor",     "",     &kBinary,    Logic,      Unsigned, "the bits in which a and b differ"},
  {Op::Min,     "min",     "",     &kBinary,    Extreme,    Unsigned, "the smaller of a and b"},
  {Op::Max,     "max",     "",     &kBinary,    Extreme,    Unsigned, "the larger of a and b"},
  {Op::Smin,    "smin",    "",     &kBinary,    Extreme,    Signed,   "the smaller of a and b, signed"},
  {Op::Smax,    "smax",    "",     &kBinary,    Extreme,    Signed,   "the larger of a and b, signed"},
  {Op::Shl,     "shl",     "",     &kShift,     Shift,      Unsigned, "a shifted left by b; 0 once b reaches W"},
  {Op::Shr,     "shr",     "",     &kShift,     Shift,      Unsigned, "a shifted right by b; 0 once b reaches W"},
  {Op::Sar,     "sar",     "",     &kShift,     Shift,      Signed,   "a shifted right by b, filled with its sign"},
  {Op::Rol,     "rol",     "",     &kShift,     Shift,      Unsigned, "a rotated left by b modulo W"},
  {Op::Ror,     "ror",     "",     &kShift,     Shift,      Unsigned, "a rotated right by b modulo W"},
  {Op::Eq,      "eq",      "",     &kCompare,   Comparison, Unsigned, "1 if a = b, else 0"},
  {Op::Ne,      "ne",      "",     &kCompare,   Comparison, Unsigned, "1 if a != b, else 0"},
  {Op::Lt,      "lt",      "",     &kCompare,   Comparison, Unsigned, "1 if a < b, else 0"},
  {Op::Lte,     "lte",     "le",   &kCompare,   Comparison, Unsigned, "1 if a <= b, else 0"},
  {Op::Gt,      "gt",      "",     &kCompare,   Comparison, Unsigned, "1 if a > b, else 0"},
  {Op::Gte,     "gte",     "ge",   &kCompare,   Comparison, Unsigned, "1 if a >= b, else 0"},
  {Op::Slt,     "slt",     "",     &kCompare,   Comparison, Signed,   "1 if a < b, signed, else 0"},
  {Op::Slte,    "slte",    "sle",  &kCompare,   Comparison, Signed,   "1 if a <= b, signed, else 0"},
  {Op::Sgt,     "sgt",     "",     &kCompare,   Comparison, Signed,   "1 if a > b, signed, else 0"},
  {Op::Sgte,    "sgte",    "sge",  &kCompare,   Comparison, Signed,   "1 if a >= b, signed, else 0"},
  {Op::Csel,    "csel",    "",     &kSelect,    Selection,  Unsigned, "a if c is not 0, else b"},
  {Op::Cdup,    "cdup",    "",     &kMask,      Selection,  Unsigned, "a if c is not 0, else 0"},
  {Op::Ncdup,   "ncdup",   "",     &kMask,      Selection,  Unsigned, "a if c is 0, else 0"},
  {Op::Zext,    "zext",    "",     &kWiden,     Move,       Unsigned, "s, widened with zeros"},
  {Op::Sext,    "sext",    "",     &kWiden,     Move,       Signed,   "s, widened with its sign"},
  {Op::Lo,      "lo",      "",     &kHalve,     Move,       Unsigned, "the low half of s"},
  {Op::Hi,      "hi",      "",     &kHalve,     Move,       Unsigned, "the high half of s"},
  {Op::Pack,    "pack",    "",     &kDouble,    Move,       Unsigned, "the value with high half a and low half b"},
  {Op::Mulw,    "mulw",    "",     &kDouble,    Product,    Unsigned, "all the bits of a * b"},
  {Op::Smulw,   "smulw",   "",     &kDouble,    Product,    Signed,   "all the bits of a * b, signed"},
  {Op::Qmul,    "qmul",    "",     &kScaled,    Product,    Signed,   "a * b, signed, shifted right by n, which is W / 2 unless given"},
  {Op::Sigmoid, "sigmoid", "",     &kCurve,     Curve,      Signed,   "256 / (1 + e^-x), rounded; x is s / 16 for a byte, s / 256 for a word"},
  {Op::Lut,     "lut",     "xop",  &kLookUp,    Table,      Unsigned, "f(a) or f(a, b), for a .func f"},
  {Op::Ld,      "ld",      "",     &kLoad,      Element,    Unsigned, "a scalar or an element; 0 if i is out of range"},
  {Op::St,      "st",      "",     &kStore,     Element,    Unsigned, "stores a; nothing if i is out of range"},
  {Op::Dc,      "dc",      "",     &kDecompose, Element,    Unsigned, "stores bit k of s in v[k]"},
  {Op::Rc,      "rc",      "",     &kRecompose, Element,    Unsigned, "the value whose bit k is the low bit of v[k]"},
  {Op::Jmp,     "jmp",     "",     &kJump,      Control,    Unsigned, "goes to L"},
  {Op::Call,    "call",    "",     &kJump,      Control,    Unsigned, "goes to L, to come back at its ret"},
  {Op::Ret,     "ret",     "",     &kBare,      Control,    Unsigned, "returns from the last call, or ends the program"},
  {Op::Halt,    "halt",    "",     &kBare,      Control,    Unsigned, "ends the program"},
  {Op::Nop,     "nop",     "",     &kBare,      Control,    Unsigned, "does nothing"},
  {Op::Bz,      "bz",      "",     &kTest,      Branch,     Unsigned, "goes to L if s is 0"},
  {Op::Bnz,     "bnz",     "",     &kTest,      Branch,     Unsigned, "goes to L unless s is 0"},
  {Op::Beq,     "beq",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a = b"},
  {Op::Bne,     "bne",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a != b"},
  {Op::Blt,     "blt",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a < b"},
  {Op::Ble,     "ble",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a <= b"},
  {Op::Bgt,     "bgt",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a > b"},
  {Op::Bge,     "bge",     "",     &kBranch,    Branch,     Unsigned, "goes to L if a >= b"},
  {Op::Bslt,    "bslt",    "",     &kBranch,    Branch,     Signed,   "goes to L if a < b, signed"},
  {Op::Bsle,    "bsle",    "",     &kBranch,    Branch,     Signed,   "goes to L if a <= b, signed"},
  {Op::Bsgt,    "bsgt",    "",     &kBranch,    Branch,     Signed,   "goes to L if a > b, signed"},
  {Op::Bsge,    "bsge",    "",     &kBranch,    Branch,     Signed,   "goes to L if a >= b, signed"},
  {Op::Assert,  "assert",  "",     &kCheck,     Control,    Unsigned, "faults if s is 0; the text says why"},
  {Op::Trunc,   "trunc",   "",     &kNarrow,    Move,       Unsigned, "the low bits of s"},
  {Op::Advance, "advance", "",     &kAdvance,   Pointer,    Unsigned, "the address n bytes on from p, signed, in the same object"},
  {Op::Load,    "load",    "",     &kLoadAt,    Pointer,    Unsigned, "the value n bytes on from p; faults outside a living object"},
  {Op::Store,   "store",   "",     &kStoreAt,   Pointer,    Unsigned, "stores s n bytes on from p; faults outside a living, writable object"},
  {Op::Alloca,  "alloca",  "",     &kAllocate,  Pointer,    Unsigned, "the address of n new bytes of 0, which live until this call returns"},
  {Op::Alloc,   "alloc",   "",     &kAllocate,  Pointer,    Unsigned, "the address of n new bytes of 0, which live until they are freed"},
  {Op::Free,    "free",    "",     &kRelease,   Pointer,    Unsigned, "ends the allocation that starts at p; nothing if p is 0, else a fault"},
  {Op::Save,    "save",    "",     &kSpan,      Control,    Unsigned, "the named registers s to t get their present values back when this call returns"},
  {Op::Print,   "print",   "",     &kPrint,     Control,    Unsigned, "in the clear, prints as printf does with the format at p and 64-bit arguments at q"},
  {Op::Refuse,  "refuse",  "",     &kMessage,   Control,    Unsigned, "the program is refused with this text, if any path comes here"},
  {Op::Peek,    "peek",    "",     &kLoadAt,    Pointer,    Unsigned, "load, but a byte that is unset reads as 0"},
  {Op::Libm,    "libm",    "",     &kHostCall,  Control,    Unsigned, "the host's function f of public floats, or doubles; refused for a secret"},
  {Op::Dealloca, "dealloca", "",   &kRelease,   Pointer,    Unsigned, "ends the alloca that starts at p before its call returns; nothing if none does"},
  {Op::Allocsize, "allocsize", "", &kMeasure,   Pointer,    Unsigned, "the size of the living alloc that starts at p; 0 if none does"},
}); }();
// clang-format on

constexpr const Definition& definition_of(Op op) { return kInstructions.at(static_cast<size_t>(op)); }
constexpr std::string_view mnemonic_of(Op op) { return definition_of(op).mnemonic; }
constexpr const Form& form_of(Op op) { return *definition_of(op).form; }

constexpr Family family_of(Op op) { return definition_of(op).family; }
constexpr bool is_signed(Op op) { return definition_of(op).sign == Sign::Signed; }

/// Whether it computes a register from its operands alone, so that `evaluate` and `recipe_of` know it.
constexpr bool has_meaning(Op op) {
  using enum Family;
  const Family family = family_of(op);
  return family != Table && family != Element && family != Pointer && family != Branch && family != Control;
}

constexpr bool is_conditional_branch(Op op) { return family_of(op) == Family::Branch; }
/// Whether it is `jmp` or a conditional branch; `call` and `ret` are not branches.
constexpr bool is_branch(Op op) { return op == Op::Jmp || is_conditional_branch(op); }

/// The row with this lower-case mnemonic or alias, or null.
const Definition* find_instruction(std::string_view spelling);

/// Every instruction that `has_meaning`, at every mix of widths up to `widest` that it allows.
std::vector<Signature> all_signatures(unsigned widest = 16);

/// Whether a slot with this rule may have `width`, when the shared width is `shared`. Not for `Typed`.
bool allows(Slot::Width rule, unsigned width, unsigned shared);

/// `add8`, `div16`, `mod4_8`; with mixed widths, the result's and then each operand's, as in `shl16.16.8`.
std::string name_of(const Signature& signature);

/// The width of a slot whose rule is `Typed`; 0 for a parameter that a function lacks.
unsigned fixed_width(const Object& object, const Instruction& instruction, size_t slot);

/// For each instruction, whether a backward branch goes to it.
std::vector<bool> loop_heads(const std::vector<Instruction>& code);

/// The string that an instruction takes; empty if it has none. `Instruction::target` is its place in
/// `Object::messages`; where it is optional, one more than that, and 0 for none.
std::string_view message_of(const Object& object, const Instruction& instruction);

/// The line of the main file that stands for an instruction, given the calls in progress, outermost first.
uint32_t main_line_of(const Object& object, uint32_t instruction, std::span<const uint32_t> calls);

/// `r3`, `w0`, or the name of a `.reg`.
std::string register_name(const Object& object, const Operand& operand);

/// A string as it is written in source, with its quotes.
std::string string_text(std::string_view text);

/// The instruction as source text, such as `ld w1, bids[r0 + 1]`.
std::string disassemble(const Object& object, const Instruction& instruction);

}  // namespace lutra::isa
