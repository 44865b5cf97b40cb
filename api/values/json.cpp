#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/fields.h"
#include "api/values/source.h"
#include "api/values/text.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// Takes the parser's events for one object. Building no tree, it sees a repeated key and needs no depth.
class JsonRecord : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonRecord(const Binder& binder, Assignment& assignment) : binder_(binder), assignment_(assignment) {}

  bool start_object(size_t) override {
    if (std::exchange(in_object_, true)) refuse("an object");
    return true;
  }
  bool end_object() override { return true; }
  bool key(std::string& name) override {
    name_ = name;
    return true;
  }
  bool start_array(size_t) override {
    if (list_) refuse("a nested array");
    list_.emplace();
    return true;
  }
  bool end_array() override { return bind({name_, *std::exchange(list_, std::nullopt)}); }
  bool number_integer(int64_t number) override { return take(static_cast<double>(number)); }
  bool number_unsigned(uint64_t number) override { return take(static_cast<double>(number)); }
  bool number_float(double number, const std::string&) override { return take(number); }
  bool string(std::string& text) override {
    if (!list_) return bind({name_, text});
    try {
      return take(parse_number(text));
    } catch (const ValueError&) {
      refuse(quote(text));
    }
  }
  bool null() override { refuse("null"); }
  bool boolean(bool value) override { refuse(value ? "true" : "false"); }
  bool binary(binary_t&) override { refuse("binary data"); }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    // The library's own position counts from the start of the record, and its token may be huge.
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(']') + 2);
    throw ValueError(fmt::format("invalid JSON{}: {}", name_.empty() ? "" : " at or after " + quote(name_),
                                 cause.substr(0, std::min<size_t>(cause.find("; last read"), 100))));
  }

 private:
  bool take(double number) {
    if (!list_) return bind({name_, std::vector{number}});
    if (list_->size() == isa::kMaxArrayLength) refuse("an array past the limit of 65536 elements");
    list_->push_back(number);
    return true;
  }

  bool bind(const Entry& entry) {
    binder_.bind(entry, assignment_);
    return true;
  }

  [[noreturn]] void refuse(std::string_view what) const {
    throw ValueError(fmt::format("{} must be a number or an array of numbers, not {}", quote(name_), what));
  }

  const Binder& binder_;
  Assignment& assignment_;
  bool in_object_ = false;
  std::string name_;
  std::optional<std::vector<double>> list_;
};

/// Reads objects that follow one another, or that are the elements of one array, one at a time.
class JsonCursor : public RecordCursor {
 public:
  JsonCursor(const TextFile& file, const Binder& binder)
      : name_(file.name()), binder_(binder), text_(file), in_array_(accept('[')) {}

  bool next(Assignment& assignment) override {
    if (in_array_ && accept(']')) {
      in_array_ = false;
      if (!rest().empty()) throw ValueError("invalid JSON: more follows the array of records");
    }
    if (in_array_ && records_ > 0 && !accept(',')) throw ValueError("invalid JSON: expected ',' or ']'");
    if (!in_array_ && rest().empty()) return false;
    if (!rest().starts_with('{')) {
      throw ValueError("invalid JSON: expected a record, such as {\"name\": 5}, but found " +
                       (rest().empty() ? "the end" : quote(rest().substr(0, rest().find_first_of("\r\n")))));
    }
    ++records_;
    JsonRecord record(binder_, assignment);
    std::istream stream(&text_);
    nlohmann::json::sax_parse(stream, &record, nlohmann::json::input_format_t::json, /*strict=*/false,
                              /*ignore_comments=*/true);
    return true;
  }

  std::string where() const override { return fmt::format("{}:{}", name_, text_.line()); }

 private:
  /// Skips blanks and `//` comments.
  std::string_view rest() {
    while (text_.skip_blanks().starts_with("//")) {
      for (int next = 0; next != '\n' && next != '\r' && next != EOF;) next = text_.sbumpc();
    }
    return text_.ahead();
  }

  bool accept(char punctuation) {
    const bool found = rest().starts_with(punctuation);
    if (found) text_.skip(1);
    return found;
  }

  const std::string& name_;
  const Binder& binder_;
  TextStream text_;
  bool in_array_;
  uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<RecordCursor> open_json(const TextFile& file, const Binder& binder) {
  return std::make_unique<JsonCursor>(file, binder);
}

}  // namespace lutra::api
