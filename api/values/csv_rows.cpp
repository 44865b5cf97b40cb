#include "api/values/csv_rows.h"

#include <algorithm>

#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {

CsvRows::CsvRows(std::string_view text, char separator) : rest_(text) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 16);
}

CsvRows::~CsvRows() { csv_free(&parser_); }

bool CsvRows::next() {
  while (read_row()) {
    if (std::ranges::any_of(cells_, [](const std::string& cell) { return !trim(cell).empty(); })) return true;
  }
  return false;
}

bool CsvRows::read_row() {
  constexpr const char* kOpenQuote = "a quote is never closed";
  const auto on_cell = [](void* text, size_t size, void* self) {
    static_cast<CsvRows*>(self)->cells_.emplace_back(std::string_view(static_cast<const char*>(text), size));
  };
  const auto on_row = [](int, void* self) { static_cast<CsvRows*>(self)->row_ended_ = true; };

  if (rest_.empty()) return false;
  cells_.clear();
  row_ended_ = false;
  ++number_;
  csv_set_opts(&parser_, CSV_REPALL_NL);
  // Fed up to one line end at a time, the parser never runs on into the next row.
  while (!row_ended_ && !rest_.empty()) {
    const std::string_view line =
        rest_.substr(0, std::min(rest_.find_first_of("\r\n"), rest_.size() - 1) + 1);
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size()) {
      throw ValueError(csv_error(&parser_) == CSV_EPARSE ? kOpenQuote : "a cell is too large");
    }
    // A stray quote within one line is harmless, but one that runs on would swallow rows.
    csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    rest_.remove_prefix(line.size());
    if (row_ended_ && line.ends_with('\r') && rest_.starts_with('\n')) rest_.remove_prefix(1);
  }
  if (!row_ended_ && csv_fini(&parser_, on_cell, on_row, this) != 0) throw ValueError(kOpenQuote);
  return true;
}

}  // namespace lutra::api
