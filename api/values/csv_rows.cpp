#include "api/values/csv_rows.h"

#include <algorithm>

#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {

CsvRows::CsvRows(const TextFile& file, char separator) : text_(file) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 16);
}

CsvRows::CsvRows(const TextFile& file, const CsvHeader& header) : CsvRows(file, header.separator) {
  while (number_ < header.row && next()) continue;
  header_width_ = width();
}

CsvRows::~CsvRows() { csv_free(&parser_); }

size_t CsvRows::width() const {
  size_t width = cells_.size();
  while (width > 0 && trim(cells_[width - 1]).empty()) --width;
  return width;
}

bool CsvRows::next_record() {
  while (next()) {
    if (width() > 0 || (header_width_ == 1 && cells_.size() == 1)) return true;
    if (!cells_.empty() && first_passed_ == 0) first_passed_ = number_;
  }
  return false;
}

bool CsvRows::next() {
  constexpr const char* kOpenQuote = "a quote is never closed";
  const auto on_cell = [](void* text, size_t size, void* self) {
    static_cast<CsvRows*>(self)->cells_.emplace_back(std::string_view(static_cast<const char*>(text), size));
  };
  const auto on_row = [](int, void* self) { static_cast<CsvRows*>(self)->row_ended_ = true; };

  if (text_.ahead().empty()) return false;
  cells_.clear();
  row_ended_ = false;
  ++number_;
  csv_set_opts(&parser_, CSV_REPALL_NL);
  // Fed up to one line end at a time, the parser never runs on into the next row.
  while (!row_ended_ && !text_.ahead().empty()) {
    const std::string_view rest = text_.ahead();
    const auto end = std::ranges::find_if(rest, [](char c) { return c == '\r' || c == '\n'; });
    const std::string_view line = rest.substr(0, end - rest.begin() + 1);
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size()) {
      throw ValueError(csv_error(&parser_) == CSV_EPARSE ? kOpenQuote : "a cell is too large");
    }
    // A stray quote within one line is harmless, but one that runs on would swallow rows.
    if (end != rest.end()) csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    text_.skip(line.size());
    if (row_ended_ && line.ends_with('\r') && text_.ahead().starts_with('\n')) text_.skip(1);
  }
  if (!row_ended_) csv_set_opts(&parser_, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
  if (!row_ended_ && csv_fini(&parser_, on_cell, on_row, this) != 0) throw ValueError(kOpenQuote);
  return true;
}

void for_each_first_row(const TextFile& file, char separator,
                        const std::function<void(const CsvRows&)>& visit) {
  constexpr int kMaxTitleRows = 50;
  CsvRows rows(file, separator);
  try {
    for (int seen = 0; seen <= kMaxTitleRows && rows.next(); seen += rows.width() > 0 ? 1 : 0) visit(rows);
  } catch (const ValueError&) {
    // Quotes need not balance under the wrong separator. Under the right one, reading reports it.
    return;
  }
}

}  // namespace lutra::api
