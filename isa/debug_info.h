#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "isa/object.h"

/// What a compiler says about its source's variables. It changes no computation.
namespace lutra::isa {

struct DebugType {
  struct Scalar {
    Type type;                  ///< With an initialiser here, the variant below would have no default.
    std::vector<Label> labels;  ///< Of an enumeration.
  };
  struct Pointer {
    std::optional<uint32_t> target;
  };
  struct Array {
    uint32_t element = 0;
    uint32_t length = 0;  ///< 0 if it is not known.
  };
  struct Member {
    std::string name;
    uint32_t type = 0;
    uint32_t bit_offset = 0;
    uint32_t bit_width = 0;  ///< 0 unless it is a bit-field.
  };
  /// Or a union.
  struct Structure {
    uint32_t bytes = 0;
    std::vector<Member> members;
  };

  std::string name;
  std::variant<Scalar, Pointer, Array, Structure> shape;
};

/// A function, a block, or a function inlined into another.
struct DebugScope {
  std::string function;            ///< Empty for a block.
  std::optional<uint32_t> parent;  ///< An earlier scope; none for a function that is called.
  uint32_t call_file = 0;          ///< Of an inlined function.
  uint32_t call_line = 0;
};

struct DebugVariable {
  std::string name;
  uint32_t type = 0;
  std::optional<uint32_t> scope;  ///< None for a global.
};

/// As control passes a point in the code, a variable takes the value that an operand has then, or comes to
/// live at that address. A constant address holds everywhere.
struct DebugBinding {
  enum class Kind : uint8_t { Unknown, Value, Address };
  Kind kind = Kind::Unknown;
  uint32_t variable = 0;
  uint32_t position = 0;    ///< The instruction after the point.
  bool on_arrival = false;  ///< It follows a label, so jumps pass it too.
  Operand operand;
  uint32_t bit_offset = 0;
  uint32_t bits = 0;  ///< Of a piece of the variable; 0 for all of it.
};

struct DebugInfo {
  std::vector<DebugType> types;
  std::vector<DebugScope> scopes;
  std::vector<DebugVariable> variables;
  std::vector<DebugBinding> bindings;             ///< In the order of the code.
  std::vector<std::optional<uint32_t>> scope_at;  ///< For each instruction.

  /// In bytes, and at most 2^32.
  uint64_t size_of(uint32_t type) const;
};

/// What is wrong with the debug information of an object that is otherwise valid, or null.
const char* fault_in(const DebugInfo& debug, const Object& object);

}  // namespace lutra::isa
