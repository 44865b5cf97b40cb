#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/debug_info.h"
#include "vm/interpreter.h"
#include "vm/trace/secrecy.h"

namespace lutra::api {

/// Whether an instruction belongs to a line that the user can see, and not to a library or the entry's
/// wrapper.
bool is_in_view(const isa::Object& object, uint32_t instruction);

/// Where a compiled program's variable, or a part of one, is.
struct Whereabouts {
  /// Bits that were in a register when control passed their binding.
  struct Piece {
    uint64_t bit_offset = 0;
    uint32_t bits = 0;
    uint64_t value = 0;
    bool is_secret = false;
  };

  std::optional<uint64_t> address;
  bool is_secret = false;     ///< Whether the address is.
  std::vector<Piece> pieces;  ///< If it has no address; with none either, it is unknown.
};

/// A call in progress in the source, which may have been inlined.
struct SourceFrame {
  std::string_view function;
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t scope = 0;  ///< The innermost one.
  size_t depth = 0;    ///< The machine's calls that it lies under.
};

/// Follows an interpreter through a compiled program, and knows where its variables are.
class SourceState {
 public:
  /// The object must have debug information, and the machine be at its start. Both must outlive this.
  SourceState(const isa::Object& object, const vm::Interpreter& machine);

  /// Call after each step. Returns the variables that have just been given values.
  std::vector<uint32_t> follow(const vm::Secrecy* secrecy);

  const isa::DebugInfo& info() const { return *object_->debug; }
  /// Innermost first.
  std::vector<SourceFrame> frames() const;
  /// How many inlined calls the next instruction lies in.
  size_t inlined_depth() const;
  /// A frame's variables, those of inner blocks first; with no frame, the globals.
  std::vector<uint32_t> variables_of(const SourceFrame* frame) const;
  Whereabouts whereabouts_of(uint32_t variable, size_t depth) const;
  /// The variable that lies over an address, and where it starts.
  std::optional<std::pair<uint32_t, uint64_t>> variable_at(uint64_t address) const;

 private:
  using Bound = std::map<uint32_t, Whereabouts>;  ///< By variable.

  void bind(const isa::DebugBinding& binding, const vm::Secrecy* secrecy);
  std::vector<uint32_t> pass(bool fell_through, const vm::Secrecy* secrecy);

  const isa::Object* object_;
  const vm::Interpreter* machine_;
  std::multimap<std::optional<uint32_t>, uint32_t> variables_by_scope_;
  Bound statics_;
  std::vector<Bound> calls_;  ///< Outermost first.
  uint32_t position_ = 0;
};

}  // namespace lutra::api
