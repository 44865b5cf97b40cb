#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/fields.h"
#include "api/values/cells.h"
#include "api/values/filler.h"
#include "api/values/headings.h"
#include "api/values/source.h"

namespace lutra::api {
namespace {

/// Takes the parser's events for one object. Building no tree, it sees a repeated key and needs no depth.
/// What is nested is named by its path, as in `orders[2].price`, and a list of plain values is given whole.
class JsonRecord : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonRecord(const Binder& binder, RecordKeys& keys, CellReader& cells, Assignment& assignment)
      : binder_(binder), keys_(keys), cells_(cells), assignment_(assignment) {}

  /// The first bad value. The record is read to its end all the same, so that the next one can be.
  const std::optional<BadValue>& fault() const { return fault_; }

  bool start_object(size_t) override {
    if (!levels_.empty() && !enter()) return true;
    if (!levels_.empty() && !keys_.headings().names_structure(path_) && !fault_)
      fault_.emplace(fmt::format("{} must be a value or an array, not an object", quote(path_)));
    levels_.push_back({path_.size()});
    return true;
  }
  bool start_array(size_t) override {
    if (enter()) levels_.push_back({path_.size(), true});
    return true;
  }
  bool end_object() override { return leave(); }
  bool end_array() override {
    if (unknown_depth_ == 0 && (filler_ || levels_.back().items == 0)) {
      attempt([&] { list().finish(); });
      filler_.reset();
    }
    return leave();
  }

  bool key(std::string& name) override {
    if (unknown_depth_ > 0) return true;
    path_.resize(levels_.back().path_size);
    path_.append(levels_.size() > 1 ? "." : "").append(name);
    is_unknown_ = !keys_.headings().names_structure(path_) && keys_.find(path_) == nullptr;
    if (is_unknown_) keys_.pass_over(Reference(path_).name);
    return true;
  }

  // Only a negative zero comes as a signed one.
  bool number_integer(int64_t number) override { return number == 0 ? take(-0.0) : take(number); }
  bool number_unsigned(uint64_t number) override { return take(number); }
  bool number_float(double, const std::string& digits) override { return take(digits); }
  bool boolean(bool value) override { return take(value ? "true" : "false"); }
  bool null() override { return take({}); }
  bool binary(binary_t&) override { return false; }
  bool string(std::string& text) override {
    if (is_passed_over() || levels_.back().is_array) return take(text);
    return attempt([&] { cells_.bind(slice(), text, assignment_); });
  }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    // The library's own position counts from the start of the record, and its token may be huge.
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(']') + 2);
    throw ValueError(fmt::format("invalid JSON{}: {}", path_.empty() ? "" : " at or after " + quote(path_),
                                 cause.substr(0, std::min<size_t>(cause.find("; last read"), 100))));
  }

 private:
  struct Level {
    size_t path_size = 0;
    bool is_array = false;
    uint64_t items = 0;  ///< The arrays and objects in an array.
  };

  bool is_passed_over() const { return unknown_depth_ > 0 || is_unknown_ || fault_; }

  /// Extends the path for an array or an object that starts; false if it is passed over.
  bool enter() {
    constexpr size_t kMaxDepth = 256;
    if (levels_.size() == kMaxDepth) throw ValueError("invalid JSON: it is nested too deeply");
    Level& level = levels_.back();
    if (filler_) refuse_mixture();
    if (is_passed_over()) {
      ++unknown_depth_;
      return false;
    }
    if (level.is_array) path_ = fmt::format("{}[{}]", path_.substr(0, level.path_size), level.items++);
    return true;
  }

  bool leave() {
    if (unknown_depth_ > 0) {
      --unknown_depth_;
    } else {
      levels_.pop_back();
      is_unknown_ = false;
    }
    return true;
  }

  bool take(const Element& element) {
    if (is_passed_over()) return true;
    if (levels_.back().items > 0) refuse_mixture();
    if (levels_.back().is_array) return attempt([&] { list().add(element); });
    return attempt([&] {
      Filler filler(binder_, slice(), assignment_);
      std::holds_alternative<std::monostate>(element) ? filler.add_gaps("null marks a gap")
                                                      : filler.add(element);
      filler.finish();
    });
  }

  const Slice& slice() {
    const Slice* found = keys_.find(path_);
    if (found == nullptr) throw BadValue(fmt::format("{} is a structure, and needs an object", quote(path_)));
    return *found;
  }

  Filler& list() {
    if (filler_) return *filler_;
    const Slice& listed = slice();
    const bool is_nested = levels_[levels_.size() - 2].is_array;
    if (is_nested && Reference(path_).indexes.size() >= dimensions_of(binder_.field_at(listed)).size())
      throw BadValue(fmt::format("{} must be a value, not a nested array", quote(path_)));
    return filler_.emplace(binder_, listed, assignment_);
  }

  template <class Action>
  bool attempt(const Action& action) {
    try {
      if (!fault_) action();
    } catch (const BadValue& error) {
      fault_ = error;
    }
    return true;
  }

  void refuse_mixture() {
    if (fault_) return;
    fault_.emplace(quote(path_.substr(0, levels_.back().path_size)) +
                   " has both values and nested arrays or objects");
  }

  const Binder& binder_;
  RecordKeys& keys_;
  CellReader& cells_;
  Assignment& assignment_;
  std::string path_;
  std::vector<Level> levels_;
  bool is_unknown_ = false;     ///< Whether the last key names nothing.
  uint64_t unknown_depth_ = 0;  ///< The arrays and objects that are open within what is passed over.
  std::optional<Filler> filler_;
  std::optional<BadValue> fault_;
};

/// Reads objects that follow one another, or that are the elements of one array, one at a time.
class JsonCursor : public RecordCursor {
 public:
  JsonCursor(const TextFile& file, const Binder& binder, MessageSink warn)
      : name_(file.name()),
        binder_(binder),
        warn_(std::move(warn)),
        keys_(binder),
        cells_(binder),
        text_(file),
        in_array_(accept('[')) {}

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
    JsonRecord record(binder_, keys_, cells_, assignment);
    std::istream stream(&text_);
    nlohmann::json::sax_parse(stream, &record, nlohmann::json::input_format_t::json, /*strict=*/false,
                              /*ignore_comments=*/true);
    keys_.warn(name_, warn_);
    if (record.fault()) throw BadValue(*record.fault());
    return true;
  }

  std::string where() const override {
    // The records of an array may all be on one line.
    return fmt::format("{}:{}{}", name_, text_.line(),
                       in_array_ && records_ > 1 ? fmt::format(": record {}", records_) : "");
  }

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
  MessageSink warn_;
  RecordKeys keys_;
  CellReader cells_;
  TextStream text_;
  bool in_array_;
  uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<RecordCursor> open_json(const TextFile& file, const Binder& binder, const MessageSink& warn) {
  return std::make_unique<JsonCursor>(file, binder, warn);
}

}  // namespace lutra::api
