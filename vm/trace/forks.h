#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "vm/trace/calculator.h"

namespace lutra::vm {

/// Which of the live paths is the real one, as a decision tree: a secret 0 or 1 at each fork and a path at
/// each tip. It has one fork fewer than there are paths, however many have split and met before.
class Forks {
 public:
  using Tip = uint32_t;
  static constexpr Tip kFirstTip = 0;

  /// Returns the tips for a `condition` of 0 and of 1.
  std::array<Tip, 2> split(Tip tip, Datum condition);

  struct Meeting {
    Tip tip;
    Datum condition;    ///< Tells the two paths apart, if one of them is the real one.
    bool first_if_set;  ///< Whether 1 means the first.
    /// The first lay right below the fork between the two, and that fork stays, so more may come from its
    /// other side.
    bool may_go_on = false;
    /// The last meeting there was such a one, and its condition, too, would have chosen this second path.
    bool goes_on = false;
  };
  Meeting join(Tip first, Tip second, const Calculator& calculator);

  /// In an order that depends only on the splits and joins so far.
  void visit_conditions(const std::function<void(Datum&)>& visit);

 private:
  static constexpr uint32_t kNoFork = UINT32_MAX;
  struct Fork {
    uint32_t parent = kNoFork;
    std::array<uint32_t, 2> children = {};
    Datum condition;       ///< 0 at a tip, and in a free entry.
    bool is_exit = false;  ///< Its condition has last changed in a meeting that may go on.
  };

  uint32_t make_tip(uint32_t parent);
  std::vector<uint32_t> lineage(uint32_t fork) const;
  bool side_of(uint32_t fork) const { return forks_[forks_[fork].parent].children[1] == fork; }
  void remove(Tip tip);

  std::vector<Fork> forks_{1};
  std::vector<uint32_t> free_;
};

}  // namespace lutra::vm
