#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "isa/object.h"
#include "vm/job.h"

namespace lutra::vm {

/// The memory objects of a run in the clear: its variables and its allocations.
class ClearMemory {
 public:
  /// Why an address cannot be used.
  enum class Misuse : uint8_t { Null, Dangling, Outside, ReadOnly, NotAllocated };

  /// What `inputs` leaves out starts at 0. `object` must outlive this.
  ClearMemory(const isa::Object& object, Memory inputs);

  Memory& variables() { return variables_; }
  const Memory& variables() const { return variables_; }

  std::optional<Misuse> check(uint64_t address, unsigned width, bool writes) const;
  /// These two need an access that has passed `check`.
  uint64_t load(uint64_t address, unsigned width) const;
  void store(uint64_t address, unsigned width, uint64_t value);

  /// Nothing if all the data would pass its limit.
  std::optional<uint64_t> allocate(uint64_t bytes, bool on_stack);
  /// Ends the allocation that starts at `address`, if one of that kind does.
  bool release(uint64_t address, bool on_stack);
  /// Its size, likewise.
  std::optional<uint32_t> size_at(uint64_t address, bool on_stack) const;

 private:
  struct Allocation {
    isa::Elements words;  ///< Of 64 bits.
    uint32_t bytes = 0;
    bool on_stack = false;
  };

  bool is_variable(uint32_t number) const { return number - 1 < variables_.size(); }
  unsigned element_width(uint32_t number) const;

  const isa::Object* object_;
  Memory variables_;
  std::unordered_map<uint32_t, Allocation> allocations_;  ///< Those alive, by number.
  uint32_t next_number_;
  uint64_t bytes_ = 0;
};

}  // namespace lutra::vm
