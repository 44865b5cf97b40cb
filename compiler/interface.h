#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/job.h"
#include "lutra/types.h"

/// What the source says and LLVM's code has lost.
namespace lutra::compiler {

/// One pair of brackets on the way to a member.
struct Extent {
  Dimension dimension;
  uint64_t stride = 0;  ///< In bytes.
};

/// A number, or the same member of every element of some arrays. It becomes one variable of the object.
struct Member {
  std::string name;
  Type type = Type::U8;
  std::vector<Extent> extents;  ///< Outermost first.
  uint64_t bit_offset = 0;      ///< Of its first element in the parameter.
  unsigned field_bits = 0;      ///< Of a bit-field; otherwise 0.
  std::vector<Label> labels;
  std::string scale;  ///< The arguments of LUTRA_SCALE, as C.

  uint64_t length() const {
    uint64_t product = 1;
    for (const Extent& extent : extents) product *= extent.dimension.length;
    return product;
  }
};

/// A parameter of the entry, or its result.
struct Parameter {
  enum class Passing : uint8_t { Value, Pointer, Reference, Result };

  std::string name;
  Position position;
  Passing passing = Passing::Value;
  std::string spelling;  ///< Of its type, or of the type that it points or refers to.
  bool is_const = false, is_public = false, is_output = false, is_rvalue = false;
  uint64_t bytes = 0;
  std::vector<Member> members;
};

struct Interface {
  std::string entry;  ///< With its namespaces.
  Position position;
  size_t source = 0;                  ///< Which of the job's defines it.
  size_t command_line_arguments = 0;  ///< The parameters of a `main` that takes argc and argv.
  std::vector<Parameter> parameters;  ///< The result comes last.
};

/// A `#pragma`, or what `_Pragma` expands to.
struct Pragma {
  Position position;
  std::string text;
  uint32_t loop_line = 0;  ///< Where the next loop statement starts.
};

// What the wrapper defines and declares.
inline constexpr std::string_view kWrapperName = "__lutra_start";
inline std::string symbol_of_parameter(size_t parameter) {
  return "__lutra_parameter" + std::to_string(parameter);
}
/// Of an array of doubles: the step, and perhaps the offset.
inline std::string symbol_of_scale(size_t parameter, size_t member) {
  return "__lutra_scale" + std::to_string(parameter) + "_" + std::to_string(member);
}

}  // namespace lutra::compiler
