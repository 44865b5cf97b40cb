#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/fields.h"
#include "api/values/source.h"

namespace lutra::api {
namespace {

class ColumnsCursor : public RecordCursor {
 public:
  ColumnsCursor(const RecordSource& rows, const Binder& binder, const MessageSink& warn)
      : name_(rows.name()),
        binder_(binder.by_columns()),
        rows_(rows.open(binder_, warn)),
        bad_(binder.options(), warn) {}

  bool next(Assignment& assignment) override {
    if (std::exchange(is_read_, true)) return false;
    Assignment table = binder_.empty();
    while (read_row(table)) continue;
    place_ = bad_.refuses() ? bad_.place() : name_;
    if (bad_.refuses()) throw ValueError(bad_.cause());
    for (const auto& [variable, field] : binder_.inputs()) {
      const std::vector<bool>& given = table.given[variable];
      if (given.empty()) continue;
      if (dimensions_of(field).front().length != table.row) {
        throw ValueError(fmt::format("it gives {} row{}, but the program takes {}", table.row,
                                     table.row == 1 ? "" : "s", to_string(field)));
      }
      for (uint32_t element = 0; element < field.length; ++element) {
        if (given[element]) binder_.put(variable, element, table.elements[variable][element], assignment);
      }
    }
    for (const auto& [variable, count] : table.clamped) assignment.clamped[variable] += count;
    return true;
  }

  std::string where() const override { return place_.empty() ? rows_->where() : place_; }
  bool may_omit() const override { return rows_->may_omit(); }

 private:
  bool read_row(Assignment& table) {
    const auto clamped = table.clamped;
    try {
      if (!rows_->next(table)) return false;
      ++table.row;
    } catch (const BadValue& error) {
      bad_.add(rows_->where(), error);
      table.clamped = clamped;
      forget_row(table);
    }
    return true;
  }

  void forget_row(Assignment& table) const {
    for (const auto& [variable, field] : binder_.inputs()) {
      std::vector<bool>& given = table.given[variable];
      if (given.empty()) continue;
      const uint64_t stride = field.length / dimensions_of(field).front().length;
      if (table.row * stride < given.size()) std::fill_n(given.begin() + table.row * stride, stride, false);
    }
  }

  std::string name_;
  Binder binder_;
  std::unique_ptr<RecordCursor> rows_;
  BadRows bad_;
  bool is_read_ = false;
  std::string place_;  ///< Once all the rows have been read.
};

class ColumnsSource : public RecordSource {
 public:
  explicit ColumnsSource(std::shared_ptr<const RecordSource> rows) : rows_(std::move(rows)) {}

  std::string name() const override { return rows_->name(); }
  std::unique_ptr<RecordCursor> open(const Binder& binder, const MessageSink& warn) const override {
    return std::make_unique<ColumnsCursor>(*rows_, binder, warn);
  }

 private:
  std::shared_ptr<const RecordSource> rows_;
};

}  // namespace

std::shared_ptr<const RecordSource> by_columns(std::shared_ptr<const RecordSource> rows) {
  return std::make_shared<ColumnsSource>(std::move(rows));
}

}  // namespace lutra::api
