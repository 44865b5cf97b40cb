// The paper's Tables 3, 7 and 8 at its own parameters, which are below this project's security line.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

#include "bench/toolkit/benches.h"
#include "bench/toolkit/measure.h"
#include "runtime/core/variance.h"

namespace lutra::runtime::toolkit {
namespace {

using integers::Parameters;

constexpr unsigned kRuns = 5;

/// Gadgets are {log2 of the base, levels}: key switch, rotation, trace, scheme switch and selector.
Parameters paper_set(unsigned bits, unsigned dimension, double sigma,
                     std::array<integers::Gadget, 5> gadgets) {
  for (integers::Gadget& gadget : gadgets) gadget.base = 1U << gadget.base;
  return {.bits = bits,
          .bits_per_rotation = 1,
          .ring_rank = 1,
          .ring_degree = kPaperDegree,
          .ring_log2_sigma = kPaperLog2Sigma,
          .small_dimension = dimension,
          .small_log2_sigma = std::log2(sigma),
          .key_switch = gadgets[0],
          .rotation = gadgets[1],
          .trace = gadgets[2],
          .scheme_switch = gadgets[3],
          .selector = gadgets[4]};
}

/// Table 2. Its third set is the second with a split FFT, which the halving trace does not need.
Parameters bitwise_set(unsigned number) {
  return number == 1 ? paper_set(1, 636, 9.2512e-5, {{{2, 5}, {23, 1}, {8, 5}, {25, 1}, {3, 4}}})
                     : paper_set(1, 636, 9.2512e-5, {{{2, 5}, {15, 2}, {7, 6}, {17, 2}, {4, 4}}});
}

/// Table 6.
Parameters integer_set(unsigned bits, unsigned bits_per_rotation) {
  Parameters set = paper_set(4, 769, 8.76387e-6, {{{4, 3}, {15, 2}, {7, 7}, {16, 2}, {4, 4}}});
  if (bits == 6) set = paper_set(6, 873, 1.39626e-6, {{{7, 2}, {11, 3}, {12, 4}, {10, 4}, {5, 4}}});
  if (bits == 8) set = paper_set(8, 953, 3.49065e-7, {{{7, 2}, {9, 4}, {9, 6}, {10, 4}, {3, 8}}});
  set.bits_per_rotation = bits_per_rotation;
  return set;
}

class Subject {
 public:
  Subject(const Parameters& parameters, Distribution distribution)
      : distribution_(distribution), secret_(parameters, distribution), evaluator_(secret_) {}

  double megabytes() const { return evaluator_.stored_bytes() / 1048576.0; }

  double bootstrap_ms() const {
    const Lwe input = secret_.encrypt(1);
    return median_ms(kRuns, [&] { evaluator_.bootstrap({input}); });
  }

  double conversion_ms() const {
    const Buffer<double> leaf = encrypt_leaf(secret_.ring_key, shapes().conversion.sigma, {});
    auto group = blank_selectors(shapes().bits_per_rotation, shapes().selector);
    return median_ms(kRuns, [&] { evaluator_.converter().convert(leaf.data(), group); }) * shapes().bits /
           group.size();
  }

  /// Of the noisiest bit of a rotation, over 8 or more selectors of it.
  double cmux() const {
    const size_t count = (8 * shapes().bits_per_rotation + shapes().bits - 1) / shapes().bits;
    std::vector<Lwe> inputs(count);
    for (Lwe& input : inputs) input = secret_.encrypt(all_masked_ones(shapes()));
    std::vector<Ggsw> lowest;
    for (MaskedBits& bits : evaluator_.bootstrap(inputs)) {
      for (size_t low = 0; low < bits.size(); low += shapes().bits_per_rotation)
        lowest.push_back(std::move(bits[low]));
    }
    return measure_cmux(secret_.ring_key, lowest);
  }

  /// log2 of a CMux's variance, and the depth that follows.
  std::string noise() const {
    const double variance = cmux();
    const double weight = key_weight(shapes().ring.dimension(), distribution_);
    const double switching = key_switch_variance(shapes().key_switch, weight, shapes().small_sigma) +
                             IntegerNoise(shapes()).modulus_switch;
    const double factor = 1U << (shapes().bits - shapes().bits_per_rotation);
    const double margin = 0.5 / (1U << shapes().bits_per_rotation);
    return fmt::format("{:.1f}, {:.0f}", std::log2(variance),
                       paper_depth(margin, switching, factor * factor * variance));
  }

  /// From unrefreshed operands to an unrefreshed byte, with a note of any wrong results.
  std::string table_ms(unsigned index_bits) const {
    std::mt19937 random(index_bits);
    std::vector<uint32_t> table(size_t{1} << index_bits);
    for (uint32_t& entry : table) entry = random() % 256;
    const unsigned bits = shapes().bits;
    std::vector<double> times;
    unsigned wrong = 0;
    while (times.size() < 3) {
      const uint32_t at = random() % table.size();
      std::vector<Lwe> digits;
      for (unsigned low = 0; low < index_bits; low += bits)
        digits.push_back(secret_.encrypt((at >> low) % (1U << bits)));
      std::vector<Lwe> result;
      times.push_back(median_ms(1, [&] { result = look_up_byte(table, digits); }));
      uint32_t entry = 0;
      for (size_t i = 0; i < result.size(); ++i) entry |= secret_.decrypt(result[i]) << (i * bits);
      wrong += entry != table[at];
    }
    std::ranges::sort(times);
    return fmt::format("{:.1f}{}", times[1], wrong == 0 ? "" : fmt::format(" ({} of 3 wrong)", wrong));
  }

 private:
  const IntegerShapes& shapes() const { return secret_.shapes; }

  std::vector<Lwe> look_up_byte(std::span<const uint32_t> table, const std::vector<Lwe>& digits) const {
    const std::vector<MaskedBits> selectors = evaluator_.bootstrap(digits);
    std::vector<const MaskedBits*> operands(selectors.size());
    std::iota(operands.begin(), operands.end(), selectors.data());
    return evaluator_.look_up(table, operands, (8 + shapes().bits - 1) / shapes().bits);
  }

  Distribution distribution_;
  IntegerSecret secret_;
  IntegerEvaluator evaluator_;
};

constexpr std::string_view kColumns =
    "Published ms, depth, MB | ms | Of which conversion | Binary key: CMux, depth | Ternary key: CMux, depth "
    "| MB |\n";

void print_row(std::string_view name, std::string_view published, const Parameters& parameters) {
  const std::string ternary = Subject(parameters, Distribution::Ternary).noise();
  const Subject subject(parameters, Distribution::Binary);
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {} | {} | {:.1f} |\n", name, published, subject.bootstrap_ms(),
             subject.conversion_ms(), subject.noise(), ternary, subject.megabytes());
}

}  // namespace

double paper_depth(double margin, double other, double cmux) {
  constexpr double kDeviations = 7.144;
  return std::floor(std::max(0.0, std::pow(margin / kDeviations, 2) - other) / cmux);
}

void print_table_3() {
  fmt::print("| Set | {}", kColumns);
  print_row("FFT-CMux1", "14.15, 8, 20.84", bitwise_set(1));
  print_row("FFT-CMux2", "18.57, 2102, 40.92", bitwise_set(2));
  print_row("FFT-CMux3", "20.62, 21296, 40.92", bitwise_set(3));
}

void print_table_7() {
  fmt::print("| Basis, bits a rotation | {}", kColumns);
  print_row("16, 1", "93.26, 377, 49.33", integer_set(4, 1));
  print_row("16, 2", "56.12, 333, 49.33", integer_set(4, 2));
  print_row("64, 1", "204.20, 1016, 82.80", integer_set(6, 1));
  print_row("64, 2", "124.53, 897, 82.80", integer_set(6, 2));
  print_row("64, 3", "98.00, 140, 82.80", integer_set(6, 3));
  print_row("256, 1", "452.90, 12418, 120.45", integer_set(8, 1));
  print_row("256, 2", "306.21, 7107, 120.45", integer_set(8, 2));
}

void print_table_8() {
  fmt::print("| Method | 8 to 8, published | ms | 16 to 8, published | ms |\n");
  const Subject first(bitwise_set(1), Distribution::Binary);
  fmt::print("| Bitwise, FFT-CMux1 | 115.04 | {} | | |\n", first.table_ms(8));
  const Subject second(bitwise_set(2), Distribution::Binary);
  fmt::print("| Bitwise, FFT-CMux2 | 150.41 | {} | 306.84 | {} |\n", second.table_ms(8), second.table_ms(16));
  Parameters padded = integer_set(4, 2);
  padded.padding = true;
  const Subject third(padded, Distribution::Binary);
  fmt::print("| Integers, basis 16, padded | 112.74 | {} | 227.05 | {} |\n", third.table_ms(8),
             third.table_ms(16));
}

void print_recommended() {
  fmt::print("| Bits | A rotation | Ring | Small key | log2 failure | Bootstrap, ms | MB |\n");
  for (const unsigned bits : {4, 6, 8}) {
    for (const unsigned bits_per_rotation : {1, 2, 3}) {
      const Parameters p = integers::parameters_for(bits, bits_per_rotation);
      const Subject subject(p, Distribution::Ternary);
      fmt::print("| {} | {} | {} x {} | {} | {:.0f} | {:.1f} | {:.0f} |\n", bits, bits_per_rotation,
                 p.ring_rank, p.ring_degree, p.small_dimension, integers::log2_failure(p),
                 subject.bootstrap_ms(), subject.megabytes());
    }
  }
}

}  // namespace lutra::runtime::toolkit
