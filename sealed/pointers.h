#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sealed/data.h"

namespace lutra::sealed {

/// Addresses in bytecode. They keep their 64 bits. The objects that an address in a register can name are the
/// variables whose addresses the program holds as constants, and one for each `alloca`. So that an address
/// does not outlive its object, it also holds the `alloca`'s generation: how often that has been ended.
class Pointers {
 public:
  Pointers(const isa::Object& object, const Flow& flow, Builder& builder, Data& data)
      : object_(object), flow_(flow), to_(builder), data_(data) {}

  /// Each of these goes to `fault` where the instruction faults, and also for an offset or a step of 2^24 or
  /// more.
  void advance(const Cells& d, const Cells& p, const Cells& n, Label fault);
  void load(const Cells& d, const Cells& p, const Cells& n, Label fault);
  void store(const Cells& value, const Cells& p, const Cells& n, Label fault);
  /// The `alloca` at `position`, whose size is a constant.
  void allocate(const Cells& d, uint32_t position);
  void deallocate(const Cells& p);
  /// Ends the allocations of the routine at `entry`, which has just returned.
  void release(uint32_t entry);

 private:
  struct Extent {
    uint32_t first = 0;  ///< Its cell.
    uint32_t bytes = 0;
    bool is_writable = false;
    Cells generation;  ///< None for a variable.
  };
  struct Allocation {
    uint32_t number = 0;
    Cells cells, generation;
  };

  std::optional<uint32_t> variable_at(uint64_t address) const;
  const std::map<uint32_t, Allocation>& allocations();
  void require_alive(const Cells& address, Label fault);
  std::vector<bool> addressed_variables() const;
  const std::vector<Extent>& extents();
  Cells sum_of(const Cells& a, const Cells& b);
  void require_near(const Cells& high, Label fault);
  std::optional<Cells> offset_in(uint32_t variable, uint64_t p, const Cells& n, size_t bytes, Label fault);
  Cells cell_through(const Cells& p, const Cells& n, size_t bytes, bool writes, Label fault);
  Cells cell_at(const Cells& first, const Cells& offset);
  void transfer(const Cells& value, const Cells& cell, bool writes);
  void access(const Cells& value, const Cells& p, const Cells& n, bool writes, Label fault);

  const isa::Object& object_;
  const Flow& flow_;
  Builder& to_;
  Data& data_;
  Arithmetic arithmetic_{to_};
  std::optional<std::map<uint32_t, Allocation>> allocations_;  ///< By instruction, once needed.
  std::vector<Extent> extents_;                                ///< By object number, once needed.
};

}  // namespace lutra::sealed
