#pragma once

#include <string>
#include <string_view>

#include "api/values/amount.h"
#include "api/values/binder.h"

namespace lutra::api {

/// Reads the text in one table's cells: gaps, and numbers as people write them. What could be read as two
/// different numbers is refused, and not as a `BadValue`, since it is the table that needs `--decimal`.
class CellReader {
 public:
  /// `separator` is what stands between the cells, if anything does.
  explicit CellReader(const Binder& binder, char separator = 0) : binder_(binder), separator_(separator) {}

  void bind(const Slice& slice, std::string_view cell, Assignment& assignment);

 private:
  std::string plain_number(const Slice& slice, std::string_view cell);
  std::string choose_reading(const Slice& slice, std::string_view cell, const Amount& amount);

  const Binder& binder_;
  char separator_;
  /// A cell such as 1.200 is taken for a decimal only while no other has a decimal comma.
  std::string first_open_point_;
  bool has_decimal_comma_ = false;
};

/// Whether a spreadsheet would take the text for a formula, or for one that an apostrophe has disarmed.
bool needs_apostrophe(std::string_view text);

}  // namespace lutra::api
