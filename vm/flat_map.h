#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "vm/hash.h"

namespace lutra::vm {

/// A map from numbers below 2^64 - 1, in one array. Planning makes millions of small entries, and with a map
/// of nodes it spends a quarter of its time on them. An insertion may move all entries.
template <class Mapped>
class FlatMap {
 public:
  size_t size() const { return size_; }
  const Mapped* find(uint64_t key) const {
    if (slots_.empty()) return nullptr;
    const Slot& slot = slots_[place_of(key)];
    return slot.key == key ? &slot.mapped : nullptr;
  }
  bool contains(uint64_t key) const { return find(key) != nullptr; }

  /// The key's entry, and whether it is new.
  std::pair<Mapped&, bool> try_emplace(uint64_t key, const Mapped& mapped = {}) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    const bool is_new = slot.key == kFree;
    if (is_new) slot = {key, mapped}, ++size_;
    return {slot.mapped, is_new};
  }
  Mapped& operator[](uint64_t key) { return try_emplace(key).first; }

  /// For an index of things that are kept elsewhere: the entry of that hash which `matches`, or else
  /// `mapped`.
  template <class Matches>
  Mapped intern(uint64_t hash, const Mapped& mapped, const Matches& matches) {
    for (uint64_t key = hash / 2;; ++key) {
      const auto [entry, is_new] = try_emplace(key, mapped);
      if (is_new || matches(entry)) return entry;
    }
  }

 private:
  static constexpr uint64_t kFree = UINT64_MAX;
  struct Slot {
    uint64_t key = kFree;
    Mapped mapped = {};
  };

  size_t place_of(uint64_t key) const {
    size_t place = hash_of(key) & (slots_.size() - 1);
    while (slots_[place].key != key && slots_[place].key != kFree) place = (place + 1) & (slots_.size() - 1);
    return place;
  }
  void grow() {
    for (const Slot& slot :
         std::exchange(slots_, std::vector<Slot>(std::max<size_t>(32, 2 * slots_.size())))) {
      if (slot.key != kFree) slots_[place_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace lutra::vm
