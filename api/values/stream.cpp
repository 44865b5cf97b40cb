#include "api/values/stream.h"

#include <fmt/core.h>

#include "lutra/error.h"

namespace lutra::api {
namespace {

template <class Action>
auto at_place_of(const RecordCursor& cursor, const Action& action) {
  try {
    return action();
  } catch (const ValueError& error) {
    throw ValueError(fmt::format("{}: {}", cursor.where(), error.what()));
  }
}

bool read_record(RecordCursor& cursor, Assignment& assignment) {
  return at_place_of(cursor, [&] { return cursor.next(assignment); });
}

}  // namespace

void RecordCount::join(const std::string& name, uint64_t count) {
  if (count == 1 || count == count_) return;
  if (count_ != 1) {
    throw ValueError(
        fmt::format("{} has {} records, but {} has {}; to be joined, each needs the same count or one", name,
                    count, name_, count_));
  }
  count_ = count;
  name_ = name;
}

RecordStream::RecordStream(const isa::Object& object, const Values& values, Needs needs,
                           const MessageSink& warn)
    : binder_(object, needs), shared_(binder_.empty()) {
  for (const Entry& entry : values.entries()) binder_.bind(entry, shared_);
  for (const auto& source : values.sources()) {
    const uint64_t records = count_records(*source, warn);
    count_.join(source->name(), records);
    if (records == 1) {
      read_record(*source->open(binder_, {}), shared_);
    } else {
      sources_.push_back(source.get());
    }
  }
  if (sources_.empty()) {
    binder_.require_complete(shared_, true);
    return;
  }
  rewind();
  while (position_ < count()) next();
  rewind();
}

uint64_t RecordStream::count_records(const RecordSource& source, const MessageSink& warn) const {
  const auto cursor = source.open(binder_, warn);
  uint64_t records = 0;
  for (Assignment scratch = binder_.empty(); read_record(*cursor, scratch); scratch = binder_.empty())
    ++records;
  if (records == 0) throw ValueError(fmt::format("{}: there are no records", source.name()));
  return records;
}

const Assignment& RecordStream::next() {
  if (sources_.empty()) return shared_;
  current_ = shared_;
  for (const auto& cursor : cursors_) {
    if (!read_record(*cursor, current_))
      throw ValueError(cursor->where() + ": it changed while it was being read");
  }
  at_place_of(*cursors_.front(), [&] { binder_.require_complete(current_, position_ == 0); });
  ++position_;
  return current_;
}

void RecordStream::rewind() {
  cursors_.clear();
  for (const RecordSource* source : sources_) cursors_.push_back(source->open(binder_, {}));
  position_ = 0;
}

}  // namespace lutra::api
