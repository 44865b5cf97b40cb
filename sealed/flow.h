#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "isa/object.h"

namespace lutra::sealed {

/// A call deeper than this faults.
inline constexpr unsigned kMaxDepth = 255;

/// What can be told about a program's control without running it.
class Flow {
 public:
  /// `object` must outlive this.
  explicit Flow(const isa::Object& object);

  bool is_reached(uint32_t position) const { return is_reached_[position]; }
  /// How deep calls can nest, up to `kMaxDepth`, which any recursion is taken to reach.
  unsigned depth() const { return depth_; }
  /// The calls of one way to an instruction, outermost first.
  std::vector<uint32_t> calls_to(uint32_t position) const;
  /// The target of the last of those calls.
  std::optional<uint32_t> routine_of(uint32_t position) const;
  /// Whether control can come back to this `alloca` and not have ended its object by a `dealloca`.
  bool may_pile_up(uint32_t position) const;
  /// For a named register that is written before it is read, in one straight stretch of code and nowhere
  /// else, the last instruction that uses it. Its cells can then serve another.
  std::optional<uint32_t> last_use(uint32_t register_index) const { return last_uses_[register_index]; }

 private:
  unsigned depth_from(uint32_t entry, std::optional<uint32_t> caller, unsigned nesting);
  bool may_write(uint32_t entry, uint32_t register_index) const;
  void find_last_uses();

  const isa::Object& object_;
  std::vector<bool> is_reached_;
  std::vector<std::optional<uint32_t>>
      callers_;                          ///< By instruction: the call that it was first reached under.
  std::map<uint32_t, unsigned> depths_;  ///< By entry.
  std::vector<std::optional<uint32_t>> last_uses_;
  unsigned depth_ = 0;
};

}  // namespace lutra::sealed
