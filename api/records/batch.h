#pragma once

#include <memory>
#include <span>
#include <vector>

#include "files/reader.h"
#include "files/writer.h"
#include "lutra/values.h"
#include "runtime/lhe/bundle.h"
#include "runtime/lhe/parameters.h"
#include "vm/job.h"

namespace lutra::api {

inline constexpr uint32_t kMaxBatchRecords = 2048;

/// Records of one layout that share an encrypted byte string.
struct Batch {
  uint32_t records = 0;
  vm::Layout layout;  ///< Its placements count the file's fields, and not a program's variables.
  runtime::lhe::Bundle bundle;
};

/// Where each of `records` records of `bytes` bytes starts, and then where the last one ends.
std::vector<uint64_t> record_starts(uint32_t records, uint32_t bytes);

/// Whether records of both layouts are read alike, noise apart.
bool same_shape(const vm::Layout& first, const vm::Layout& second);

void write_batch(files::Writer& writer, const Batch& batch);

/// Refuses placements that overlap or lie outside their field or record, and, in a result, a field that is
/// not given whole.
Batch read_batch(files::Reader& reader, std::span<const Field> fields, bool is_result,
                 const runtime::lhe::Parameters& parameters);

}  // namespace lutra::api
