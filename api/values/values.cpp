#include "lutra/values.h"

#include <fmt/core.h>

#include "api/fields.h"
#include "api/values/source.h"
#include "lutra/error.h"

namespace lutra {
namespace {

class FileSource : public api::RecordSource {
 public:
  explicit FileSource(const std::string& path) : file_(path) {}

  std::string name() const override { return file_.name(); }

  std::unique_ptr<api::RecordCursor> open(const api::Binder& binder, const MessageSink& warn) const override {
    return is_json() ? api::open_json(file_, binder) : api::open_csv(file_, binder, warn);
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

class CalledSource : public api::RecordSource {
 public:
  CalledSource(uint64_t count, std::function<Record(uint64_t)> record)
      : count_(count), record_(std::move(record)) {}

  std::string name() const override { return "the list of records"; }

  std::unique_ptr<api::RecordCursor> open(const api::Binder& binder, const MessageSink&) const override {
    return std::make_unique<Cursor>(*this, binder);
  }

 private:
  class Cursor : public api::RecordCursor {
   public:
    Cursor(const CalledSource& source, const api::Binder& binder) : source_(source), binder_(binder) {}

    bool next(api::Assignment& assignment) override {
      if (read_ == source_.count_) return false;
      for (const Entry& entry : source_.record_(read_++)) binder_.bind(entry, assignment);
      return true;
    }

    std::string where() const override { return fmt::format("record {}", read_); }

   private:
    const CalledSource& source_;
    const api::Binder& binder_;
    uint64_t read_ = 0;
  };

  uint64_t count_;
  std::function<Record(uint64_t)> record_;
};

}  // namespace

Values& Values::set(std::string name, double number) { return set(std::move(name), std::vector{number}); }

Values& Values::set(std::string name, std::vector<double> elements) {
  entries_.push_back({std::move(name), std::move(elements)});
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

Values& Values::add_records(uint64_t count, std::function<Record(uint64_t)> record) {
  sources_.push_back(std::make_shared<CalledSource>(count, std::move(record)));
  return *this;
}

}  // namespace lutra
