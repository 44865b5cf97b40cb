#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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

/// One value that is given to a program.
struct Entry {
  std::string name;  ///< A variable, or one element as in "bids[2]".
  /// The elements, or text in any form that the command takes: "1,2,3", "hex:0a0b", "text:hello".
  std::variant<std::vector<double>, std::string> value;
};

using Record = std::vector<Entry>;

/// The clear inputs of one or many records. Sources of many records pair by position, and whatever has
/// a single record applies to all. Values are checked when they meet a program, with a `ValueError`.
class Values {
 public:
  Values& set(std::string name, double number);
  Values& set(std::string name, std::vector<double> elements);
  /// Takes "name=value", as on the command line.
  Values& parse(std::string_view assignment);
  /// JSON (an object, an array of objects, or an object a line) or CSV. Records are read as they are needed.
  Values& add_file(const std::string& path);
  /// `record` is called with 0 to `count` - 1 in order, several times over, and must repeat itself.
  Values& add_records(uint64_t count, std::function<Record(uint64_t)> record);

  const Record& entries() const { return entries_; }
  const std::vector<std::shared_ptr<const api::RecordSource>>& sources() const { return sources_; }

 private:
  Record entries_;
  std::vector<std::shared_ptr<const api::RecordSource>> sources_;
};

/// An output with its elements. A double holds every value of every type exactly.
struct Value {
  Field field;
  std::vector<double> elements;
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

  /// The elements of an output. Throws `ValueError` for an unknown name, or after a fault.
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
