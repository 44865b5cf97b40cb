#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "lutra/error.h"
#include "runtime/core/modulus_switch.h"
#include "runtime/core/parallel.h"
#include "runtime/trustees/wide_key.h"

namespace lutra::runtime::trustees {
namespace {

/// One step of a blind rotation. At most one of its key bits is set, so adding (X^turn - 1) times the bit
/// times the leaf, for each of them, turns the leaf; and all share the transforms of the leaf's digits.
class WideStep {
 public:
  explicit WideStep(unsigned bits)
      : bits_(bits), masks_(rows() * kWideRowBytes + 1), bodies_(rows() * kWideRowBytes + 1) {}

  void load(const WideKey& key, size_t step) {
    key.load_rows(step * rows(), rows(), masks_.data(), bodies_.data());
  }

  void apply(const uint32_t* turns, WideLeaf& leaf) {
    const auto& primes = wide_primes();
    for (size_t i = 0; i < primes.size(); ++i) {
      transform_digits(primes[i], leaf.mask, digits_.data());
      transform_digits(primes[i], leaf.body, &digits_[kWideLevels]);
      multiply(primes[i], i * kWideDegree, turns, products_[i]);
      primes[i].ntt().inverse(products_[i].mask.data());
      primes[i].ntt().inverse(products_[i].body.data());
    }
    add_rounded(products_[0].mask, products_[1].mask, leaf.mask);
    add_rounded(products_[0].body, products_[1].body, leaf.body);
  }

 private:
  size_t rows() const { return size_t{bits_} * kWideRows; }

  static void transform_digits(const WidePrime& prime, const WidePolynomial& words, WidePolynomial* digits) {
    const Modulus modulus = prime.modulus();
    for (size_t j = 0; j < kWideDegree; ++j) {
      const auto low = static_cast<int32_t>(words[j]);
      digits[0][j] = modulus.from_signed(static_cast<int64_t>(words[j] - low) >> kWideDigitBits);
      digits[1][j] = modulus.from_signed(low);
    }
    for (unsigned level = 0; level < kWideLevels; ++level) prime.ntt().forward(digits[level].data());
  }

  /// Residues have 56 bits, so every sum stays below 2^115 and shrinks to less than twice the prime.
  void multiply(const WidePrime& prime, size_t first_residue, const uint32_t* turns,
                WideLeaf& product) const {
    for (size_t j = 0; j < kWideDegree; ++j) {
      Wide mask = 0;
      Wide body = 0;
      for (size_t bit = 0; bit < bits_; ++bit) {
        const uint64_t binomial = prime.binomial(turns[bit], j);
        const size_t start = bit * kWideRows * kWideRowBytes + first_residue * kResidueBytes;
        mask += Wide{prime.shrink(sum_rows(&masks_[start], j))} * binomial;
        body += Wide{prime.shrink(sum_rows(&bodies_[start], j))} * binomial;
      }
      product.mask[j] = fold(prime.shrink(mask), prime.modulus().value());
      product.body[j] = fold(prime.shrink(body), prime.modulus().value());
    }
  }

  Wide sum_rows(const uint8_t* first_row, size_t entry) const {
    Wide sum = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < kWideRows; ++row)
      sum += Wide{digits_[row][entry]} * residue_at(first_row + row * kWideRowBytes, entry);
    return sum;
  }

  static void add_rounded(const WidePolynomial& first, const WidePolynomial& second, WidePolynomial& words) {
    const auto& primes = wide_primes();
    for (size_t j = 0; j < kWideDegree; ++j) {
      const Wide place = primes[0].on_torus(first[j]) + primes[1].on_torus(second[j]);
      words[j] += static_cast<uint64_t>((place + (uint64_t{1} << 63)) >> 64);
    }
  }

  unsigned bits_;
  Buffer<uint8_t> masks_;
  Buffer<uint8_t> bodies_;
  Buffer<WidePolynomial> digits_{kWideRows};
  Buffer<WideLeaf> products_{kWidePrimes.size()};
};

/// X^-turn times a polynomial of -1/4. A phase past 1/2 negates coefficient 0, and one from 1/4 to 3/4
/// negates the middle one.
void start_leaf(unsigned turn, WideLeaf& leaf) {
  leaf.mask.fill(0);
  for (unsigned j = 0; j < kWideDegree; ++j)
    leaf.body[j] = ((j + turn) & kWideDegree) != 0 ? kQuarterTurn : -kQuarterTurn;
}

}  // namespace

void WideKey::rotate_batch(std::span<const SmallDigit> digits, WideLeaf* leaves,
                           const std::stop_token& stop) const {
  const size_t bits = parameters_.small_dimension;
  std::vector<uint32_t> turns(digits.size() * bits);
  for (size_t i = 0; i < digits.size(); ++i) {
    start_leaf(switch_modulus(digits[i], kWideDegree, 1, &turns[i * bits], parameters_.small_distribution()),
               leaves[i]);
  }
  const unsigned step_bits = wide_step_bits(parameters_);
  WideStep step(step_bits);
  for (size_t bit = 0; bit < bits; bit += step_bits) {
    if (stop.stop_requested()) throw Stopped("the release was stopped");
    step.load(*this, bit / step_bits);
    for (size_t i = 0; i < digits.size(); ++i) step.apply(&turns[i * bits + bit], leaves[i]);
  }
}

std::vector<WideLeaf> WideKey::rotate(std::span<const SmallDigit> digits, const std::stop_token& stop) const {
  std::vector<WideLeaf> leaves(digits.size());
  const size_t batches = std::min<size_t>(digits.size(), tbb::this_task_arena::max_concurrency());
  parallel_ranges(batches, [&](size_t first_batch, size_t last_batch) {
    const size_t first = digits.size() * first_batch / batches;
    const size_t last = digits.size() * last_batch / batches;
    rotate_batch(digits.subspan(first, last - first), &leaves[first], stop);
  });
  return leaves;
}

}  // namespace lutra::runtime::trustees
