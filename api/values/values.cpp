#include "lutra/values.h"

#include <fmt/core.h>

#include "api/fields.h"
#include "api/values/cells.h"
#include "api/values/headings.h"
#include "api/values/source.h"
#include "lutra/error.h"

namespace lutra {
namespace {

class FileSource : public api::RecordSource {
 public:
  explicit FileSource(const std::string& path) : file_(path) {}

  std::string name() const override { return file_.name(); }

  std::unique_ptr<api::RecordCursor> open(const api::Binder& binder, const MessageSink& warn) const override {
    return is_json() ? api::open_json(file_, binder, warn) : api::open_csv(file_, binder, warn);
  }

 private:
  bool is_json() const {
    const std::string path = api::to_lower(name());
    if (path.ends_with(".csv") || path.ends_with(".tsv")) return false;
    const char first = api::TextStream(file_).skip_blanks().front();
    return first == '{' || first == '[' || path.ends_with(".json") || path.ends_with(".jsonl");
  }

  api::TextFile file_;
};

/// Records from a function: with exact names, or as the rows of a table.
class CalledSource : public api::RecordSource {
 public:
  CalledSource(uint64_t count, Values::Rows record, bool is_table)
      : count_(count), record_(std::move(record)), is_table_(is_table) {}

  std::string name() const override { return is_table_ ? "the table" : "the list of records"; }

  std::unique_ptr<api::RecordCursor> open(const api::Binder& binder, const MessageSink& warn) const override {
    return std::make_unique<Cursor>(*this, binder, warn);
  }

 private:
  class Cursor : public api::RecordCursor {
   public:
    Cursor(const CalledSource& source, const api::Binder& binder, MessageSink warn)
        : source_(source), binder_(binder), warn_(std::move(warn)), cells_(binder) {
      if (source.is_table_) keys_.emplace(binder);
    }

    bool next(api::Assignment& assignment) override {
      if (read_ == source_.count_) return false;
      for (const Entry& entry : source_.record_(read_++))
        keys_ ? bind_cell(*keys_, entry, assignment) : binder_.bind(entry, assignment);
      if (keys_) keys_->warn(source_.name(), warn_);
      return true;
    }

    std::string where() const override { return fmt::format("record {}", read_); }
    bool may_omit() const override { return !source_.is_table_; }

   private:
    void bind_cell(api::RecordKeys& keys, const Entry& entry, api::Assignment& assignment) {
      const api::Slice* slice = keys.find(entry.name);
      if (slice == nullptr) return keys.pass_over(entry.name);
      if (const auto* text = std::get_if<std::string>(&entry.value))
        return cells_.bind(*slice, *text, assignment);
      binder_.bind(*slice, entry.value, assignment);
    }

    const CalledSource& source_;
    const api::Binder& binder_;
    MessageSink warn_;
    api::CellReader cells_;
    std::optional<api::RecordKeys> keys_;
    uint64_t read_ = 0;
  };

  uint64_t count_;
  Values::Rows record_;
  bool is_table_;
};

}  // namespace

Values& Values::set(std::string name, double number) { return set(std::move(name), std::vector{number}); }

Values& Values::set(std::string name, std::vector<double> elements) {
  return set(Entry{std::move(name), std::move(elements)});
}

Values& Values::set(Entry entry) {
  entries_.push_back(std::move(entry));
  return *this;
}

Values& Values::parse(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos || equals == 0) {
    throw ValueError(api::quote(assignment) +
                     " is not of the form name=value; a file of values goes after --inputs");
  }
  entries_.push_back({std::string(assignment.substr(0, equals)), std::string(assignment.substr(equals + 1))});
  return *this;
}

Values& Values::add_file(const std::string& path) {
  sources_.push_back(std::make_shared<FileSource>(path));
  return *this;
}

Values& Values::add_records(uint64_t count, Rows record) {
  sources_.push_back(std::make_shared<CalledSource>(count, std::move(record), false));
  return *this;
}

Values& Values::add_rows(uint64_t count, Rows row) {
  sources_.push_back(std::make_shared<CalledSource>(count, std::move(row), true));
  return *this;
}

Values& Values::add_columns(const std::string& path) {
  sources_.push_back(api::by_columns(std::make_shared<FileSource>(path)));
  return *this;
}

Values& Values::add_columns(uint64_t count, Rows row) {
  sources_.push_back(api::by_columns(std::make_shared<CalledSource>(count, std::move(row), true)));
  return *this;
}

Values& Values::set_table_options(TableOptions options) {
  table_options_ = std::move(options);
  return *this;
}

}  // namespace lutra
