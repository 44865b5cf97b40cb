#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/object.h"
#include "runtime/lhe/ciphertexts.h"
#include "vm/dispatch.h"

namespace lutra::vm {

/// Raw elements by variable, in the order of `Object::variables`; empty for a variable that has none given.
using Memory = std::vector<isa::Elements>;

/// A fault takes three little-endian words: 1 if there was one, then the low and high half of its line.
inline constexpr uint32_t kFaultBytes = 6;

/// Consecutive elements of a variable in an encrypted byte string; words are little-endian.
struct Placement {
  uint32_t variable = 0;
  uint32_t element = 0;
  uint32_t count = 0;
  uint32_t byte = 0;  ///< From the start of the record.

  bool operator==(const Placement&) const = default;
};

/// What is public about one record of an encrypted byte string.
struct Layout {
  std::vector<Placement> placements;
  std::optional<uint32_t> fault;  ///< The fault's first byte; absent if there can be none.
  uint32_t bytes = 0;
  bool fresh = true;  ///< Straight from encryption, so that its bits need no refresh.
  double noise = 0;

  bool operator==(const Layout&) const = default;
};

/// All the secret inputs in one fresh record. Its noise is left at 0.
Layout fresh_layout(const isa::Object& object);

/// Where `size` bytes go after `used`: what fits in a page stays within one, and the rest starts one.
/// Variables in a record and records in a byte string are both placed so.
constexpr uint64_t next_place(uint64_t used, uint64_t size) {
  using runtime::lhe::kPageBytes;
  return used % kPageBytes + size <= kPageBytes ? used : (used + kPageBytes - 1) / kPageBytes * kPageBytes;
}

/// A record of a fold, after the first. It has the `.state` and the fault that the one before it left.
struct FoldedRecord {
  Memory publics;
  uint32_t first_source = 0;  ///< Its sources end where those of the next start.

  bool operator==(const FoldedRecord&) const = default;
};

/// Everything that decides a run's work. It holds no key and no ciphertext.
struct Job {
  const isa::Object* object = nullptr;
  Memory publics;
  std::vector<Layout> sources;  ///< One for each joined file; together they give each secret input once.
  Backend backend = Backend::Auto;
  bool optimise = true;
  unsigned threads = 1;
  uint64_t max_steps = isa::kDefaultMaxSteps;
  /// Off only to resume a version 1 checkpoint, whose values are named by a tracer with no facts or liveness.
  bool facts = true;
  Dispatch dispatch;
  bool for_throughput = false;  ///< Other records keep the threads busy, so a plan need only be little work.
  std::vector<FoldedRecord> later;  ///< Traced into the same graph, so that sums go on from record to record.

  bool operator==(const Job&) const = default;
};

}  // namespace lutra::vm
