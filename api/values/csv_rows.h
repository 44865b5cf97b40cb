#pragma once

#include <csv.h>

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/values/text_file.h"

namespace lutra::api {

inline constexpr std::array<char, 3> kSeparators = {';', ',', '\t'};

struct CsvHeader {
  char separator = ',';
  uint64_t row = 0;  ///< From 1; 0 for none.
};

/// The rows of CSV text, one at a time, split by libcsv.
class CsvRows {
 public:
  CsvRows(const TextFile& file, char separator);
  /// Starts at the header.
  CsvRows(const TextFile& file, const CsvHeader& header);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  /// Moves to the next row; false at the end. Throws `ValueError` for a quote that never
  /// closes, which would swallow the rows after it.
  bool next();
  const std::vector<std::string>& cells() const { return cells_; }
  /// From 1, as a spreadsheet numbers it.
  uint64_t number() const { return number_; }
  /// The cells up to the last that is not empty.
  size_t width() const;

  /// Moves to the next row that is a record. Spreadsheets save a blank row as empty cells, but under a lone
  /// heading an empty cell is a gap.
  bool next_record();
  /// The first row of empty cells that was no record; 0 for none.
  uint64_t first_passed() const { return first_passed_; }

 private:
  csv_parser parser_ = {};
  TextStream text_;
  std::vector<std::string> cells_;
  bool row_ended_ = false;
  uint64_t number_ = 0;
  size_t header_width_ = 0;
  uint64_t first_passed_ = 0;
};

/// Goes through the rows that could be the header, below titles and notes.
void for_each_first_row(const TextFile& file, char separator,
                        const std::function<void(const CsvRows&)>& visit);

}  // namespace lutra::api
