#pragma once

#include <string>
#include <string_view>

#include "api/debug/datum.h"
#include "api/debug/source_state.h"

namespace lutra::api {

/// A compiled program's variable, or a part of one.
struct SourcePart {
  uint32_t type = 0;
  Whereabouts whole;
  uint64_t bit_offset = 0;
  uint32_t bit_width = 0;  ///< 0 unless it is a bit-field.
};

/// Reads a compiled program's data by its types. A step that a part's type does not allow is an `Error`.
class SourceValues {
 public:
  /// `secrecy` may be null.
  SourceValues(const isa::Object& object, const vm::Interpreter& machine, const vm::Secrecy* secrecy)
      : object_(object), info_(*object.debug), machine_(machine), secrecy_(secrecy) {}

  /// `part[index]`, for an array or a pointer.
  SourcePart element(SourcePart part, int64_t index) const;
  /// `part.name`, or `part->name` for a pointer.
  SourcePart member(SourcePart part, std::string_view name) const;
  /// Narrows `part` to the scalar that lies at an offset in it, and gives the way there, such as `[2].price`.
  std::string descend(SourcePart& part, uint64_t byte) const;

  /// The part, or with a count above 1 that many from it on.
  Datum read(const SourcePart& part, uint64_t count = 1) const;
  Datum address_of(const SourcePart& part) const;

 private:
  template <class Shape>
  const Shape* shape_of(const SourcePart& part) const {
    return std::get_if<Shape>(&info_.types[part.type].shape);
  }
  std::optional<SourcePart> find_member(const SourcePart& part, std::string_view name) const;
  Datum::Item read_scalar(const SourcePart& part, Type type) const;
  void add_scalar(const SourcePart& part, Datum& datum) const;
  void add_text(SourcePart part, uint64_t count, Datum& datum) const;
  void add_elements(SourcePart part, uint64_t count, Datum& datum, unsigned depth) const;
  void add(const SourcePart& part, Datum& datum, unsigned depth) const;

  const isa::Object& object_;
  const isa::DebugInfo& info_;
  const vm::Interpreter& machine_;
  const vm::Secrecy* secrecy_;
};

}  // namespace lutra::api
