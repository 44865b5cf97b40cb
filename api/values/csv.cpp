#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/fields.h"
#include "api/values/cells.h"
#include "api/values/csv_rows.h"
#include "api/values/headings.h"
#include "api/values/source.h"

namespace lutra::api {
namespace {

/// The header is the row, and the separator the one, that name the most inputs. A lone heading leaves
/// the separator open; a semicolon then keeps decimal commas whole.
CsvHeader find_header(const TextFile& file, const Headings& headings) {
  CsvHeader header;
  std::pair<ptrdiff_t, size_t> best = {1, 0};
  for (const char separator : kSeparators) {
    for_each_first_row(file, separator, [&](const CsvRows& rows) {
      const auto named = std::ranges::count_if(
          rows.cells(), [&](const std::string& cell) { return headings.names_input(cell); });
      if (const std::pair score(named, rows.cells().size()); score > best) {
        best = score;
        header = {separator, rows.number()};
      }
    });
  }
  return header;
}

bool is_total(std::string_view first_cell) {
  const std::string label = to_lower(trim(first_cell));
  return label == "total" || label == "totals" || label == "grand total" || label == "sum";
}

class CsvCursor : public RecordCursor {
 public:
  CsvCursor(const TextFile& file, const Binder& binder, const MessageSink& warn)
      : name_(file.name()), warn_(warn) {
    const Headings headings(binder);
    header_ = find_header(file, headings);
    if (header_.row == 0) {
      throw ValueError(fmt::format("{}: no CSV header row names an {}; {}", name_,
                                   binder.reads_columns() ? "array" : "input", binder.list_inputs()));
    }
    rows_.emplace(file, header_);
    cells_.emplace(binder, header_.separator);
    try {
      read_header(headings);
    } catch (const ValueError& error) {
      throw ValueError(fmt::format("{}: row {}: {}", name_, header_.row, error.what()));
    }
  }

  bool next(Assignment& assignment) override {
    column_ = 0;
    const bool has_row = rows_->next_record();
    if (warn_ && rows_->first_passed() > 0 && !std::exchange(has_warned_, true)) {
      warn_(fmt::format("{}: row {}: warning: passing over this row of empty cells, and any others", name_,
                        rows_->first_passed()));
    }
    if (!has_row) return false;
    const std::vector<std::string>& cells = rows_->cells();
    for (column_ = columns_.size() + 1; column_ <= cells.size(); ++column_) {
      if (trim(cells[column_ - 1]).empty()) continue;
      throw BadValue(fmt::format("{} is under no heading; a cell that holds a {} needs quotes",
                                 quote(cells[column_ - 1]),
                                 header_.separator == ',' ? "comma" : "separator"));
    }
    for (column_ = 1; column_ <= columns_.size(); ++column_) {
      const std::optional<Column>& column = columns_[column_ - 1];
      std::string_view cell = column_ <= cells.size() ? cells[column_ - 1] : std::string_view();
      if (cell.starts_with('\'') && needs_apostrophe(cell)) cell.remove_prefix(1);
      if (column) cells_->bind(column->slice, cell, assignment);
    }
    column_ = 0;
    if (warn_ && is_total(cells.front()))
      warn_(where() + ": warning: this looks like a row of totals, but it is taken as a record");
    return true;
  }

  std::string where() const override {
    return fmt::format("{}: row {}{}", name_, rows_->number(),
                       column_ > 0 ? fmt::format(", column {}", column_) : "");
  }

  bool may_omit() const override { return false; }

 private:
  void read_header(const Headings& headings) {
    const std::span cells = std::span(rows_->cells()).first(rows_->width());
    std::unordered_set<std::string> closely_named;
    for (const std::string& cell : cells) {
      const std::optional<Column>& column = columns_.emplace_back(headings.find(cell));
      if (column && !column->is_loose) closely_named.insert(place_of(*column));
    }
    std::vector<std::string> unknown;
    for (size_t index = 0; index < cells.size(); ++index) {
      std::optional<Column>& column = columns_[index];
      if (column && column->is_loose && closely_named.contains(place_of(*column))) column.reset();
      if (!column && !trim(cells[index]).empty()) unknown.push_back(cells[index]);
    }
    warn_of_unknown(name_, unknown, warn_);
  }

  static std::string place_of(const Column& column) {
    return fmt::format("{} {}", column.slice.variable, column.slice.first);
  }

  const std::string& name_;
  MessageSink warn_;
  CsvHeader header_;
  std::optional<CsvRows> rows_;
  std::optional<CellReader> cells_;
  std::vector<std::optional<Column>> columns_;
  bool has_warned_ = false;
  size_t column_ = 0;  ///< The one being read, from 1; 0 between rows.
};

}  // namespace

std::unique_ptr<RecordCursor> open_csv(const TextFile& file, const Binder& binder, const MessageSink& warn) {
  return std::make_unique<CsvCursor>(file, binder, warn);
}

}  // namespace lutra::api
