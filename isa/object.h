#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/meaning.h"
#include "lutra/backend.h"

namespace lutra::isa {

inline constexpr unsigned kRegisters = 32;  ///< Of each width.
inline constexpr unsigned kMaxCallDepth = 256;
inline constexpr uint64_t kDefaultMaxSteps = 10'000'000;
inline constexpr uint32_t kMaxArrayLength = 65'536;
inline constexpr uint32_t kMaxVariableBytes = 1 << 20;
inline constexpr uint32_t kMaxSourceBytes = 16 << 20;  ///< After expansion.
inline constexpr int32_t kMaxIndexOffset = 65'536;     ///< From here on, every index is out of range.

enum class Type : uint8_t { U8, I8, U16, I16, Q8_8 };
enum class Storage : uint8_t { Input, Public, Output, State, Var, Const };

inline constexpr std::array<std::string_view, 5> kTypeNames = {"u8", "i8", "u16", "i16", "q8.8"};
inline constexpr std::array<std::string_view, 6> kStorageNames = {".input", ".public", ".output",
                                                                  ".state", ".var",    ".const"};

constexpr unsigned width_of(Type type) { return type == Type::U8 || type == Type::I8 ? 8 : 16; }
constexpr bool is_writable(Storage storage) {
  return storage != Storage::Const && storage != Storage::Public;
}

constexpr bool is_name_start(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_name_part(char c) { return is_name_start(c) || (c >= '0' && c <= '9'); }

struct Variable {
  std::string name;
  Type type = Type::U8;
  Storage storage = Storage::Var;
  bool is_array = false;
  uint32_t length = 1;
  std::vector<uint16_t> values;  ///< A constant's raw elements; otherwise empty.
};

inline uint64_t size_in_bytes(const Variable& variable) {
  return uint64_t{variable.length} * width_of(variable.type) / 8;
}

/// Whether `dc` and `rc` can use it.
inline bool holds_bits(const Variable& variable) {
  return width_of(variable.type) == 8 && (variable.length == 8 || variable.length == 16);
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
  uint8_t width = 0;   ///< 8 or 16, for constants too (a constant count or index has 16); 0 for none.
  uint16_t value = 0;  ///< The register's number, or the constant modulo 2^width.
};

/// Where an instruction was written.
struct Location {
  uint32_t file = 0;  ///< Into `Object::files`.
  uint32_t line = 0;
  uint32_t column = 0;
  /// The line of the main file that stands for it in faults and reports: `line` if that is in the
  /// main file, else the innermost macro call or `.include` there that led to it.
  uint32_t main_line = 0;
};

/// `sources` are the operands that are read, in the order written, except: `ld` has {index}; `st` has
/// {index, value}; a scalar's index is the constant 0; `bz` and `bnz` have {s, constant 0}.
struct Instruction {
  Op op = Op::Nop;
  Operand destination;
  std::array<Operand, 3> sources;
  uint32_t target =
      0;  ///< A branch's or call's instruction (may be one past the last), a variable or a function.
  int32_t offset = 0;  ///< Added to a register index, without wrapping.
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
  enum class Kind : uint8_t { Label, ByteRegister, WordRegister };
  std::string name;
  Kind kind = Kind::Label;
  uint32_t value = 0;  ///< The instruction, or the register's number.
  uint32_t from = 0;   ///< The first instruction that an alias applies to.
};

/// An assembled program.
struct Object {
  std::vector<Instruction> code;
  std::vector<Variable> variables;  ///< In the order declared.
  std::vector<Function> functions;
  std::vector<Symbol> symbols;    ///< Labels, by instruction; then aliases, in the order defined.
  std::vector<SourceFile> files;  ///< The main file first.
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
