#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace lutra::api {

/// The rows of CSV text, one at a time, split by libcsv.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  /// Moves to the next row that is not blank; false at the end. Throws `ValueError` for a quote that never
  /// closes, which would swallow the rows after it.
  bool next();
  const std::vector<std::string>& cells() const { return cells_; }
  /// From 1, as a spreadsheet numbers it.
  uint64_t number() const { return number_; }
  const char* position() const { return rest_.data(); }

 private:
  bool read_row();

  csv_parser parser_ = {};
  std::string_view rest_;
  std::vector<std::string> cells_;
  bool row_ended_ = false;
  uint64_t number_ = 0;
};

}  // namespace lutra::api
