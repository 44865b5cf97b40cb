#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "runtime/lhe/noise.h"
#include "vm/optimise/diagrams.h"
#include "vm/plan/cost.h"
#include "vm/plan/plan.h"

namespace lutra::vm {

/// The coefficient of a leaf that holds digit `digit` of a word that starts it, as in a page.
constexpr int place_of_digit(unsigned digit) { return kDegree / 4 * (digit % 4) + digit / 4; }

/// Everything that a window might compute, as expressions for leaves and the selectors that steer them.
/// Only what the outputs reach becomes a plan. Here a `Turned` names an expression, not a slot, and noise
/// is counted in CMuxes.
class Circuit {
 public:
  struct Leaf {
    /// A page of an input file.
    struct Input {
      uint32_t source, byte;
      bool operator==(const Input&) const = default;
    };
    struct Carried {
      uint32_t slot;
      bool operator==(const Carried&) const = default;
    };
    /// (zero, one)
    struct Branch {
      Edge condition;
      bool operator==(const Branch&) const = default;
    };
    /// (1/8, 3/8)
    struct Digit {
      Edge low, high;
      bool operator==(const Digit&) const = default;
    };
    struct Add {
      bool operator==(const Add&) const = default;
    };
    struct Trace {
      unsigned keep;
      bool operator==(const Trace&) const = default;
    };
    using Weigh = step::Weigh;
    /// Stands for a gate of the table backends' network, and holds nothing itself.
    struct Gate {
      uint32_t number;
      bool operator==(const Gate&) const = default;
    };
    /// A digit that leaves that network.
    struct Exit {
      uint32_t number;
      bool operator==(const Exit&) const = default;
    };

    std::variant<Add, Input, Carried, Branch, Digit, Trace, Weigh, Gate, Exit> operation;
    std::vector<Turned> operands;
    double noise = 0;   ///< Of the coefficients that hold digits.
    double floor = 0;   ///< Of those that are known to be zero.
    bool lone = false;  ///< All but the first are zero.
    uint32_t line = 0;

    /// The functions that steer it; constants where there are fewer than two.
    std::array<Edge, 2> functions() const;
  };

  static constexpr Edge kUndefined = UINT32_MAX;

  /// The two bits of a digit, as the selectors 2i and 2i + 1 of cut i.
  ///
  /// A cut of a digit is not yet a refresh. If its bits have definitions, each CMux that one of them steers
  /// can be replaced by that whole diagram; which is cheaper is settled once all the uses are known.
  struct Cut {
    /// By a refresh of `digit`.
    struct Computed {};
    /// By expanding a byte of an input file.
    struct Fresh {
      uint32_t source, byte, digit;
    };
    /// Only the low selector, which the previous window made.
    struct Carried {
      uint32_t slot;
    };

    std::variant<Computed, Fresh, Carried> origin;
    Turned digit;
    std::array<Edge, 2> definitions = {kUndefined, kUndefined};
    bool real = true;     ///< Its selectors are ciphertexts; otherwise it is open, or settled as diagrams.
    bool single = false;  ///< The digit's high bit is 0.
    uint32_t leaves_before = 0;
    uint32_t line = 0;
    /// For each bit of a fresh one, the share of its expansion that has been spent on doing without it.
    std::array<float, 2> expansion_paid = {};
    /// For an open one, the share of its refresh that sums have spent on its diagrams.
    float refresh_paid = 0;

    bool is_computed() const { return std::holds_alternative<Computed>(origin); }
    const Fresh* fresh() const { return std::get_if<Fresh>(&origin); }
  };

  explicit Circuit(const runtime::lhe::NoiseModel& model, Effort allowed = Effort());
  Circuit(const Circuit&) = delete;

  const runtime::lhe::NoiseModel& model() const { return model_; }

  /// The most noise that a digit may have here. What is left of the model's limit is for packing.
  double budget() const { return budget_; }
  /// The variance of one CMux.
  double unit() const { return model_.cmux; }
  /// Charges what follows to a source line, and returns the one before.
  uint32_t set_line(uint32_t line);
  uint32_t line() const { return line_; }

  Turned plain(const Plain& polynomial);
  Turned zero() { return plain({}); }
  /// A digit in the first coefficient alone.
  Turned constant_digit(bool high, bool low) const { return turned(constants_[low], high ? kDegree : 0); }
  Turned input(uint32_t source, uint32_t byte, double noise);
  Turned carried(uint32_t slot, double noise);
  Turned branch(Edge condition, Turned one, Turned zero);
  /// Two functions as a digit in the first coefficient alone.
  Turned digit(Edge low, Edge high);
  Turned trace(Turned operand, unsigned keep);
  Turned gate(uint32_t number, std::vector<Turned> needs) {
    return intern({Leaf::Gate{number}, std::move(needs)});
  }
  Turned exit(uint32_t number, Turned gate, double variance) {
    return intern({Leaf::Exit{number}, {gate}, variance / unit(), variance / unit()});
  }
  Turned weigh(const step::Weigh& step, double variance) {
    return intern({step, {}, variance / unit(), variance / unit()});
  }
  /// For terms whose digits lie where the others are zero. Errors in different coefficients are uncorrelated.
  Turned add_disjoint(std::vector<Turned> terms);
  /// For sums whose noise only the caller can bound.
  Turned add(std::vector<Turned> terms, double noise, double floor);

  double noise(Turned operand) const { return operand.is_plain ? 0 : leaves[operand.index].noise; }
  double floor(Turned operand) const { return operand.is_plain ? 0 : leaves[operand.index].floor; }
  bool is_lone(Turned operand) const;

  /// Returns the number of its low selector.
  uint32_t add_cut(Cut cut);
  /// Commits to a refresh of the selector's digit.
  void make_real(uint32_t selector);
  /// Commits to as many refreshes as bring the depths of `edges` to `most` in all, the deepest first.
  void flatten(std::span<const Edge> edges, double most);

  Effort effort;
  Diagrams diagrams{effort};
  std::vector<Leaf> leaves;
  std::vector<Cut> cuts;
  std::vector<Plain> plains;
  std::vector<std::shared_ptr<const LinearForm>> forms;

 private:
  Turned intern(Leaf leaf);

  runtime::lhe::NoiseModel model_;
  double trace_noise_, budget_;
  FlatMap<uint32_t> leaves_by_hash_, plains_by_hash_;
  std::array<Turned, 2> constants_;
  uint32_t line_ = 0;
  std::map<Edge, uint32_t> lines_ = {{kFalse, 0}};  ///< From each diagram node on.
};

/// The same for a digit and its negative, whose high bit is the inverse.
constexpr uint64_t key_of_digit(Edge low, Edge high) { return uint64_t{low} << 32 | (high & ~1U); }

constexpr uint64_t key_of(Turned operand) {
  return uint64_t{operand.index} << 32 | operand.turn << 1 | static_cast<unsigned>(operand.is_plain);
}

}  // namespace lutra::vm
