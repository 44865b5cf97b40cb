#include <fmt/format.h>

#include <algorithm>

#include "api/records/record_file.h"
#include "api/trustees/files.h"
#include "api/values/cells.h"
#include "api/values/csv_rows.h"
#include "api/values/outputs.h"
#include "lutra/ciphertext.h"
#include "lutra/error.h"

namespace lutra {
namespace {

struct TableShape {
  api::CsvHeader header;
  size_t width = 0;
  uint64_t records = 0;
};

/// With no program to name the headings, the header is the first row that is as wide as most rows are.
TableShape shape_under(const api::TextFile& file, char separator) {
  std::vector<std::pair<size_t, uint64_t>> rows;
  api::for_each_first_row(file, separator, [&](const api::CsvRows& row) {
    if (row.width() > 0) rows.emplace_back(row.width(), row.number());
  });
  if (rows.empty()) return {};
  std::vector sorted = rows;
  std::ranges::sort(sorted);
  const size_t usual = sorted[sorted.size() / 2].first;
  const auto header = std::ranges::find_if(rows, [&](const auto& row) { return row.first >= usual; });
  TableShape shape = {{separator, header->second}, header->first};
  try {
    for (api::CsvRows all(file, shape.header); all.next_record();) ++shape.records;
  } catch (const ValueError&) {
    return {};
  }
  return shape;
}

TableShape find_shape(const api::TextFile& file, uint64_t records) {
  TableShape best;
  for (const char separator : api::kSeparators) {
    const TableShape shape = shape_under(file, separator);
    if (std::pair(shape.records == records, shape.width) > std::pair(best.records == records, best.width))
      best = shape;
  }
  if (best.records == records) return best;
  throw ValueError(fmt::format("{}: it has {} rows under its header, but the result comes from a table of {}",
                               file.name(), best.records, records));
}

}  // namespace

struct Beside::Table {
  Table(const std::string& path, const api::RecordHeader& result)
      : file(path),
        skipped(result.skipped),
        rows(file, find_shape(file, result.records + skipped.size()).header),
        width(rows.width()) {}

  /// The row's cells, each followed by a comma.
  std::string cells() const {
    std::string line;
    for (size_t column = 0; column < width; ++column) {
      const std::string cell = column < rows.cells().size() ? rows.cells()[column] : "";
      const api::Amount amount(cell);
      const bool is_formula =
          api::needs_apostrophe(cell) && !cell.starts_with('\'') && !amount.with_point && !amount.with_comma;
      line += api::csv_cell(is_formula ? "'" + cell : cell) + ",";
    }
    return line;
  }

  api::TextFile file;
  std::vector<uint64_t> skipped;
  api::CsvRows rows;
  size_t width;
  uint64_t position = 0;
};

Beside::Beside(const std::string& table, const Ciphertext& result)
    : table_(std::make_shared<Table>(table, result.file().header())) {}

Beside::Beside(const std::string& table, const Release& release)
    : table_(std::make_shared<Table>(table, release.file().header().result)) {}

std::string Beside::row_of(const Outcome& outcome) {
  const std::string header =
      table_->position == 0 ? table_->cells() + api::csv_header_of(outcome) + "\n" : "";
  do {
    if (!table_->rows.next_record()) throw ValueError(table_->file.name() + ": it has no more rows");
  } while (std::ranges::binary_search(table_->skipped, table_->position++));
  return header + table_->cells() + api::csv_row_of(outcome) + "\n";
}

}  // namespace lutra
