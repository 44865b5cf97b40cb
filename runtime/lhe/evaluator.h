#pragma once

#include <array>
#include <memory>
#include <span>

#include "runtime/lhe/bundle.h"
#include "runtime/lhe/ciphertexts.h"
#include "runtime/lhe/parameters.h"

namespace lutra::runtime::lhe {

/// `out` = the sum of `terms`, and zero if there are none. `out` is not one of them.
void add(Leaf& out, std::span<const Term> terms);

/// Turns the digit in coefficient 0 of a term into a selector for each of its bits. A null one is skipped.
struct Refresh {
  Term digit;
  Selector* low = nullptr;
  Selector* high = nullptr;
};

struct PreparedKeys;

/// The server's operations. All are thread-safe, with scratch per thread; `out` never aliases an input.
class Evaluator {
 public:
  /// The most refreshes that share one pass over the keys. A longer batch takes several passes.
  static constexpr size_t kMaxBatch = 4;

  explicit Evaluator(std::shared_ptr<const PreparedKeys> keys) : keys_(std::move(keys)) {}

  const Parameters& parameters() const;

  /// `out` = `one` if the selector's bit is set, else `zero`. Cheaper when both are public.
  void cmux(Leaf& out, const Selector& selector, Term zero, Term one) const;

  /// Keeps the coefficients at multiples of N / `keep`, a power of two, and zeroes all others.
  void trace(Leaf& out, Term in, unsigned keep) const;

  /// Selectors for the bits of one byte of a fresh bundle, the lowest first. Null ones are skipped.
  void expand(const Bundle& bundle, size_t byte, const std::array<Selector*, 8>& bits) const;

  void refresh(std::span<const Refresh> batch) const;

  /// For when another TBB worker is probably idle: both work on every refresh of the batch, which is no
  /// slower than parting a batch of one or two between them. If none comes, this thread does all the work.
  void refresh_on_two_cores(std::span<const Refresh> batch) const;
  void refresh_on_two_cores(const Refresh& refresh) const { refresh_on_two_cores({&refresh, 1}); }

 private:
  std::shared_ptr<const PreparedKeys> keys_;
};

}  // namespace lutra::runtime::lhe
