#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "lutra/values.h"

namespace lutra::api {

/// Takes outputs in the nesting that their names and shapes give them, as JSON has it.
class OutputVisitor {
 public:
  virtual ~OutputVisitor() = default;

  /// Goes through a record, which is a structure.
  void visit(std::span<const Value> outputs);

 protected:
  virtual void open(bool /*is_list*/) {}
  virtual void close(bool /*is_list*/) {}
  virtual void key(std::string_view /*name*/) {}
  /// The part of a variable that one member has: from `first` on, behind `indexes` indexes. Unless this is
  /// overridden, it goes through the lists and items there.
  virtual void member(const Value& value, size_t first, size_t indexes);
  /// An element, or a row of a `char` array.
  virtual void item(const Value& value, size_t element) = 0;

 private:
  struct Member;

  void visit(const Member& structure, size_t depth, size_t row, size_t indexes);
  void visit(const Value& value, std::span<const Dimension> dimensions, size_t first, size_t count);
};

/// An outcome's CSV header and row, with no line end. Text stays text in a spreadsheet.
std::string csv_header_of(const Outcome& outcome);
std::string csv_row_of(const Outcome& outcome);
/// In quotes if it needs them.
std::string csv_cell(std::string_view text);

}  // namespace lutra::api
