#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "vm/trace/forks.h"
#include "vm/trace/memory_map.h"
#include "vm/trace/scans.h"

namespace lutra::vm {

/// How often control has come back to a bounded instruction in a row.
struct Count {
  uint32_t head = 0;
  uint32_t least = 0;  ///< On any of the paths that have met in this one.
  Datum extra;         ///< A word: how many more on the real one.
};

/// What a call's return puts back, and ends.
struct Frame {
  std::map<uint32_t, Datum> saved;  ///< By register.
  std::vector<uint32_t> objects;    ///< In rising order.
};

/// The first fault on a path.
struct FirstFault {
  Datum happened;             ///< A byte of 0 or 1.
  std::array<Datum, 2> line;  ///< Its low and high word. They mean nothing unless it has happened.

  /// Records a fault if the byte `bad` is 1 and there was none before.
  void raise(const Datum& bad, const std::array<Datum, 2>& its_line, Recorder& recorder);
};

/// The machine's state on one way through the program's secret branches.
struct Path {
  /// The ranks of the calls in progress, then of where it stands. The lowest advances, and equals merge.
  std::vector<uint32_t> place;
  std::vector<uint32_t> calls;
  std::vector<std::shared_ptr<Frame>> frames;  ///< Of each call; null until it needs one.
  uint32_t next = 0;                           ///< One past the last instruction, once it has halted.
  bool waiting = false;                        ///< It has branched back to `next` from `from`.
  uint32_t from = 0;
  /// A path that pauses has a longer `place`.
  enum class Pause : uint8_t {
    None,
    Late,       ///< It sits out a turn of a loop.
    Parked,     ///< It is ahead in a scan.
    Unstarted,  ///< It joins a scan at a secret place, which is still ahead.
  } pause = Pause::None;
  struct Scanning {
    Scan* scan = nullptr;  ///< Null outside one.
    uint32_t depth = 0;    ///< Of the calls around it.
    uint64_t start = 0, farthest = 0;
    uint32_t turns_here = 0;  ///< Since the cursor got that far.
  } scanning;
  Forks::Tip tip = Forks::kFirstTip;
  bool followed = true;  ///< By the debugger.

  SharedArray<Datum> registers;
  FirstFault fault;
  PathMemory memory;
  std::vector<Count> counts;  ///< Those that are not 0, by `head`.
  Assumptions assumptions;

  /// While it stands still: the memory of the last path that it took in, if later exits from the same loop
  /// may follow. Whatever they still have in common with that needs no second selection.
  std::optional<Pages> last_exit;

  Datum read(const isa::Operand& operand) const {
    return operand.is_register() ? registers[operand.register_index()] : operand.value;
  }
  void write(const isa::Operand& reg, Datum value) { registers.own(reg.register_index()) = std::move(value); }
  /// Whether it is in a scan, and not in a call from there.
  bool is_in_own_scan() const { return scanning.scan != nullptr && calls.size() == scanning.depth; }
  void end_scan_if_left() {
    if (calls.size() < scanning.depth ||
        (is_in_own_scan() && (next < scanning.scan->head || next > scanning.scan->last)))
      scanning = {};
  }
  /// The frame of call number `depth`, for changing.
  Frame& own_frame(size_t depth);
};

}  // namespace lutra::vm
