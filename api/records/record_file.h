#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/records/batch.h"
#include "lutra/ciphertext.h"

namespace lutra::api {

/// What an input or result file says ahead of its batches.
struct RecordHeader {
  files::Kind kind = files::Kind::Inputs;
  files::KeyId key = {};
  runtime::lhe::Parameters parameters;
  std::vector<Field> fields;
  uint64_t records = 0;
  std::vector<uint64_t>
      skipped;  ///< The rows of the clear table that were dropped as bad, from 0 and rising.
};

/// An input or result file, all of which has been checked.
class RecordFile {
 public:
  explicit RecordFile(files::Reader reader);

  const RecordHeader& header() const { return header_; }
  /// At the first batch.
  const files::Reader& reader() const { return reader_; }
  Batch read_batch(files::Reader& reader) const;

  /// Refuses the file unless it was made under this key, which `owner` names.
  void expect_key(const files::KeyId& key, const runtime::lhe::Parameters& parameters,
                  const std::string& owner) const;

  /// A view with only these fields, in the file's order, and any status of a sealed program.
  RecordFile pick(std::span<const Pick> picks) const;
  bool is_picked() const { return view_.has_value(); }
  /// The file's checksum, and for a view also what was picked.
  files::Digest digest() const;

 private:
  struct View {
    std::vector<Field> stored;
    std::vector<uint32_t> sources;  ///< Which of those each field of the header is.

    vm::Layout apply(const vm::Layout& layout) const;
  };

  files::Reader reader_;
  RecordHeader header_;
  std::optional<View> view_;
};

/// One encrypted record. It keeps its batch in memory.
struct EncryptedRecord {
  std::shared_ptr<const Batch> batch;
  uint64_t byte = 0;
};

/// One pass over a file's records, which holds one batch at a time. A file's only record comes again and
/// again.
class BatchCursor {
 public:
  explicit BatchCursor(const RecordFile& file) : file_(&file), reader_(file.reader()) {}

  EncryptedRecord next();

 private:
  const RecordFile* file_;
  files::Reader reader_;
  std::shared_ptr<const Batch> batch_;
  std::vector<uint64_t> starts_;
  uint32_t position_ = 0;
};

/// Streams batches to a destination. A bad path is refused at once, before the work that fills the file.
class RecordWriter {
 public:
  RecordWriter(Destination& destination, const RecordHeader& header);

  void write(const Batch& batch) { write_batch(*writer_, batch); }
  /// Appends the batches written so far to another file.
  void copy_batches(files::Writer& other) const { writer_->copy_to(other, first_batch_); }
  void commit();

 private:
  Destination& destination_;
  std::vector<uint8_t> memory_;
  std::optional<files::Writer> writer_;
  uint64_t first_batch_ = 0;
};

/// The start of the payload of inputs, a result or a release.
void write_record_header(files::Writer& writer, const RecordHeader& header);
RecordHeader read_record_header(files::Reader& reader);

/// Copies the file that `reader` reads. Only `force` lets it replace a key.
void save_copy(const files::Reader& reader, const std::string& path, bool force);

void write_fields(files::Writer& writer, std::span<const Field> fields);
/// Refuses a list that no program could have declared.
std::vector<Field> read_fields(files::Reader& reader);

}  // namespace lutra::api
