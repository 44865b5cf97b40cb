#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/meaning.h"
#include "lutra/backend.h"
#include "lutra/types.h"

namespace lutra::isa {

inline constexpr unsigned kRegisters = 32;  ///< Of bytes, and of words.
inline constexpr unsigned kFirstNamedRegister = 2 * kRegisters;
inline constexpr unsigned kMaxCallDepth = 256;
inline constexpr uint64_t kDefaultMaxSteps = 10'000'000;
inline constexpr uint32_t kMaxArrayLength = 1 << 24;
inline constexpr uint32_t kMaxVariableBytes = 64 << 20;  ///< With the allocations that are alive.
inline constexpr uint32_t kMaxSourceBytes = 16 << 20;    ///< After expansion.

using lutra::Type;
using lutra::width_of;

/// `InOut` is like `State`, but may be left out of the inputs. The numbers are stored in objects.
enum class Storage : uint8_t { Input, Public, Output, State, Var, Const, InOut };

inline constexpr std::array<std::string_view, 7> kStorageNames = {".input", ".public", ".output", ".state",
                                                                  ".var",   ".const",  ".inout"};

/// Whether an earlier result may give it.
constexpr bool is_state(Storage storage) { return storage == Storage::State || storage == Storage::InOut; }
constexpr bool is_secret_input(Storage storage) { return storage == Storage::Input || is_state(storage); }
constexpr bool is_output(Storage storage) { return storage == Storage::Output || is_state(storage); }
constexpr bool is_writable(Storage storage) {
  return storage != Storage::Const && storage != Storage::Public;
}

constexpr bool is_name_start(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_name_part(char c) { return is_name_start(c) || (c >= '0' && c <= '9'); }

/// Whether it is one name, or several joined by dots as in `order.price`.
bool is_variable_name(std::string_view text);
/// What is wrong with a notation for a variable of that name and shape, or null.
const char* fault_in(const Notation& notation, std::string_view name, Type type, bool is_array,
                     uint32_t length);

/// The bits of each element, zero-extended.
using Elements = std::vector<uint64_t>;

struct Variable {
  std::string name;
  Type type = Type::U8;
  Storage storage = Storage::Var;
  bool is_array = false;
  uint32_t length = 1;
  Elements values;  ///< All of a `.const`; what a `.var` starts with, if that is not zeros; otherwise empty.
  Notation notation;
};

inline uint64_t size_in_bytes(const Variable& variable) {
  return uint64_t{variable.length} * width_of(variable.type) / 8;
}

/// Whether `dc` and `rc` can use it.
inline bool holds_bits(const Variable& variable) {
  return width_of(variable.type) == 8 && is_width(variable.length);
}

/// A `.func`, as its raw results. The index is x for one parameter, and 256 x + y for two.
struct Function {
  std::string name;
  Type result = Type::U8;
  std::vector<Type> parameters;
  std::vector<uint16_t> values;
};

struct Operand {
  enum class Kind : uint8_t { None, Register, Constant };
  Kind kind = Kind::None;
  uint8_t width = 0;  ///< For constants too (a count or index has 16, or more if it needs them); 0 for none.
  /// The constant modulo 2^width; the n of `rn` or `wn`; or `kFirstNamedRegister` plus a place in
  /// `Object::registers`.
  uint64_t value = 0;

  bool is_register() const { return kind == Kind::Register; }
  /// A register's number among all of them: the bytes, the words, then those with names.
  uint32_t register_index() const { return value + (value < kRegisters && width == 16 ? kRegisters : 0); }
  bool operator==(const Operand&) const = default;
};

/// One of a `.reg`.
struct NamedRegister {
  std::string name;
  Type type = Type::U8;
};

/// Where an instruction was written.
struct Location {
  uint32_t file = 0;  ///< Into `Object::files`.
  uint32_t line = 0;
  uint32_t column = 0;
  /// The line of the main file that stands for it in faults and reports: `line` if that is in the
  /// main file, else the innermost macro call or `.include` there that led to it. With 0, the innermost
  /// `call` in progress that has a line stands for it.
  uint32_t main_line = 0;
};

/// `sources` are the operands that are read, in the order written, except: `ld` has {index}; `st` has
/// {index, value}; a scalar's index is the constant 0; `bz` and `bnz` have {s, constant 0}. An optional
/// operand that is left out is none.
struct Instruction {
  Op op = Op::Nop;
  Operand destination;
  std::array<Operand, 3> sources;
  /// A branch's or call's instruction (may be one past the last), a variable, a function or a message.
  uint32_t target = 0;
  int64_t offset = 0;  ///< Added to a register index, without wrapping.
  /// How often in a row a backward branch may come here; and how many calls to here may be nested in one.
  std::optional<uint32_t> bound;
  Backend backend = Backend::Auto;
  Location location;

  Signature signature() const {
    return {op, destination.width, {sources[0].width, sources[1].width, sources[2].width}};
  }
};

struct SourceFile {
  std::string name;
  std::string text;
};

/// A name that the debugger knows.
struct Symbol {
  enum class Kind : uint8_t { Label, ByteRegister, WordRegister, NamedRegister };
  std::string name;
  Kind kind = Kind::Label;
  uint32_t value = 0;  ///< The instruction, or the register's `Operand::value`.
  uint32_t from = 0;   ///< The first instruction that an alias applies to.
};

struct DebugInfo;

/// An assembled program.
struct Object {
  std::vector<Instruction> code;
  std::vector<Variable> variables;  ///< In the order declared.
  std::vector<Function> functions;
  std::vector<Symbol> symbols;    ///< Labels, by instruction; then aliases, in the order defined.
  std::vector<SourceFile> files;  ///< The main file first.
  std::vector<NamedRegister> registers;
  std::vector<std::string> messages;  ///< Of `refuse`.
  /// The bound of every secret loop and recursion that has no end in sight and no bound of its own.
  std::optional<uint32_t> default_bound;
  std::shared_ptr<const DebugInfo> debug;  ///< Of a compiled program; may be null.

  uint32_t register_count() const { return kFirstNamedRegister + registers.size(); }
  /// The reverse of `Operand::register_index`.
  Operand register_at(uint32_t index) const {
    const bool is_named = index >= kFirstNamedRegister;
    const unsigned width = is_named             ? width_of(registers[index - kFirstNamedRegister].type)
                           : index < kRegisters ? 8
                                                : 16;
    return {Operand::Kind::Register, static_cast<uint8_t>(width), is_named ? index : index % kRegisters};
  }
};

/// Throws `ProgramError` unless the assembler could have made `object`. Everything after it trusts the
/// object.
void verify(const Object& object);

inline constexpr size_t kMaxExcerptBytes = 240;

/// A line of source, or the part of a long one around `column`, and under it a caret; no last newline.
std::string excerpt(std::string_view line, uint32_t column);

/// `file:line:column: SEVERITY: MESSAGE`, the line and a caret, with no last newline.
std::string annotate(const Object& object, const Location& location, std::string_view severity,
                     std::string_view message);

}  // namespace lutra::isa
