// The patched circuit bootstrap of the paper's section 3.1, at the sets of its Table 1. It protects nothing:
// its keys and noise come from a generator with a fixed seed.

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "bench/toolkit/measure.h"
#include "bench/toolkit/prime_ring.h"
#include "runtime/core/torus.h"
#include "runtime/core/variance.h"

namespace lutra::runtime::toolkit::prime {
namespace {

constexpr unsigned kSmallBits = 571;
constexpr unsigned kLevels = 4;

/// The mask, then the body.
using Rlwe = std::array<Polynomial, 2>;

/// A gadget's rows for the mask and then, in a GGSW ciphertext, for the body; transformed.
struct Rows {
  Gadget gadget;
  std::vector<Rlwe> rows;
};

uint64_t weight_of(Gadget gadget, unsigned level) { return gadget.weight(level) >> (64 - kModulusBits); }

struct NttSet {
  std::string_view name, published;
  Gadget rotation, trace, scheme_switch, selector;
};

class NttBootstrap {
 public:
  explicit NttBootstrap(const NttSet& set) : selector_(set.selector), scheme_switch_{set.scheme_switch} {
    Polynomial key;
    for (uint64_t& bit : key) bit = random_() % 2;
    key_spectrum_ = key;
    transform_.forward(key_spectrum_);
    for (uint64_t& value : key_spectrum_) value = kToMontgomery(value);
    for (bool& bit : small_key_) {
      bit = random_() % 2;
      Rows& ggsw = rotation_.emplace_back(set.rotation);
      encrypt_rows(bit ? moved(key, kPaperDegree) : Polynomial{}, ggsw);
      encrypt_rows({bit}, ggsw);
    }
    for (unsigned half = kPaperDegree; half > 1; half /= 2) {
      encrypt_rows(moved(key, kPaperDegree, half + 1), trace_.emplace_back(set.trace));
    }
    encrypt_rows(times_key(key), scheme_switch_);
  }

  /// The refresh of a 1 that is already under the small key and modulo 2N.
  Rlwe rotate() {
    std::array<unsigned, kSmallBits> turns;
    unsigned body = 3 * kPaperDegree / 2;
    for (unsigned i = 0; i < kSmallBits; ++i) {
      turns[i] = random_() % (2 * kPaperDegree) / kLevels * kLevels;
      body += turns[i] * small_key_[i];
    }
    Polynomial table;
    for (unsigned j = 0; j < kPaperDegree; ++j) table[j] = kModulus - weight_of(selector_, j % kLevels) / 2;
    Rlwe accumulator = {Polynomial{}, moved(table, -body)};
    for (unsigned i = 0; i < kSmallBits; ++i) {
      Rlwe difference = {moved(accumulator[0], turns[i]), moved(accumulator[1], turns[i])};
      for (unsigned part = 0; part < 2; ++part) combine<minus>(difference[part], accumulator[part]);
      add_product(rotation_[i], difference, accumulator);
    }
    for (unsigned level = 0; level < kLevels; ++level) {
      accumulator[1][level] = plus(accumulator[1][level], weight_of(selector_, level) / 2);
    }
    return accumulator;
  }

  Rows convert(const Rlwe& accumulator) const {
    Rows ggsw = {selector_, std::vector<Rlwe>(2 * kLevels)};
    for (unsigned level = 0; level < kLevels; ++level) {
      Rlwe& row = ggsw.rows[kLevels + level] = {moved(accumulator[0], -level), moved(accumulator[1], -level)};
      // The patch: 1 / N goes on the whole ciphertext, noise included, and not on the table's entries.
      for (Polynomial& part : row)
        std::ranges::transform(part, part.begin(), [](uint64_t x) { return below(kOverDegree(x)); });
      for (unsigned stage = 0; stage < trace_.size(); ++stage) {
        const unsigned odd = (kPaperDegree >> stage) + 1;
        const Rlwe image = {moved(row[0], 0, odd), moved(row[1], 0, odd)};
        combine<plus>(row[1], image[1]);
        add_product(trace_[stage], image, row);
      }
      ggsw.rows[level][0] = row[1];
      add_product(scheme_switch_, row, ggsw.rows[level]);
    }
    for (Rlwe& row : ggsw.rows) prepare(row);
    return ggsw;
  }

  /// The variance that a CMux under a selector of 1 adds, on the unit torus.
  double measure(const Rows& selector) {
    Rlwe product = {};
    add_product(selector, encrypt({}), product);
    combine<minus>(product[1], times_key(product[0]));
    std::vector<double> errors;
    for (const uint64_t error : product[1])
      errors.push_back(std::ldexp(to_signed(error), -int{kModulusBits}));
    return mean_square(errors);
  }

 private:
  template <auto kOperation>
  static void combine(Polynomial& left, const Polynomial& right) {
    for (unsigned j = 0; j < kPaperDegree; ++j) left[j] = kOperation(left[j], right[j]);
  }

  Polynomial times_key(Polynomial x) const {
    transform_.forward(x);
    for (unsigned j = 0; j < kPaperDegree; ++j) x[j] = from_montgomery(Wide{x[j]} * key_spectrum_[j]);
    transform_.inverse(x);
    return x;
  }

  Rlwe encrypt(const Polynomial& message) {
    Rlwe ciphertext;
    for (uint64_t& mask : ciphertext[0]) mask = random_() % kModulus;
    ciphertext[1] = times_key(ciphertext[0]);
    combine<plus>(ciphertext[1], message);
    for (uint64_t& word : ciphertext[1]) word = plus(word, from_signed(std::lround(noise_(random_))));
    return ciphertext;
  }

  void prepare(Rlwe& row) const {
    for (Polynomial& part : row) {
      transform_.forward(part);
      for (uint64_t& value : part) value = kToMontgomery(value);
    }
  }

  void encrypt_rows(const Polynomial& message, Rows& to) {
    for (unsigned level = 0; level < to.gadget.levels; ++level) {
      const Factor weight(weight_of(to.gadget, level));
      Polynomial scaled;
      std::ranges::transform(message, scaled.begin(), [&](uint64_t x) { return below(weight(x)); });
      prepare(to.rows.emplace_back(encrypt(scaled)));
    }
  }

  void take_digit(const Polynomial& in, Gadget gadget, unsigned level, Polynomial& digit) const {
    const double scale = 1.0 / weight_of(gadget, level);
    const double base = gadget.base;
    const double coarser = level == 0 ? 0 : scale / base;
    for (unsigned j = 0; j < kPaperDegree; ++j) {
      const auto value = static_cast<double>(to_signed(in[j]));
      digit[j] = kModulus +
                 static_cast<int64_t>(nearest_small(value * scale) - base * nearest_small(value * coarser));
    }
    transform_.forward(digit);
  }

  void add_product(const Rows& matrix, const Rlwe& in, Rlwe& sum) const {
    thread_local std::array<Polynomial, 2 * kLevels> digits;
    const size_t count = matrix.rows.size();
    for (size_t row = 0; row < count; ++row) {
      take_digit(in[row / matrix.gadget.levels], matrix.gadget, row % matrix.gadget.levels, digits.at(row));
    }
    for (unsigned part = 0; part < 2; ++part) {
      Polynomial product;
      for (unsigned j = 0; j < kPaperDegree; ++j) {
        Wide dot = 0;
        for (size_t row = 0; row < count; ++row) dot += Wide{digits[row][j]} * matrix.rows[row][part][j];
        product[j] = from_montgomery(dot);
      }
      transform_.inverse(product);
      combine<plus>(sum[part], product);
    }
  }

  Transform transform_;
  std::mt19937_64 random_;
  std::normal_distribution<double> noise_{0, 3.2};
  Polynomial key_spectrum_;
  std::array<bool, kSmallBits> small_key_;
  Gadget selector_;
  std::vector<Rows> rotation_;
  std::vector<Rows> trace_;
  Rows scheme_switch_;
};

void print_ntt_row(const NttSet& set) {
  NttBootstrap bootstrap(set);
  std::vector<Rlwe> accumulators;
  const double rotation_ms = median_ms(7, [&] { accumulators.push_back(bootstrap.rotate()); });
  const double conversion_ms = median_ms(5, [&] { bootstrap.convert(accumulators.front()); });
  double cmux = 0;
  for (const Rlwe& accumulator : accumulators)
    cmux += bootstrap.measure(bootstrap.convert(accumulator)) / accumulators.size();
  const double switching = modulus_switch_variance(kSmallBits, 2 * kPaperDegree / kLevels);
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f}, {:.0f} |\n", set.name, set.published,
             rotation_ms + conversion_ms, conversion_ms, std::log2(cmux), paper_depth(0.25, switching, cmux));
}

}  // namespace
}  // namespace lutra::runtime::toolkit::prime

void lutra::runtime::toolkit::print_table_3_ntt() {
  constexpr auto bits = Gadget::bits;
  fmt::print("| Set | Published ms, depth | ms | Of which conversion | CMux, depth |\n");
  prime::print_ntt_row({"NTT-CMux1", "71.02, 30", bits(26, 1), bits(13, 3), bits(28, 1), bits(3, 4)});
  prime::print_ntt_row({"NTT-CMux2", "95.03, 413", bits(17, 2), bits(13, 3), bits(19, 2), bits(4, 4)});
  prime::print_ntt_row({"NTT-CMux3", "96.25, 57335", bits(17, 2), bits(8, 6), bits(19, 2), bits(5, 4)});
}
