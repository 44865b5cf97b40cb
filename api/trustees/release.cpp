// The server's step: the chosen bytes of a result go into the wide ring.
#include <fmt/core.h>

#include <algorithm>

#include "api/fields.h"
#include "api/keys.h"
#include "api/trustees/files.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "runtime/trustees/wide_key.h"
#include "sealed/interpreter.h"

namespace lutra {
namespace api {
namespace {

/// The named outputs or all, but never the saved registers of a sealed program.
RecordFile released_outputs(const RecordFile& result, std::vector<std::string> names) {
  if (names.empty()) {
    for (const Field& field : result.header().fields) {
      if (!sealed::is_own_name(field.name)) names.push_back(field.name);
    }
  }
  std::vector<Pick> picks;
  picks.reserve(names.size());
  for (const std::string& name : names) picks.push_back({name});
  return result.pick(picks);
}

/// Where a record's released bytes lie in it, in the order of the release.
std::vector<uint32_t> released_bytes(const vm::Layout& layout, std::span<const Field> fields) {
  std::vector<uint32_t> bytes;
  const auto take = [&](uint32_t first, uint32_t count) {
    for (uint32_t byte = first; byte < first + count; ++byte) bytes.push_back(byte);
  };
  for (const vm::Placement& placement : layout.placements)
    take(placement.byte, placement.count * bytes_per_element(fields[placement.variable].type));
  if (layout.fault) take(*layout.fault, vm::kFaultBytes);
  return bytes;
}

/// One release, checked and ready to write.
class Releaser {
 public:
  Releaser(const ServerKey& key, const Ciphertext& result, const ReleaseOptions& options, unsigned threads)
      : key_(key.material().key),
        outputs_(checked_outputs(key, result.file(), options.names)),
        options_(options),
        header_{outputs_.header(), key_.wide()->quorum()},
        batch_digits_(threads * runtime::trustees::WideKey::kBatch) {
    for (files::Reader reader = outputs_.reader(); reader.remaining() > 0;) {
      const Batch batch = outputs_.read_batch(reader);
      header_.has_fault.insert(header_.has_fault.end(), batch.records, batch.layout.fault ? 1 : 0);
    }
    digits_ = header_.digits();
  }

  void write(files::Writer& writer) {
    header_.write(writer);
    for (files::Reader reader = outputs_.reader(); reader.remaining() > 0;)
      take(outputs_.read_batch(reader), writer);
    flush(writer);
    writer.commit();
  }

 private:
  static RecordFile checked_outputs(const ServerKey& key, const RecordFile& result,
                                    const std::vector<std::string>& names) {
    const runtime::ServerKey& server = key.material().key;
    result.reader().expect_kind({files::Kind::Result});
    result.expect_key(server.id(), server.parameters(), key.name());
    if (server.wide() == nullptr) {
      throw FileError(
          fmt::format("{}: this key was made without trustees, so its results are opened by decrypt; see "
                      "keygen --trustees",
                      key.name()));
    }
    return released_outputs(result, names);
  }

  void take(const Batch& batch, files::Writer& writer) {
    using runtime::lhe::kPageBytes;
    const std::vector<uint32_t> bytes = released_bytes(batch.layout, header_.result.fields);
    const std::vector<uint64_t> starts = record_starts(batch.records, batch.layout.bytes);
    for (const uint64_t start : std::span(starts).first(batch.records)) {
      for (const uint32_t byte : bytes) {
        batch.bundle.page((start + byte) / kPageBytes, page_[0]);
        for (unsigned place = 0; place < kDigitsPerByte; ++place)
          waiting_.push_back(
              runtime::trustees::small_digit(key_, page_[0], (start + byte) % kPageBytes, place));
        if (waiting_.size() >= batch_digits_) flush(writer);
      }
    }
  }

  void flush(files::Writer& writer) {
    for (const auto& leaf : key_.wide()->rotate(waiting_, options_.stop)) write_digit(writer, digit_of(leaf));
    done_ += waiting_.size();
    waiting_.clear();
    if (options_.progress && digits_ > 0)
      options_.progress(static_cast<double>(done_) / static_cast<double>(digits_));
  }

  const runtime::ServerKey& key_;
  RecordFile outputs_;
  const ReleaseOptions& options_;
  ReleaseHeader header_;
  size_t batch_digits_;
  uint64_t digits_ = 0;
  uint64_t done_ = 0;
  runtime::Buffer<runtime::lhe::Leaf> page_{1};
  std::vector<runtime::trustees::SmallDigit> waiting_;
};

}  // namespace
}  // namespace api

std::optional<Quorum> quorum_of(const ServerKey& key) {
  const runtime::trustees::WideKey* wide = key.material().key.wide();
  return wide == nullptr ? std::nullopt : std::optional(wide->quorum());
}

Release Machine::release(const ServerKey& key, const Ciphertext& result,
                         const ReleaseOptions& options) const {
  return in_arena([&] {
    api::Releaser releaser(key, result, options, options_.threads);
    std::vector<uint8_t> bytes;
    files::Writer writer(bytes, files::Kind::Release, key.material().key.id());
    releaser.write(writer);
    return Release::from_bytes(std::move(bytes));
  });
}

void Machine::write_release(const std::string& path, const ServerKey& key, const Ciphertext& result,
                            const ReleaseOptions& options, bool force) const {
  execute([&] {
    api::Releaser releaser(key, result, options, options_.threads);
    files::Writer writer(path, files::Kind::Release, key.material().key.id(), force);
    releaser.write(writer);
  });
}

}  // namespace lutra
