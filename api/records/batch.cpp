#include "api/records/batch.h"

#include <algorithm>
#include <tuple>

#include "api/fields.h"
#include "runtime/lhe/noise.h"

namespace lutra::api {
namespace {

/// Padding to pages less than doubles a program's variables.
constexpr uint32_t kMaxRecordBytes = 4 * isa::kMaxVariableBytes;

vm::Layout read_layout(files::Reader& reader) {
  vm::Layout layout;
  layout.bytes = reader.read<uint32_t>();
  layout.placements.resize(reader.read_count(4 * sizeof(uint32_t)));
  for (vm::Placement& placement : layout.placements) {
    placement = {reader.read<uint32_t>(), reader.read<uint32_t>(), reader.read<uint32_t>(),
                 reader.read<uint32_t>()};
  }
  if (reader.read_flag()) layout.fault = reader.read<uint32_t>();
  return layout;
}

/// Placements come in the order of their fields, elements and bytes, and the fault comes last.
void check_layout(const files::Reader& reader, const vm::Layout& layout, std::span<const Field> fields,
                  bool is_result) {
  reader.require(layout.bytes <= kMaxRecordBytes, "a record is too large");
  uint64_t used = 0;
  const auto take = [&](uint64_t byte, uint64_t size) {
    reader.require(byte >= used && byte == vm::next_place(byte, size) && byte + size <= layout.bytes,
                   "a value is misplaced in its record");
    used = byte + size;
  };
  std::pair<uint32_t, uint32_t> next = {0, 0};
  for (const auto& [index, element, count, byte] : layout.placements) {
    reader.require(index < fields.size() && count > 0 && uint64_t{element} + count <= fields[index].length &&
                       std::pair(index, element) >= next,
                   "elements are repeated or outside their variable");
    reader.require(!is_result || count == fields[index].length, "an output is incomplete");
    take(byte, count * bytes_per_element(fields[index].type));
    next = {index, element + count};
  }
  reader.require(!is_result || layout.placements.size() == fields.size(), "an output is missing");
  reader.require(is_result || !layout.fault, "an input has a fault");
  if (layout.fault) take(*layout.fault, vm::kFaultBytes);
}

}  // namespace

std::vector<uint64_t> record_starts(uint32_t records, uint32_t bytes) {
  std::vector<uint64_t> starts;
  uint64_t end = 0;
  for (uint32_t record = 0; record < records; ++record) {
    starts.push_back(vm::next_place(end, bytes));
    end = starts.back() + bytes;
  }
  starts.push_back(end);
  return starts;
}

bool same_shape(const vm::Layout& first, const vm::Layout& second) {
  const auto parts = [](const vm::Placement& it) {
    return std::tuple(it.variable, it.element, it.count, it.byte);
  };
  return first.bytes == second.bytes && first.fault == second.fault && first.fresh == second.fresh &&
         std::ranges::equal(first.placements, second.placements, {}, parts, parts);
}

void write_batch(files::Writer& writer, const Batch& batch) {
  writer.write<uint32_t>(batch.records);
  writer.write<uint32_t>(batch.layout.bytes);
  writer.write<uint32_t>(batch.layout.placements.size());
  for (const auto& [field, element, count, byte] : batch.layout.placements) {
    writer.write_span(std::array{field, element, count, byte});
  }
  writer.write_flag(batch.layout.fault.has_value());
  if (batch.layout.fault) writer.write<uint32_t>(*batch.layout.fault);
  batch.bundle.write(writer);
}

Batch read_batch(files::Reader& reader, std::span<const Field> fields, bool is_result,
                 const runtime::lhe::Parameters& parameters) {
  Batch batch{reader.read<uint32_t>(), read_layout(reader), runtime::lhe::Bundle::read(reader)};
  reader.require(batch.records >= 1 && batch.records <= kMaxBatchRecords,
                 "a batch has too many records, or none");
  check_layout(reader, batch.layout, fields, is_result);
  reader.require(record_starts(batch.records, batch.layout.bytes).back() <= batch.bundle.bytes(),
                 "its records are larger than their ciphertext");
  reader.require(batch.bundle.fresh() != is_result, "a ciphertext is of the wrong kind");
  const runtime::lhe::NoiseModel model = runtime::lhe::noise_model(parameters);
  reader.require(batch.bundle.noise() <= (is_result ? model.limit : model.fresh),
                 "a noise bound is too large");
  batch.layout.fresh = batch.bundle.fresh();
  // With one bound for both kinds of key, a run does the work that `cost` predicts.
  batch.layout.noise = is_result ? batch.bundle.noise() : model.fresh;
  return batch;
}

}  // namespace lutra::api
