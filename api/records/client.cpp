#include "api/records/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/fields.h"
#include "api/records/record_file.h"
#include "api/sealed/status.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "runtime/keys.h"

namespace lutra {
namespace api {
namespace {

/// A batch ends at about this many clear bytes, which encrypt to a megabyte or two.
constexpr size_t kBatchBytes = 4096;

struct ClearRecord {
  vm::Layout layout;
  std::vector<uint8_t> bytes;
};

/// The variables that a file will hold: the secret inputs of which some record gives something.
std::vector<uint32_t> variables_given(const isa::Object& object, RecordStream& records) {
  std::vector<bool> is_given(object.variables.size());
  for (uint64_t left = records.count(); left > 0; --left) {
    const Assignment& record = records.next();
    for (size_t index = 0; index < is_given.size(); ++index)
      is_given[index] = is_given[index] || !record.given[index].empty();
  }
  records.rewind();
  std::vector<uint32_t> variables;
  for (uint32_t index = 0; index < is_given.size(); ++index) {
    if (is_given[index] && is_secret_input(object.variables[index].storage)) variables.push_back(index);
  }
  return variables;
}

/// Each run of consecutive elements that are given becomes one placement.
ClearRecord lay_out(const Assignment& assignment, std::span<const uint32_t> variables,
                    std::span<const Field> fields) {
  ClearRecord record;
  for (uint32_t field = 0; field < fields.size(); ++field) {
    const std::vector<bool>& given = assignment.given[variables[field]];
    const std::vector<uint64_t>& elements = assignment.elements[variables[field]];
    const unsigned width = bytes_per_element(fields[field].type);
    for (auto start = std::find(given.begin(), given.end(), true); start != given.end();) {
      const auto end = std::find(start, given.end(), false);
      const uint32_t first = start - given.begin();
      const uint32_t count = end - start;
      record.bytes.resize(vm::next_place(record.bytes.size(), count * width));
      record.layout.placements.push_back({field, first, count, static_cast<uint32_t>(record.bytes.size())});
      for (const uint64_t bits : std::span(elements).subspan(first, count)) {
        for (unsigned byte = 0; byte < width; ++byte) record.bytes.push_back(bits >> 8 * byte & 0xff);
      }
      start = std::find(end, given.end(), true);
    }
  }
  record.layout.bytes = record.bytes.size();
  return record;
}

/// Gathers clear records into batches, and encrypts and writes each as it fills.
class Batcher {
 public:
  Batcher(const EncryptionKey& key, RecordWriter& writer) : key_(key), writer_(writer) {}

  void add(ClearRecord record) {
    if (records_ == kMaxBatchRecords || bytes_.size() >= kBatchBytes || !same_shape(layout_, record.layout))
      flush();
    layout_ = std::move(record.layout);
    bytes_.resize(vm::next_place(bytes_.size(), record.bytes.size()));
    bytes_.insert(bytes_.end(), record.bytes.begin(), record.bytes.end());
    ++records_;
  }

  void flush() {
    if (records_ == 0) return;
    const auto encrypt = [&](const auto& key) {
      return runtime::lhe::Bundle::encrypt(key.material(), bytes_);
    };
    writer_.write({records_, layout_, std::visit(encrypt, key_)});
    records_ = 0;
    bytes_.clear();
  }

 private:
  const EncryptionKey& key_;
  RecordWriter& writer_;
  vm::Layout layout_;
  std::vector<uint8_t> bytes_;
  uint32_t records_ = 0;
};

std::vector<uint64_t> elements_at(std::span<const uint8_t> bytes, size_t count, unsigned width) {
  std::vector<uint64_t> elements(count);
  for (size_t index = 0; index < count; ++index) std::memcpy(&elements[index], &bytes[width * index], width);
  return elements;
}

}  // namespace

Outcome read_outcome(std::span<const uint8_t> record, const vm::Layout& layout,
                     std::span<const Field> fields) {
  Outcome outcome;
  if (layout.fault) {
    const std::vector<uint64_t> words = elements_at(record.subspan(*layout.fault), vm::kFaultBytes / 2, 2);
    const uint32_t line = words[1] | words[2] << 16;
    if (words[0] != 0) outcome.fault = Fault{line, fmt::format("the program faulted at line {}", line)};
  }
  for (const vm::Placement& placement : layout.placements) {
    const Field& field = fields[placement.variable];
    const size_t count = outcome.fault ? 0 : placement.count;
    outcome.outputs.push_back(
        decode(field, elements_at(record.subspan(placement.byte), count, bytes_per_element(field.type))));
  }
  apply_status(outcome);
  for (Value& value : outcome.outputs) value.bits.resize(value.elements.size());
  return outcome;
}

void encrypt_records(const isa::Object& object, const EncryptionKey& key, RecordStream& records,
                     Destination& destination, const std::stop_token& stop) {
  RecordHeader header = std::visit(
      [](const auto& it) {
        return RecordHeader{files::Kind::Inputs, it.material().id(), it.material().parameters()};
      },
      key);
  header.records = records.count();
  header.skipped = records.skipped();
  const std::vector<uint32_t> variables = variables_given(object, records);
  const auto is_needed = [](isa::Storage storage) {
    return is_secret_input(storage) && !is_optional(storage);
  };
  if (variables.empty() && std::ranges::any_of(object.variables, is_needed, &isa::Variable::storage)) {
    throw ValueError("there is nothing to encrypt: no value is given for any secret input");
  }
  for (const uint32_t variable : variables) header.fields.push_back(field_of(object.variables[variable]));

  RecordWriter writer(destination, header);
  Batcher batcher(key, writer);
  for (uint64_t left = records.count(); left > 0; --left) {
    if (stop.stop_requested()) throw Stopped("encryption was stopped");
    batcher.add(lay_out(records.next(), variables, header.fields));
  }
  batcher.flush();
  writer.commit();
}

}  // namespace api

void Machine::encrypt(const Program& program, const EncryptionKey& key, const Values& values,
                      Destination& destination, const EncryptOptions& options) const {
  const api::Needs needs = {options.partial ? api::Need::Optional : api::Need::Required, api::Need::Ignored};
  api::RecordStream records(program.object(), values, needs, options_.warn);
  execute([&] { api::encrypt_records(program.object(), key, records, destination, options.stop); });
}

void Machine::decrypt(const SecretKey& key, const Ciphertext& result, const OutcomeSink& sink) const {
  const api::RecordFile& file = result.file();
  file.reader().expect_kind({files::Kind::Result});
  file.expect_key(key.material().id(), key.material().parameters(), key.name());
  uint64_t record = 0;
  for (files::Reader reader = file.reader(); reader.remaining() > 0;) {
    const api::Batch batch = file.read_batch(reader);
    const std::vector<uint8_t> bytes = in_arena([&] { return batch.bundle.decrypt(key.material()); });
    const std::vector<uint64_t> starts = api::record_starts(batch.records, batch.layout.bytes);
    for (const uint64_t start : std::span(starts).first(batch.records)) {
      Outcome outcome = api::read_outcome(std::span(bytes).subspan(start), batch.layout, result.fields());
      outcome.record = record++;
      outcome.records = result.records();
      sink(outcome);
    }
  }
}

}  // namespace lutra
