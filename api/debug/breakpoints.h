#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/debug/datum.h"
#include "api/debug/target.h"

namespace lutra::api {

/// A breakpoint, or a watchpoint if it has an expression.
struct Breakpoint {
  std::vector<uint32_t> instructions;
  std::string expression;
  std::string condition;
  bool is_temporary = false;
  bool is_enabled = true;
  uint64_t hits = 0;
  uint64_t ignored = 0;  ///< How many more hits do not stop.
  uint32_t scope = 0;    ///< Where a watchpoint was set, which decides what its aliases mean.
  /// For a compiled program, how many frames there were then. It sees that frame's variables.
  size_t frames = 0;
  Datum last;
};

/// Numbered from 1, as gdb's are. A number that does not exist is an `Error`.
class Breakpoints {
 public:
  explicit Breakpoints(Target& target) : target_(target) {}

  /// Returns what to tell the user.
  std::string add(Breakpoint point);
  Breakpoint& at(uint64_t number);
  void remove(uint64_t number);
  const std::map<uint64_t, Breakpoint>& all() const { return points_; }

  /// Makes the watchpoints start from the values that they have now.
  void reset_watches();
  /// What to tell the user if the program is to stop where it is now; else nothing.
  std::string check();
  std::string table() const;

 private:
  std::string check_one(uint64_t number, Breakpoint& point) const;
  Datum watched(const Breakpoint& point) const;

  Target& target_;
  std::map<uint64_t, Breakpoint> points_;
  uint64_t next_number_ = 1;
};

}  // namespace lutra::api
