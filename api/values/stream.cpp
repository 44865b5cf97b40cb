#include "api/values/stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "lutra/error.h"

namespace lutra::api {
namespace {

[[noreturn]] void refuse_at(const std::string& place, std::string_view cause) {
  throw ValueError(fmt::format("{}: {}", place, cause));
}

/// A bad value goes into `fault`, and its record counts as read.
bool read_record(RecordCursor& cursor, Assignment& assignment, std::optional<BadValue>& fault) {
  try {
    return cursor.next(assignment);
  } catch (const BadValue& error) {
    fault = error;
    return true;
  } catch (const ValueError& error) {
    refuse_at(cursor.where(), error.what());
  }
}

}  // namespace

void BadRows::add(const std::string& place, const BadValue& error) {
  if (skips_ && warn_) warn_(fmt::format("{}: warning: skipping this row: {}", place, error.what()));
  if (count_++ > 0) return;
  place_ = place;
  cause_ = error.what();
}

std::string BadRows::cause() const {
  const std::string more = count_ == 1   ? "No other row is"
                           : count_ == 2 ? "1 more row is"
                                         : fmt::format("{} more rows are", count_ - 1);
  return fmt::format("{}\n{} bad. --missing NAME=VALUE fills gaps, and --skip-bad-rows drops bad rows.",
                     cause_, more);
}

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
    : binder_(object, needs, values.table_options()), shared_(binder_.empty()) {
  for (const Entry& entry : values.entries()) binder_.bind(entry, shared_);
  for (const auto& source : values.sources()) {
    const uint64_t rows = count_rows(*source, warn);
    rows_.join(source->name(), rows);
    if (rows == 1) {
      read_shared(*source, warn);
    } else {
      sources_.push_back(source.get());
    }
  }
  Clamped clamped = std::exchange(shared_.clamped, {});
  if (sources_.empty()) {
    if (may_omit_) binder_.fill_absent(shared_, true);
    binder_.require_complete(shared_, true);
  } else {
    check_rows(clamped, warn);
  }
  warn_of(clamped, warn);
}

uint64_t RecordStream::count_rows(const RecordSource& source, const MessageSink& warn) const {
  const auto cursor = source.open(binder_, warn);
  uint64_t rows = 0;
  std::optional<BadValue> fault;
  for (Assignment scratch = binder_.empty(); read_record(*cursor, scratch, fault); scratch = binder_.empty())
    ++rows;
  if (rows == 0) refuse_at(source.name(), "there are no records");
  return rows;
}

void RecordStream::read_shared(const RecordSource& source, const MessageSink& warn) {
  const auto cursor = source.open(binder_, {});
  std::optional<BadValue> fault;
  read_record(*cursor, shared_, fault);
  may_omit_ = may_omit_ || cursor->may_omit();
  if (!fault) return;
  // To drop the only row would leave nothing to do.
  if (!fault->is_gap()) refuse_at(cursor->where(), fault->what());
  BadRows bad({}, warn);
  bad.add(cursor->where(), *fault);
  refuse_at(bad.place(), bad.cause());
}

void RecordStream::check_rows(Clamped& clamped, const MessageSink& warn) {
  rewind();
  may_omit_ = std::ranges::any_of(cursors_, [](const auto& cursor) { return cursor->may_omit(); });
  BadRows bad(binder_.options(), warn);
  for (uint64_t row = 0; row < rows_.count(); ++row) {
    if (const auto fault = read_row()) {
      bad.add(fault->first, fault->second);
      skipped_.push_back(row);
      continue;
    }
    for (const auto& [variable, count] : current_.clamped) clamped[variable] += count;
  }
  if (bad.refuses()) refuse_at(bad.place(), bad.cause());
  if (count() == 0) refuse_at(sources_.front()->name(), "there are no records, since every row is bad");
  rewind();
  if (count() > 1) return;
  shared_ = next();
  sources_.clear();
  cursors_.clear();
}

std::optional<std::pair<std::string, BadValue>> RecordStream::read_row() {
  current_ = shared_;
  std::optional<std::pair<std::string, BadValue>> first;
  for (const auto& cursor : cursors_) {
    std::optional<BadValue> fault;
    if (!read_record(*cursor, current_, fault))
      refuse_at(cursor->where(), "it changed while it was being read");
    if (fault && !first) first.emplace(cursor->where(), *fault);
  }
  if (first) return first;
  try {
    if (may_omit_) binder_.fill_absent(current_, position_ == 0);
    binder_.require_complete(current_, position_ == 0);
  } catch (const ValueError& error) {
    if (!may_omit_) refuse_at(cursors_.front()->where(), error.what());
    return std::pair(cursors_.front()->where(), BadValue(error.what(), true));
  }
  ++position_;
  return std::nullopt;
}

void RecordStream::warn_of(const Clamped& clamped, const MessageSink& warn) const {
  if (!warn || clamped.empty()) return;
  uint64_t total = 0;
  std::vector<std::string_view> names;
  for (const auto& [variable, count] : clamped) {
    total += count;
    names.push_back(binder_.inputs().at(variable).name);
  }
  warn(fmt::format("warning: {} value{} of {} {} out of range, and clamped to the nearer end", total,
                   total == 1 ? "" : "s", fmt::join(names, ", "), total == 1 ? "was" : "were"));
}

const Assignment& RecordStream::next() {
  if (sources_.empty()) return shared_;
  while (const auto fault = read_row()) {
    if (skipped_.empty()) refuse_at(fault->first, fault->second.what());
  }
  return current_;
}

void RecordStream::rewind() {
  cursors_.clear();
  for (const RecordSource* source : sources_) cursors_.push_back(source->open(binder_, {}));
  position_ = 0;
}

}  // namespace lutra::api
