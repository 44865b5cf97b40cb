#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/values/source.h"

namespace lutra::api {

/// How many records some joined sources make: they pair by position, and a single record applies to all.
class RecordCount {
 public:
  /// Throws `ValueError` if `count` does not go with those before it.
  void join(const std::string& name, uint64_t count);
  uint64_t count() const { return count_; }

 private:
  uint64_t count_ = 1;
  std::string name_;  ///< Of the source that set the count.
};

/// `Values` as a sequence of checked records, with one in memory at a time.
class RecordStream {
 public:
  /// Reads everything through first, so that a bad record is found before work starts on any.
  /// `object` and `values` must outlive this.
  RecordStream(const isa::Object& object, const Values& values, Needs needs, const MessageSink& warn = {});
  RecordStream(const RecordStream&) = delete;
  RecordStream& operator=(const RecordStream&) = delete;

  uint64_t count() const { return rows_.count() - skipped_.size(); }
  /// The rows that were dropped as bad, from 0.
  const std::vector<uint64_t>& skipped() const { return skipped_; }
  /// Call it `count()` times, or as often as wanted if that is 1.
  const Assignment& next();
  void rewind();

 private:
  using Clamped = decltype(Assignment::clamped);

  uint64_t count_rows(const RecordSource& source, const MessageSink& warn) const;
  void read_shared(const RecordSource& source, const MessageSink& warn);
  void check_rows(Clamped& clamped, const MessageSink& warn);
  /// Reads a row of each source into `current_`, and gives what is bad in it.
  std::optional<std::pair<std::string, BadValue>> read_row();
  void warn_of(const Clamped& clamped, const MessageSink& warn) const;

  Binder binder_;
  RecordCount rows_;
  Assignment shared_;  ///< What applies to all records.
  Assignment current_;
  std::vector<const RecordSource*> sources_;  ///< Those of many records.
  std::vector<std::unique_ptr<RecordCursor>> cursors_;
  bool may_omit_ = false;
  std::vector<uint64_t> skipped_;
  uint64_t position_ = 0;  ///< In good records.
};

}  // namespace lutra::api
