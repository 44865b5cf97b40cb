#pragma once

#include <memory>
#include <string>

#include "api/values/binder.h"
#include "files/contents.h"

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

/// `text` is `contents` without its byte-order mark.
std::unique_ptr<RecordCursor> open_json(const files::Contents& contents, std::string_view text,
                                        const Binder& binder);
std::unique_ptr<RecordCursor> open_csv(const files::Contents& contents, std::string_view text,
                                       const Binder& binder, const MessageSink& warn);

/// Lets go of what a reader has passed, so that a long file takes no more memory than a short one.
class Trail {
 public:
  explicit Trail(const files::Contents& contents) : contents_(&contents), behind_(contents.bytes().data()) {}

  void advance_to(const char* position) {
    constexpr ptrdiff_t kStride = 1 << 20;
    const auto* now = reinterpret_cast<const uint8_t*>(position);
    if (now - behind_ < kStride) return;
    contents_->release({behind_, now});
    behind_ = now;
  }

 private:
  const files::Contents* contents_;
  const uint8_t* behind_;
};

}  // namespace lutra::api
