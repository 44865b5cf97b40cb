#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/keys.h"

/// What every backend but `lhe` implements: small tables on encrypted integers.
///
/// A backend never takes a limb apart. The VM knows every use of a table's result beforehand, and asks that
/// table for exactly the limbs and digits that are needed. It also splits tables that are too wide.
namespace lutra::runtime {

/// An encrypted integer of a few bits. The table that reads it knows how many.
struct Limb {
  /// If `entered`: an LWE ciphertext under the ring key (lhe::kRing.dimension() masks, then the body, as
  /// reals modulo 1) of the integer times TableQuotes::entry_scale, with no offset. Otherwise whatever the
  /// backend's own `evaluate` put there, which must serve at any place in the index of any table.
  std::vector<double> words;
  bool entered = false;  ///< It comes from `lhe`, and was made for one place in one table's index.
};

/// A function with several results. Its index is its input limbs side by side, the first one lowest.
struct LimbTable {
  struct Output {
    unsigned bits = 0;  ///< 1 to TableLimits::limb_bits for a limb; 1 or 2 for a digit.

    /// It leaves for `lhe` or a result file: an entry e becomes lhe::digit_eighths(e >> 1, e & 1) / 8, with
    /// no padding bit, in coefficient 0 of a leaf under the ring key. Other coefficients may hold anything.
    bool digit = false;

    std::vector<uint8_t> entries;  ///< 2^input_bits() of them, each below 2^bits.

    bool operator==(const Output&) const = default;
  };

  std::vector<unsigned> inputs;  ///< Each limb's width, 1 to TableLimits::limb_bits, the widest first.
  std::vector<Output> outputs;

  unsigned input_bits() const {
    unsigned bits = 0;
    for (const unsigned width : inputs) bits += width;
    return bits;
  }

  bool operator==(const LimbTable&) const = default;
};

/// One evaluation. Jobs with equal tables usually share one LimbTable object.
struct TableJob {
  /// The one that LimbTable::Output::digit names is set. Neither aliases an input.
  struct Result {
    Limb* limb = nullptr;  ///< Arrives empty.
    lhe::Leaf* digit = nullptr;
  };

  const LimbTable* table = nullptr;
  std::span<const Limb* const> inputs;
  std::span<const Result> results;
};

/// What holds for all of a backend's tables, at the parameters that `keygen` gives it.
struct TableLimits {
  unsigned input_bits = 0;  ///< The widest index, at most 8. Every narrower one is taken too.
  unsigned limb_bits = 0;   ///< The widest limb. An index may be any mix of widths, down to single bits.

  /// It takes only tables of one entered limb whose outputs are all digits, so it makes no limbs.
  bool lone_tables = false;

  /// How many jobs fill one pass; 1 if jobs gain nothing from company. Above 1, the VM gathers all the jobs
  /// that it can into one call, which runs alone and should use every core.
  size_t batch = 1;

  double exit_noise = 0;    ///< A bound on the variance of a digit that leaves, on the unit torus.
  double log2_failure = 0;  ///< Of one bootstrap at worst, with entered limbs within kEntryNoise.

  uint64_t key_bytes = 0;     ///< Its section of the server key's file.
  uint64_t memory_bytes = 0;  ///< The loaded key, and the working memory of one full pass.
  uint64_t limb_bytes = 0;    ///< One limb that it makes.
};

/// The most variance that each bit of an entered limb brings, on the unit torus, whatever its scale.
/// Bits that were lifted from equal ciphertexts have equal errors, so deviations add where their scales use
/// the same level of the selector. Scales that double from bit to bit still keep an index of w bits within w
/// times this, as a test checks for each backend.
/// A scale that is not a multiple of 2^-16 is also rounded to one, bit by bit.
inline constexpr double kEntryNoise = 0x1p-34;

/// `jobs` evaluations of one table.
struct TableUse {
  const LimbTable* table = nullptr;
  size_t jobs = 1;
};

struct TableQuote {
  double seconds = 0;       ///< Of one core's work, where a lone `lhe` refresh takes about 0.01.
  uint64_t bootstraps = 0;  ///< At most; blind rotations, or the messages that a batch refreshes.
};

/// What a backend says of itself with no keys. Planning calls it often, so it must be quick and thread-safe.
class TableQuotes {
 public:
  virtual ~TableQuotes() = default;

  virtual TableLimits limits() const = 0;

  /// The torus value that 1 stands for in an entered limb whose lowest bit is bit `shift` of an index of
  /// `input_bits`. For instance 2^(shift - input_bits - 1) where limbs are added up under a padding bit.
  virtual double entry_scale(unsigned input_bits, unsigned shift) const = 0;

  /// For one call of TableBackend::evaluate with all of `uses`.
  virtual TableQuote quote(std::span<const TableUse> uses) const = 0;
};

/// The loaded key of such a backend: what its BackendEntry::read_key returns.
class TableBackend : public BackendKey {
 public:
  /// Runs any number of independent jobs, whose tables may differ. Thread-safe. It may spread its work with
  /// parallel_ranges or with_helper; with a batch of 1, the VM calls it from several threads with a job each.
  /// Returns the bootstraps that it did.
  virtual uint64_t evaluate(std::span<const TableJob> jobs) const = 0;
};

}  // namespace lutra::runtime
