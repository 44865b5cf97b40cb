#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lutra/values.h"

namespace lutra {

namespace isa {
struct Object;
}

struct AssemblyOptions {
  std::vector<std::string> defines;  ///< "NAME=VALUE", each overriding a `.equ`.
  std::vector<std::string> include_folders;
  bool colour = false;  ///< Terminal colours in diagnostics.
};

/// An assembled and verified program. It never changes, and copies share it.
class Program {
 public:
  /// Reads source or an object, whichever the file holds. Throws `ProgramError` or `FileError`.
  static Program load(const std::string& path, const AssemblyOptions& options = {});
  /// `name` stands for the source in messages.
  static Program assemble(std::string_view source, const std::string& name = "<source>",
                          const AssemblyOptions& options = {});

  /// Writes an object file. Only `force` lets it replace a key.
  void save(const std::string& path, bool force = false) const;
  /// Each instruction with its source line and its tables.
  std::string listing() const;

  std::vector<Field> secret_inputs() const;  ///< `.input` and `.state`.
  std::vector<Field> public_inputs() const;
  std::vector<Field> outputs() const;  ///< `.output` and `.state`.

  /// For the library's own use.
  const isa::Object& object() const { return *object_; }

 private:
  friend class Machine;
  friend class SealedProgram;

  explicit Program(isa::Object object);

  std::shared_ptr<const isa::Object> object_;
};

}  // namespace lutra
