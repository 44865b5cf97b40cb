#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

#include "api/values/text_file.h"

namespace lutra::api {

/// The rows of CSV text, one at a time, split by libcsv.
class CsvRows {
 public:
  CsvRows(const TextFile& file, char separator);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  /// Moves to the next row; false at the end. Throws `ValueError` for a quote that never
  /// closes, which would swallow the rows after it.
  bool next();
  const std::vector<std::string>& cells() const { return cells_; }
  /// From 1, as a spreadsheet numbers it.
  uint64_t number() const { return number_; }
  /// Whether the row has nothing at all, not even a separator or a pair of quotes.
  bool is_blank() const { return cells_.empty(); }
  bool has_only_empty_cells() const;

 private:
  csv_parser parser_ = {};
  TextStream text_;
  std::vector<std::string> cells_;
  bool row_ended_ = false;
  uint64_t number_ = 0;
};

}  // namespace lutra::api
