#pragma once

#include <string>
#include <string_view>

#include "sealed/bytecode.h"

namespace lutra::sealed {

/// The interpreter's own variables have names that no program can declare.
constexpr bool is_own_name(std::string_view name) { return name.starts_with('.'); }

/// The output that says how the program stands, laid out like a fault. Its name may go on with a tag.
inline constexpr std::string_view kStatusName = ".status";
/// The line in the status of a program that is still running.
inline constexpr uint32_t kUnfinished = 0;
/// The output that holds the memory; its name goes on with a tag.
inline constexpr std::string_view kSavedName = ".saved";

enum class Mode : uint8_t {
  Start,   ///< Takes the image and the program's inputs, and gives its outputs and the machine's state.
  Resume,  ///< Takes that state instead of the inputs.
  Fold,    ///< Like `Start`, but takes an earlier record's status, and leaves no state to go on from.
  Count,   ///< Like `Fold`, but stops when the program does, and gives `.left`, the cycles not used.
};

struct Setting {
  SizeClass size_class = SizeClass::Tiny;
  Mode mode = Mode::Start;
  uint32_t cycles = 1;  ///< At least 1.
  /// Ends the name of what later runs must not take by mistake: the saved memory, or a fold's status.
  std::string tag;
  /// Off only to resume the checkpoint of a version that left a faulted run's outputs in its result.
  bool wipes = true;
};

/// The ordinary program that runs any bytecode of an interface and a class. Its variables start with those of
/// the interface, by their own names; in `Resume` its inputs are only scratch.
isa::Object make_interpreter(const Interface& interface, const Setting& setting);

}  // namespace lutra::sealed
