#pragma once

#include <memory>
#include <string>

#include "api/values/binder.h"
#include "api/values/text_file.h"

namespace lutra::api {

/// One pass over the records of a source.
class RecordCursor {
 public:
  virtual ~RecordCursor() = default;
  /// Binds the next record's values; false at the end. A `ValueError` leaves its place to `where`.
  virtual bool next(Assignment& assignment) = 0;
  /// The place of the record or value last read, as the start of a message.
  virtual std::string where() const = 0;
};

/// Clear records that can be read any number of times.
class RecordSource {
 public:
  virtual ~RecordSource() = default;
  virtual std::string name() const = 0;
  /// The source and `binder` must outlive the cursor. `warn` may be empty.
  virtual std::unique_ptr<RecordCursor> open(const Binder& binder, const MessageSink& warn) const = 0;
};

std::unique_ptr<RecordCursor> open_json(const TextFile& file, const Binder& binder);
std::unique_ptr<RecordCursor> open_csv(const TextFile& file, const Binder& binder, const MessageSink& warn);

}  // namespace lutra::api
