#include <fmt/format.h>

#include <utility>

#include "api/fields.h"
#include "api/values/cells.h"
#include "api/values/element.h"
#include "api/values/outputs.h"
#include "lutra/error.h"
#include "lutra/values.h"

// Names are identifiers, checked wherever they are read, so JSON and CSV need no escapes for them.
namespace lutra {
namespace api {
namespace {

std::string in_double_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += byte < ' ' ? fmt::format("\\u{:04x}", byte) : std::string(1, static_cast<char>(byte));
  }
  return quoted + '"';
}

class JsonPrinter : public OutputVisitor {
 public:
  std::string text;

 private:
  void open(bool is_list) override { add(is_list ? "[" : "{", false); }
  void close(bool is_list) override {
    text += is_list ? ']' : '}';
    needs_comma_ = true;
  }
  void key(std::string_view name) override { add(fmt::format("\"{}\": ", name), false); }
  void item(const Value& value, size_t element) override {
    const Item item = item_at(value, element);
    const bool is_bare = item.kind == Item::Kind::Number || item.kind == Item::Kind::Truth;
    add(is_bare ? item.text : in_double_quotes(item.text), true);
  }

  void add(std::string_view piece, bool is_whole) {
    text.append(std::exchange(needs_comma_, is_whole) ? ", " : "").append(piece);
  }

  bool needs_comma_ = false;
};

/// A line for each member, in the form that the command line takes.
class TextPrinter : public OutputVisitor {
 public:
  std::string lines;

  std::string text_of(const Value& value, size_t first, size_t indexes) {
    list_.clear();
    needs_comma_ = false;
    depth_ = deepest_ = 0;
    OutputVisitor::member(value, first, indexes);
    return deepest_ == 1 ? list_.substr(1, list_.size() - 2) : list_;
  }

 private:
  void member(const Value& value, size_t first, size_t indexes) override {
    lines +=
        fmt::format("{} = {}\n", element_name(value.field, first, indexes), text_of(value, first, indexes));
  }
  void open(bool) override {
    list_ += std::exchange(needs_comma_, false) ? ", [" : "[";
    deepest_ = ++depth_;
  }
  void close(bool) override {
    list_ += ']';
    needs_comma_ = true;
    --depth_;
  }
  void item(const Value& value, size_t element) override {
    const auto [kind, text] = item_at(value, element, true);
    const bool is_plain =
        !text.empty() && trim(text) == text && text.find_first_of(",[]\":") == std::string::npos;
    list_.append(std::exchange(needs_comma_, true) ? ", " : "");
    list_.append(depth_ == 0 || is_plain ? text : in_double_quotes(text));
  }

  std::string list_;
  bool needs_comma_ = false;
  int depth_ = 0;
  int deepest_ = 0;
};

class CsvPrinter : public OutputVisitor {
 public:
  enum class Part : uint8_t { Header, Cells, EmptyCells };

  static std::string line_of(const Outcome& outcome, Part part) {
    CsvPrinter printer(part);
    printer.visit(outcome.outputs);
    return fmt::to_string(fmt::join(printer.cells_, ","));
  }

 private:
  explicit CsvPrinter(Part part) : part_(part) {}

  void item(const Value& value, size_t element) override {
    if (part_ == Part::Cells) {
      const auto [kind, text] = item_at(value, element);
      cells_.push_back(csv_cell(kind == Item::Kind::Text && needs_apostrophe(text) ? "'" + text : text));
    } else if (part_ == Part::EmptyCells) {
      cells_.emplace_back();
    } else {
      const bool is_row = item_length(value.field) > 1;
      cells_.push_back(
          element_name(value.field, element, dimensions_of(value.field).size() - (is_row ? 1 : 0)));
    }
  }

  Part part_;
  std::vector<std::string> cells_;
};

std::string as_text(const Outcome& outcome) {
  if (outcome.fault) return "";
  TextPrinter printer;
  printer.visit(outcome.outputs);
  return (outcome.record > 0 ? "\n" : "") + printer.lines;
}

std::string as_json(const Outcome& outcome) {
  if (outcome.fault) return fmt::format("{{\"fault\": {}}}\n", outcome.fault->line);
  JsonPrinter printer;
  printer.visit(outcome.outputs);
  return printer.text + "\n";
}

std::string as_csv(const Outcome& outcome) {
  std::string row = csv_row_of(outcome);
  // Readers skip an empty line, which would move every later record up a row.
  if (row.empty() && !outcome.outputs.empty()) row = "\"\"";
  return (outcome.record == 0 ? csv_header_of(outcome) + "\n" : "") + row + "\n";
}

}  // namespace

std::string csv_cell(std::string_view text) {
  // Some spreadsheets split at semicolons, and what follows one could be a formula.
  if (trim(text) == text && text.find_first_of(",;\t\"\r\n") == std::string_view::npos)
    return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_header_of(const Outcome& outcome) {
  return CsvPrinter::line_of(outcome, CsvPrinter::Part::Header);
}

std::string csv_row_of(const Outcome& outcome) {
  return CsvPrinter::line_of(outcome, outcome.fault ? CsvPrinter::Part::EmptyCells : CsvPrinter::Part::Cells);
}

}  // namespace api

std::string Value::text() const { return api::TextPrinter().text_of(*this, 0, 0); }

const Value& Outcome::value(std::string_view name) const {
  if (fault) throw ValueError(fmt::format("there are no outputs: {}", fault->message));
  for (const Value& output : outputs) {
    if (output.field.name == name) return output;
  }
  throw ValueError(fmt::format("there is no output named {}", api::quote(name)));
}

const std::vector<double>& Outcome::at(std::string_view name) const { return value(name).elements; }

std::string to_string(const Outcome& outcome, Format format) {
  // Among many records a faulted one keeps its line, so that lines still pair with inputs by position.
  if (outcome.fault && outcome.records == 1) return "";
  if (format == Format::Json) return api::as_json(outcome);
  return format == Format::Csv ? api::as_csv(outcome) : api::as_text(outcome);
}

}  // namespace lutra
