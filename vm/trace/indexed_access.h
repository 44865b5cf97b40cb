#pragma once

#include <functional>
#include <optional>

#include "vm/trace/memory_map.h"
#include "vm/trace/reach.h"

namespace lutra::vm {

/// Loads and stores at a secret index, on one path. Which nodes they become depends on how many places they
/// reach, and on what lies there.
class IndexedAccess {
 public:
  IndexedAccess(MemoryMap& map, Pages& pages, const Calculator& calculator)
      : map_(map), pages_(pages), calculator_(calculator) {}

  /// Of all that it can touch.
  Summary summary(const Reach& reach) const;
  /// With `zero_outside` the result is 0 where the index is not inside; without, it is anything there.
  Datum load(const Reach& reach, bool zero_outside) const;
  /// Stores only where the byte `guard` is set and the index is inside.
  void store(const Reach& reach, const Datum& guard, const Datum& value) const;

 private:
  using Leaf = std::function<std::optional<Value>(uint64_t slot)>;
  /// The places that a reach has on one page: from `first` to before `end`.
  struct OnPage {
    uint64_t number;
    uint32_t first, end;
    bool is_whole;  ///< They cover it.
  };

  std::vector<OnPage> pages_of(const Reach& reach) const;
  std::shared_ptr<const ByteFunction> by_byte(const Reach& reach) const;
  Value look_up(const Reach& reach, unsigned bits, const Facts& facts) const;
  TableValues table_of(const Reach& reach, unsigned bits, uint64_t first_slot, size_t size) const;
  EarlierLoads::Load described(const Reach& reach, bool by_pages) const;
  Value cell_at(const Reach& reach, uint32_t place) const;
  Value load_anew(const Reach& reach, bool by_pages, const Facts& facts) const;
  Value load_secret(const Reach& reach, const Facts& facts) const;
  std::optional<Value> pick(const Reach& reach, uint64_t slot, unsigned bits, unsigned leaf_bits,
                            const Facts& facts, const Leaf& leaf) const;
  Graph::Access packed_access(const Reach& reach) const;
  void store_in_pages(const Reach& reach, const Datum& guard, const Datum& value) const;

  MemoryMap& map_;
  Pages& pages_;
  Calculator calculator_;
};

}  // namespace lutra::vm
