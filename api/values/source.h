#pragma once

#include <memory>
#include <string>

#include "api/values/binder.h"
#include "api/values/element.h"
#include "api/values/text_file.h"

namespace lutra::api {

/// One pass over the records of a source.
class RecordCursor {
 public:
  virtual ~RecordCursor() = default;
  /// Binds the next record's values; false at the end. A `ValueError` leaves its place to `where`. After a
  /// `BadValue`, the next call goes on with the next record.
  virtual bool next(Assignment& assignment) = 0;
  /// The place of the record or value last read, as the start of a message.
  virtual std::string where() const = 0;
  /// Whether each record names its own values, so that one which is left out is a gap.
  virtual bool may_omit() const { return true; }
};

/// Clear records that can be read any number of times.
class RecordSource {
 public:
  virtual ~RecordSource() = default;
  virtual std::string name() const = 0;
  /// The source and `binder` must outlive the cursor. `warn` may be empty.
  virtual std::unique_ptr<RecordCursor> open(const Binder& binder, const MessageSink& warn) const = 0;
};

std::unique_ptr<RecordCursor> open_json(const TextFile& file, const Binder& binder, const MessageSink& warn);
std::unique_ptr<RecordCursor> open_csv(const TextFile& file, const Binder& binder, const MessageSink& warn);
/// All of a table's rows as one record.
std::shared_ptr<const RecordSource> by_columns(std::shared_ptr<const RecordSource> rows);

/// The bad rows of a table, each of which is dropped with a warning, or counts towards one refusal.
class BadRows {
 public:
  BadRows(const TableOptions& options, MessageSink warn)
      : skips_(options.skip_bad_rows), warn_(std::move(warn)) {}

  void add(const std::string& place, const BadValue& error);
  bool refuses() const { return count_ > 0 && !skips_; }
  /// The first one's place and cause, and what can be done.
  const std::string& place() const { return place_; }
  std::string cause() const;

 private:
  bool skips_;
  MessageSink warn_;
  uint64_t count_ = 0;
  std::string place_;
  std::string cause_;
};

}  // namespace lutra::api
