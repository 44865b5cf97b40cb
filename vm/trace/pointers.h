#pragma once

#include <optional>
#include <vector>

#include "vm/trace/indexed_access.h"

namespace lutra::vm {

/// Arithmetic on addresses, and accesses through them, on one path. A condition is a byte of 0 or 1.
class Pointers {
 public:
  Pointers(MemoryMap& map, PathMemory& memory, const Calculator& calculator)
      : map_(map), memory_(memory), calculator_(calculator) {}

  Datum advance(const Datum& address, const Datum& bytes) const;

  /// What an access may touch in one object, and the condition that it is that object.
  struct Target {
    Reach reach;
    Datum hit;
  };
  struct Access {
    std::vector<Target> targets;
    Datum listed_address;  ///< If each of its values is a target, `bytes` further on.
    uint64_t bytes = 0;
    Datum is_valid;  ///< Where it is not, the access does anything to its targets.
  };
  Access locate(const Datum& address, const Datum& bytes, uint8_t size, bool writes) const;

  /// The variable that an unset byte within reach stands for.
  std::optional<uint32_t> unset_in(const Access& access) const;
  Datum load(const Access& access, uint8_t width) const;
  void store(const Access& access, const Datum& value) const;

  /// Ends the allocation of that kind which starts at the address. Returns the condition that one did, or
  /// that the address is null.
  Datum release(const Datum& address, MemoryMap::Region::Kind kind) const;
  /// The meaning of `allocsize`.
  Datum size_at(const Datum& address) const;

 private:
  struct Parts {
    Datum number;  ///< Of 32 bits.
    Datum offset;  ///< Signed, of 64 bits.
  };

  /// An allocation, and the condition that it starts at some address.
  struct Start {
    uint32_t object;
    Datum hit;
  };

  std::optional<Pointees> pointees(const Datum& address) const;
  std::vector<uint32_t> living_objects(const Datum& address) const;
  std::vector<Start> starts_at(const Datum& address, MemoryMap::Region::Kind kind) const;
  Parts parts_of(const Datum& address, const std::optional<Pointees>& listed) const;
  Datum may_use(uint32_t object, bool writes) const;
  Reach reach_at(uint32_t object, uint8_t size, const Datum& aim, const Datum& offset) const;
  Datum both(const Datum& a, const Datum& b) const { return calculator_.apply(isa::Op::And, 8, a, b); }
  Datum either(const Datum& a, const Datum& b) const { return calculator_.apply(isa::Op::Or, 8, a, b); }
  Datum negated(const Datum& a) const { return calculator_.apply(isa::Op::Xor, 8, a, 1); }

  MemoryMap& map_;
  PathMemory& memory_;
  Calculator calculator_;
};

}  // namespace lutra::vm
