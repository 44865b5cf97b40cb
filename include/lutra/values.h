#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "lutra/types.h"

namespace lutra {

namespace api {
class RecordSource;
}

/// The name and shape of an input or output.
struct Field {
  std::string name;
  Type type = Type::U8;
  bool is_array = false;
  uint32_t length = 1;
  Notation notation;

  bool operator==(const Field&) const = default;
};

/// As a program declares it: "u16 bids[8]".
std::string to_string(const Field& field);

/// One element: a gap, a number, or text such as "19.99", "yes", a label or a row of a `char` array.
using Element = std::variant<std::monostate, int64_t, uint64_t, double, std::string>;

/// One value that is given to a program.
struct Entry {
  std::string name;  ///< A variable or a part of one: "bids", "bids[2]", "m[1]", "orders[2].price".
  /// The elements in row order, or text in any form that the command takes: "1,2,3", "hex:0a0b",
  /// "text:hello".
  std::variant<std::vector<double>, std::string, std::vector<Element>> value;
};

using Record = std::vector<Entry>;

/// How the rows of tables are read.
struct TableOptions {
  Record missing;  ///< What stands in for a gap in each of these inputs.
  bool skip_bad_rows =
      false;         ///< A row with a gap or a bad value is dropped with a warning, and not refused.
  char decimal = 0;  ///< The decimal mark, '.' or ','; with 0, a number must have one reading only.
};

/// The clear inputs of one or many records. Sources of many records pair by position, and whatever has
/// a single record applies to all. Values are checked when they meet a program, with a `ValueError`.
class Values {
 public:
  using Rows = std::function<Record(uint64_t)>;

  Values& set(std::string name, double number);
  Values& set(std::string name, std::vector<double> elements);
  /// Integers are exact to 64 bits.
  template <std::integral Integer>
  Values& set(std::string name, Integer number) {
    return set(std::move(name), std::vector<Integer>{number});
  }
  template <std::integral Integer>
  Values& set(std::string name, const std::vector<Integer>& numbers) {
    using Wide = std::conditional_t<std::is_signed_v<Integer>, int64_t, uint64_t>;
    std::vector<Element> elements;
    elements.reserve(numbers.size());
    for (const Integer number : numbers) elements.emplace_back(Wide{number});
    return set(Entry{std::move(name), std::move(elements)});
  }
  Values& set(Entry entry);
  /// Takes "name=value", as on the command line.
  Values& parse(std::string_view assignment);

  /// JSON (an object, an array of objects, or an object a line) or CSV. Records are read as they are needed.
  Values& add_file(const std::string& path);
  /// `record` is called with 0 to `count` - 1 in order, several times over, and must repeat itself.
  Values& add_records(uint64_t count, Rows record);
  /// The same, but names are read as a table's headings, and text as its cells.
  Values& add_rows(uint64_t count, Rows row);
  /// A whole table as one record: each column goes into the array of its name.
  Values& add_columns(const std::string& path);
  Values& add_columns(uint64_t count, Rows row);
  /// For all of this object's files and rows.
  Values& set_table_options(TableOptions options);

  const Record& entries() const { return entries_; }
  const std::vector<std::shared_ptr<const api::RecordSource>>& sources() const { return sources_; }
  const TableOptions& table_options() const { return table_options_; }

 private:
  Record entries_;
  std::vector<std::shared_ptr<const api::RecordSource>> sources_;
  TableOptions table_options_;
};

/// An output with its elements, in row order.
struct Value {
  Field field;
  std::vector<double> elements;  ///< The nearest double to each, in the units of its scale.
  std::vector<uint64_t> bits;    ///< Each as the program holds it, zero-extended: exact for an unsigned type.

  /// An element's bits, with their sign if the type has one.
  int64_t integer(size_t element = 0) const;
  /// All of it, exactly, as the command prints and reads it: "3, 4", "19.99", "true", "severe", "hello".
  std::string text() const;

  /// A value unpacks as `[field, elements]`.
  template <size_t kPart>
  auto& get() & {
    return std::get<kPart>(std::tie(field, elements));
  }
  template <size_t kPart>
  const auto& get() const& {
    return std::get<kPart>(std::tie(field, elements));
  }
  template <size_t kPart>
  auto&& get() && {
    return std::move(get<kPart>());
  }
};

struct Fault {
  uint32_t line = 0;    ///< In the main source file.
  std::string message;  ///< Ready to print. Only a simulation knows more than the line.
};

/// What a program made of one record.
struct Outcome {
  uint64_t record = 0;         ///< From 0.
  uint64_t records = 1;        ///< How many there are in all.
  std::vector<Value> outputs;  ///< In the order declared; after a fault they have no elements.
  std::optional<Fault> fault;

  /// An output, or its elements. Both throw `ValueError` for an unknown name, or after a fault.
  const Value& value(std::string_view name) const;
  const std::vector<double>& at(std::string_view name) const;
};

/// Takes outcomes in the order of their records.
using OutcomeSink = std::function<void(const Outcome&)>;

/// Takes a message that is ready to print, with no last newline.
using MessageSink = std::function<void(std::string_view)>;

enum class Format : uint8_t { Text, Json, Csv };

/// The lines that the command prints for an outcome; the first record brings the CSV header.
std::string to_string(const Outcome& outcome, Format format = Format::Text);

}  // namespace lutra

template <>
struct std::tuple_size<lutra::Value> : std::integral_constant<size_t, 2> {};
template <size_t kPart>
struct std::tuple_element<kPart, lutra::Value>
    : std::tuple_element<kPart, std::tuple<lutra::Field, std::vector<double>>> {};
