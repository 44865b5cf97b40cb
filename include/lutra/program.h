#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lutra/values.h"

namespace lutra {

namespace isa {
struct Object;
}
namespace vm {
class PlanCache;
}

struct AssemblyOptions {
  std::vector<std::string> defines;  ///< "NAME=VALUE", each overriding a `.equ` or defining a C macro.
  std::vector<std::string> include_folders;
  bool colour = false;  ///< Terminal colours in diagnostics.

  // The rest are for C and C++ only.
  std::string entry;                       ///< The function to run, if the source leaves a doubt.
  std::vector<std::string> sizes;          ///< "NAME=N": that pointer parameter has N elements.
  std::vector<std::string> public_inputs;  ///< Parameters to treat as if marked `LUTRA_PUBLIC`.
  std::optional<uint32_t> bound;           ///< For every secret loop and recursion with no end in sight.
  std::string name = "source.c";           ///< Of text given to `compile`; .cc or .cpp makes it C++.
  std::function<void(const std::string&)> warn;  ///< Is given clang's warnings.
};
using CompileOptions = AssemblyOptions;

/// An assembled and verified program. It never changes, and copies share it.
/// It keeps the plans of its latest runs, within 64 MiB, so that a run like an earlier one plans nothing.
class Program {
 public:
  /// Reads an object, assembly, or C or C++ (.c, .cc, .cpp). Throws `ProgramError` or `FileError`.
  static Program load(const std::string& path, const AssemblyOptions& options = {});
  /// `name` stands for the source in messages.
  static Program assemble(std::string_view source, const std::string& name = "<source>",
                          const AssemblyOptions& options = {});
  /// Takes the bytes of an object file, and never source.
  static Program from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<object>");

  /// Writes an object file. Only `force` lets it replace a key.
  void save(const std::string& path, bool force = false) const;
  std::vector<uint8_t> to_bytes() const;
  /// Each instruction with its source line and its tables.
  std::string listing() const;
  /// The inputs and outputs alone, with no code, constants or source: enough to encrypt with, but not to run.
  Program interface() const;

  std::vector<Field> secret_inputs() const;  ///< `.input` and `.state`.
  std::vector<Field> public_inputs() const;
  std::vector<Field> outputs() const;  ///< `.output` and `.state`.

  /// For the library's own use.
  const isa::Object& object() const { return *object_; }
  vm::PlanCache& plans() const { return *plans_; }

 private:
  friend class Machine;
  friend class SealedProgram;

  explicit Program(isa::Object object);

  std::shared_ptr<const isa::Object> object_;
  std::shared_ptr<vm::PlanCache> plans_;
};

/// Compiles C or C++: a file if given one line that ends in .c, .cc or .cpp, and otherwise the text itself.
Program compile(std::string_view path_or_text, const CompileOptions& options = {});
/// Compiles and links several files.
Program compile_files(const std::vector<std::string>& paths, const CompileOptions& options = {});
/// The assembly that `compile_files` assembles.
std::string compile_to_assembly(const std::vector<std::string>& paths, const CompileOptions& options = {});

}  // namespace lutra
