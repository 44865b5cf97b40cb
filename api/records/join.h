#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/records/record_file.h"
#include "api/values/stream.h"
#include "lutra/machine.h"

namespace lutra::api {

/// Which of a program's secret inputs each field of a file gives, matched by name.
class FieldMap {
 public:
  /// Throws `ValueError` for a type, length or meaning that differs. `file` names the file in it.
  FieldMap(const isa::Object& object, std::span<const Field> fields, const std::string& file);

  bool is_used(size_t field) const { return variables_[field].has_value(); }
  /// The layout over the program's variables, without what the program does not take.
  vm::Layout translate(const vm::Layout& layout, bool with_state = true) const;

 private:
  const isa::Object* object_;
  std::vector<std::optional<uint32_t>> variables_;
};

/// Everything that one record of a run is given.
struct JoinedRecord {
  vm::Memory publics;
  std::vector<vm::Layout> layouts;  ///< Over the program's variables.
  std::vector<EncryptedRecord> parts;
};

/// Pairs the records of input files and public values by position. When folding, only the first record has
/// its `.state`.
class Joiner {
 public:
  /// Whether a secret input may be in no file, as it may for `cost`.
  enum class Gaps : uint8_t { Refused, Allowed };

  /// Checks that every record has each secret input exactly once. The arguments must outlive this.
  Joiner(const isa::Object& object, const std::vector<Ciphertext>& inputs, RecordStream& publics, bool fold,
         const MessageSink& warn, Gaps gaps = Gaps::Refused);

  uint64_t count() const { return count_.count(); }
  /// For the result: the rows of the clear table that have no record.
  const std::vector<uint64_t>& skipped() const { return skipped_; }
  JoinedRecord next();
  void rewind();

 private:
  void join_skipped(const std::string& name, const std::vector<uint64_t>& skipped);
  void check_coverage(const JoinedRecord& record) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  const isa::Object& object_;
  const std::vector<Ciphertext>& inputs_;
  RecordStream& publics_;
  bool fold_;
  Gaps gaps_;
  RecordCount count_;
  std::vector<uint64_t> skipped_;
  std::vector<FieldMap> maps_;
  std::vector<BatchCursor> cursors_;
  uint64_t position_ = 0;
};

}  // namespace lutra::api
