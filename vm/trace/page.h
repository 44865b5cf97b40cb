#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "vm/job.h"
#include "vm/trace/calculator.h"

namespace lutra::vm {

/// What is known of each of some values.
struct Summary {
  std::optional<Knowledge> known;  ///< Nothing while there are no values.
  bool has_secret = false;
  std::optional<uint32_t> unset;  ///< The variable that an unset one stands for.

  void add(const Summary& more, bool addresses);
};

/// Half of a value of `size` bytes, and the reverse. What is all unset stays so.
Datum half_of(const Datum& whole, uint8_t size, bool high, const Calculator& calculator);
Datum joined_halves(const Datum& low, const Datum& high, uint8_t size, const Calculator& calculator);

/// How two paths' values become one where they meet.
struct Junction {
  Calculator calculator;
  Datum condition;
  bool mine_if_set;
  const Assumptions &mine, &theirs;

  Datum choose(uint8_t width, const Datum& my_value, const Datum& their_value) const {
    const Calculator::Arm a{my_value, mine}, b{their_value, theirs};
    return calculator.choose(condition, 8, width, mine_if_set ? a : b, mine_if_set ? b : a);
  }
};

/// Up to 256 bytes of a memory object on one path, as *cells*: values of 1 to 8 bytes, each at a multiple of
/// its size and as wide as it was written. The graph may also have them *packed* in one value. A secret cell
/// that has no node of its own is read from there.
///
/// Sizes are in bytes, and accesses must be aligned.
class Page {
 public:
  static constexpr uint32_t kBytes = runtime::lhe::kPageBytes;

  /// Cells that are all like `first`: equal if it is public, and else its siblings, one identity to a byte.
  Page(uint32_t bytes, uint8_t cell_size, Datum first, Value packed = 0)
      : bytes_(bytes), first_{std::move(first), cell_size}, packed_(packed) {}

  uint32_t bytes() const { return bytes_; }
  bool has_secret() const;
  bool has_secret_cell(uint32_t byte) const {
    return (is_uniform() ? first_ : cells_[byte]).value.is_secret();
  }
  bool is_packed() const { return packed_ != 0; }

  /// The result is unset only if all of it is.
  Datum read(uint32_t byte, uint8_t size, const Calculator& calculator) const;
  void write(uint32_t byte, uint8_t size, Datum value, const Calculator& calculator);
  Summary summary(uint32_t byte, uint8_t size, Recorder& recorder) const;
  /// Of all the values of that size.
  const Summary& summary(uint8_t size, Recorder& recorder) const;

  /// A page value with all the cells. Like the next three, it changes nothing that is known.
  Value pack(Recorder& recorder);
  /// The cells as words, for a page that goes into the middle of another.
  std::vector<Graph::Placed> words(Recorder& recorder) const;
  /// How many cells would have to be carried one by one.
  size_t loose_cells(const Recorder& recorder) const;
  /// Moves it to the next graph; without `cells`, just as `pack` left it.
  void carry(Window& window, Recorder& recorder, bool cells);
  /// From now on `packed` holds all the cells.
  void adopt(Value packed) { packed_ = packed, stale_.reset(); }

  /// A store at a secret place has made `packed` of the page. It may have put such a `value` at any of
  /// `places`; with none given, anywhere.
  void store_somewhere(const std::vector<uint32_t>* places, uint8_t size, const Knowledge& value,
                       Value packed, Recorder& recorder);

  /// Where `theirs` is as it was in `earlier`, this page is right for it already.
  void merge(Page& theirs, const Page* earlier, const Junction& junction);

  /// Whether `alike` holds of each pair of cells.
  template <class Alike>
  bool matches(const Page& other, const Alike& alike) const {
    for (uint32_t byte = 0; byte < bytes_; byte += size_at(byte)) {
      const Cell mine = cell(byte), theirs = other.cell(byte);
      if (mine.size != theirs.size || !alike(mine.value, theirs.value)) return false;
    }
    return true;
  }

 private:
  struct Cell {
    Datum value;
    uint8_t size = 0;  ///< 0 at a byte that belongs to an earlier cell.

    bool operator==(const Cell&) const = default;
  };

  Cell cell(uint32_t byte) const;
  uint8_t size_at(uint32_t byte) const {
    return !is_uniform() ? cells_[byte].size : byte % first_.size == 0 ? first_.size : 0;
  }
  uint32_t start_of(uint32_t byte) const;
  bool is_uniform() const { return cells_.empty(); }
  bool has_same_cells(const Page& other, uint32_t byte, uint8_t size) const;
  bool needs_packed(const Recorder& recorder) const;
  void spread();
  void put(uint32_t byte, uint8_t size, Datum value);
  void fill(uint8_t size, const Knowledge& known, Recorder& recorder);

  uint32_t bytes_;
  Cell first_;                 ///< Of a uniform page.
  std::vector<Cell> cells_;    ///< By byte; empty while it is uniform.
  Value packed_;               ///< 0 if there is none.
  std::bitset<kBytes> stale_;  ///< The bytes that `packed_` does not hold.
  mutable uint8_t summary_size_ = 0;
  mutable Summary summary_;
};

}  // namespace lutra::vm
