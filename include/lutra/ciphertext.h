#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lutra/values.h"

namespace lutra {

namespace api {
class RecordFile;
class RecordWriter;
}  // namespace api

class Release;

/// A value of a file, or a structure with all of its members, and the name that it is to have.
struct Pick {
  std::string name;
  std::string new_name;  ///< Empty to keep its own.
};

/// Encrypted records: the inputs or the result of a run. One that comes from a file stays there and is
/// read a batch at a time. It never changes, and copies share it.
class Ciphertext {
 public:
  /// Throws `FileError` for a file that is damaged or of another kind.
  static Ciphertext load(const std::string& path);
  /// Takes the bytes of such a file; `name` stands for it in messages.
  static Ciphertext from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<ciphertext>");

  /// Only `force` lets it replace a key.
  void save(const std::string& path, bool force = false) const;
  std::vector<uint8_t> to_bytes() const;

  uint64_t records() const;
  const std::vector<Field>& fields() const;
  /// The rows of the clear table, from 0, that were dropped as bad and so have no record.
  const std::vector<uint64_t>& skipped_rows() const;

  /// A view with only these values, and the fault, so that one run's `payee` can be the next one's `payer`.
  /// It cannot be saved. Throws `ValueError` for a name that is unknown or given twice.
  Ciphertext pick(const std::vector<Pick>& picks) const;

  /// For the library's own use.
  const api::RecordFile& file() const { return *file_; }

 private:
  explicit Ciphertext(api::RecordFile file);

  std::shared_ptr<const api::RecordFile> file_;
};

/// Prints a result as CSV, with each outcome after its row of the clear table that it was computed from.
class Beside {
 public:
  /// Throws `ValueError` unless the table has a row for each record, and for each that was skipped as bad.
  Beside(const std::string& table, const Ciphertext& result);
  Beside(const std::string& table, const Release& release);

  /// Takes each outcome in turn. The first brings the header.
  std::string row_of(const Outcome& outcome);

 private:
  struct Table;

  std::shared_ptr<Table> table_;
};

/// Where encrypted records are written, as they are made.
class Destination {
 public:
  /// Memory.
  Destination() = default;
  /// A file, which appears whole or not at all. Only `force` lets it replace a key.
  explicit Destination(std::string path, bool force = false) : path_(std::move(path)), force_(force) {}

  const std::optional<std::string>& path() const { return path_; }
  /// What was written last. Throws `FileError` if nothing was.
  Ciphertext ciphertext() const;

 private:
  friend class api::RecordWriter;

  std::optional<std::string> path_;
  bool force_ = false;
  std::optional<Ciphertext> memory_;
};

}  // namespace lutra
