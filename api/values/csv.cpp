#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/fields.h"
#include "api/values/csv_rows.h"
#include "api/values/source.h"
#include "api/values/text.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// How far down the header may stand, below titles and notes.
constexpr int kMaxTitleRows = 50;

/// The input that a column gives; null for one that the program does not know.
struct Column {
  const isa::Variable* input = nullptr;
  std::string name;  ///< As the program spells it.
  bool is_one_number = false;
};

/// Finds the inputs that headings name. Letter case counts only between inputs that differ in nothing else.
class Headings {
 public:
  explicit Headings(const Binder& binder) : binder_(binder) {
    for (const isa::Variable& variable : binder.object().variables) {
      if (!is_input(variable.storage)) continue;
      const auto [place, is_new] = by_lower_case_.emplace(to_lower(variable.name), &variable);
      if (!is_new) place->second = nullptr;
    }
  }

  Column column_of(std::string_view heading) const {
    const auto [name, element] = parse_reference(heading);
    const isa::Variable* input = binder_.find(name);
    if (input == nullptr) {
      const auto found = by_lower_case_.find(to_lower(name));
      if (found == by_lower_case_.end() || found->second == nullptr) return {};
      input = found->second;
    }
    return {input, element ? fmt::format("{}[{}]", input->name, *element) : input->name,
            element.has_value() || input->length == 1};
  }

 private:
  const Binder& binder_;
  std::unordered_map<std::string, const isa::Variable*> by_lower_case_;
};

struct CsvHeader {
  char separator = ',';
  uint64_t row = 0;  ///< 0 if no row names an input.
};

/// The header is the row, and the separator the one, that name the most inputs. A lone heading leaves
/// the separator open; a semicolon then keeps decimal commas whole.
CsvHeader find_header(const TextFile& file, const Headings& headings) {
  CsvHeader header;
  std::pair<ptrdiff_t, size_t> best = {1, 0};
  for (const char separator : {';', ',', '\t'}) {
    CsvRows rows(file, separator);
    try {
      for (int seen = 0; seen <= kMaxTitleRows && rows.next(); seen += !rows.has_only_empty_cells()) {
        const auto named = std::ranges::count_if(
            rows.cells(), [&](const std::string& cell) { return headings.column_of(cell).input != nullptr; });
        if (const std::pair score(named, rows.cells().size()); score > best) {
          best = score;
          header = {separator, rows.number()};
        }
      }
    } catch (const ValueError&) {
      // Quotes need not balance under the wrong separator. Under the right one, reading reports it.
      continue;
    }
  }
  return header;
}

/// Whether it could be a whole number with one thousands `mark`, like 12,500.
bool may_be_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const size_t at = cell.find_first_not_of("0123456789");
  return at >= 1 && at <= 3 && cell[0] != '0' && cell[at] == mark && cell.size() == at + 4 &&
         cell.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
}

/// Turns a decimal comma into a point, and refuses what could be read as two different numbers.
std::string as_plain_number(std::string_view cell, const Column& column, char separator) {
  const bool is_fraction = column.input->type == isa::Type::Q8_8;
  const bool is_ambiguous = is_fraction ? separator == ',' && may_be_thousands(cell, ',')
                                        : may_be_thousands(cell, ',') || may_be_thousands(cell, '.');
  if (is_ambiguous) {
    throw ValueError(fmt::format("{}: {} may hold a thousands separator or a decimal mark; write it {}",
                                 column.name, quote(cell),
                                 is_fraction ? "with a decimal point" : "as plain digits"));
  }
  std::string number(cell);
  if (number.find(',') == std::string::npos) return number;
  std::ranges::replace(number, ',', '.');
  try {
    parse_number(number);
  } catch (const ValueError&) {
    throw ValueError(fmt::format("{}: {} is not a plain number", column.name, quote(cell)));
  }
  return number;
}

bool is_total(std::string_view first_cell) {
  const std::string label = to_lower(trim(first_cell));
  return label == "total" || label == "totals" || label == "grand total" || label == "sum";
}

class CsvCursor : public RecordCursor {
 public:
  CsvCursor(const TextFile& file, const Binder& binder, const MessageSink& warn)
      : name_(file.name()), binder_(binder), warn_(warn) {
    const Headings headings(binder);
    header_ = find_header(file, headings);
    if (header_.row == 0) {
      throw ValueError(fmt::format("{}: no CSV header row names an input; {}", name_, binder.list_inputs()));
    }
    rows_.emplace(file, header_.separator);
    while (rows_->number() < header_.row) rows_->next();
    read_header(headings);
  }

  bool next(Assignment& assignment) override {
    column_ = 0;
    if (!next_row()) return false;
    const std::vector<std::string>& cells = rows_->cells();
    for (column_ = columns_.size() + 1; column_ <= cells.size(); ++column_) {
      if (trim(cells[column_ - 1]).empty()) continue;
      throw ValueError(fmt::format("{} is under no heading; a cell that holds a {} needs quotes",
                                   quote(cells[column_ - 1]),
                                   header_.separator == ',' ? "comma" : "separator"));
    }
    for (column_ = 1; column_ <= columns_.size(); ++column_) {
      bind(columns_[column_ - 1], column_ <= cells.size() ? cells[column_ - 1] : "", assignment);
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

 private:
  /// Spreadsheets save a blank row as empty cells, but under a lone heading an empty cell is a missing value.
  bool next_row() {
    while (rows_->next()) {
      if (rows_->is_blank()) continue;
      if (!rows_->has_only_empty_cells() || (columns_.size() == 1 && rows_->cells().size() == 1)) return true;
      if (warn_ && !std::exchange(has_skipped_, true))
        warn_(where() + ": warning: passing over this row of empty cells, and any others");
    }
    return false;
  }

  void read_header(const Headings& headings) {
    std::span<const std::string> cells = rows_->cells();
    while (trim(cells.back()).empty()) cells = cells.first(cells.size() - 1);
    std::vector<std::string> unknown;
    for (const std::string& cell : cells) {
      columns_.push_back(headings.column_of(cell));
      if (columns_.back().input == nullptr && !trim(cell).empty()) unknown.push_back(quote(trim(cell)));
    }
    if (warn_ && !unknown.empty()) {
      warn_(fmt::format("{}: warning: passing over columns that name no input: {}", name_,
                        fmt::join(unknown, ", ")));
    }
  }

  void bind(const Column& column, const std::string& cell, Assignment& assignment) const {
    if (column.input == nullptr || binder_.ignores(*column.input)) return;
    const std::string_view text = trim(cell);
    if (text.empty()) throw ValueError(fmt::format("{}: the cell is empty", column.name));
    const bool is_number = column.is_one_number && !text.starts_with("text:");
    binder_.bind({column.name, is_number ? as_plain_number(text, column, header_.separator) : cell},
                 assignment);
  }

  const std::string& name_;
  const Binder& binder_;
  MessageSink warn_;
  CsvHeader header_;
  std::optional<CsvRows> rows_;
  std::vector<Column> columns_;
  bool has_skipped_ = false;
  size_t column_ = 0;  ///< The one being read, from 1; 0 between rows.
};

}  // namespace

std::unique_ptr<RecordCursor> open_csv(const TextFile& file, const Binder& binder, const MessageSink& warn) {
  return std::make_unique<CsvCursor>(file, binder, warn);
}

}  // namespace lutra::api
