#include <algorithm>
#include <set>

#include "runtime/core/modulus_switch.h"
#include "runtime/core/torus.h"
#include "runtime/core/variance.h"
#include "runtime/lhe/bundle.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/prepared_keys.h"
#include "runtime/trustees/noise.h"
#include "tests/trustees/support.h"

namespace lutra::test {
namespace {

namespace lhe = runtime::lhe;
using runtime::to_real;
using trustees::kQuarterTurn;
using trustees::kWideDegree;

/// A digit under the small key, with new masks and exactly this phase.
trustees::SmallDigit small_digit_at(const Dealer& keys, double phase) {
  const auto small = lhe::small_key(keys.secret);
  runtime::Sampler sampler;
  trustees::SmallDigit digit(small.size() + 1);
  digit.back() = runtime::to_word<uint32_t>(phase);
  for (size_t i = 0; i < small.size(); ++i) {
    digit[i] = static_cast<uint32_t>(sampler.uniform());
    if (small[i] != 0) digit.back() += digit[i];
  }
  return digit;
}

/// Rotates digits in their middles and near both of their edges, and measures every coefficient.
void check_rotations(const Dealer& keys, const std::string& what) {
  const std::vector<std::pair<double, unsigned>> cases = {{0.125, 0}, {0.375, 1}, {0.625, 3}, {0.875, 2},
                                                          {0.245, 0}, {0.255, 1}, {0.505, 3}, {0.995, 2}};
  std::vector<trustees::SmallDigit> digits;
  digits.reserve(cases.size());
  for (const auto& each : cases) digits.push_back(small_digit_at(keys, each.first));
  const std::vector<trustees::WideLeaf> leaves = keys.server().wide()->rotate(digits);

  const std::vector<uint64_t> key = keys.wide_words();
  std::vector<double> errors;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const auto phase = [&](unsigned j) {
      return leaves[i].body[j] - trustees::product_at(leaves[i].mask, key, j);
    };
    for (unsigned bit = 0; bit < 2; ++bit)
      CHECK((to_real(phase(trustees::kBitCoefficients[bit])) > 0) == ((cases[i].second >> bit & 1) != 0));
    for (unsigned j = 0; j < kWideDegree; ++j) errors.push_back(to_real(2 * (phase(j) - kQuarterTurn)) / 2);
  }
  const auto weight = static_cast<double>(kWideDegree - std::ranges::count(keys.wide, 0));
  const lhe::Parameters& parameters = keys.secret.parameters();
  check_figure(what, mean_square(errors), trustees::wide_variance(parameters, weight), 0.06);
  const auto [least, most] = std::ranges::minmax(errors);
  CHECK(std::max(-least, most) < trustees::wide_noise_bound(parameters));
}

TEST_CASE("a wide rotation gives both bits, with the noise of its model") {
  check_rotations(dealer(), "wide rotation");
}

TEST_CASE("a wide rotation under a uniform binary small key" * doctest::test_suite("full")) {
  check_rotations(Dealer(lhe::binary_key_parameters()), "wide rotation, binary small key");
}

TEST_CASE("the switches into the wide ring add the noise of their model") {
  const lhe::Parameters& parameters = dealer().secret.parameters();
  const auto small = lhe::small_key(dealer().secret);
  runtime::Buffer<lhe::Leaf> page(1);
  std::vector<uint32_t> turns(small.size());
  std::vector<double> errors;
  for (const uint8_t byte : {0x00, 0x55, 0xaa, 0xff}) {
    lhe::Bundle::encrypt(dealer().secret, std::vector(lhe::kPageBytes, byte)).page(0, page[0]);
    for (unsigned at = 0; at < lhe::kDegree; ++at) {
      const auto digit = trustees::small_digit(dealer().server(), page[0], at / 4, at % 4);
      uint32_t turn =
          runtime::switch_modulus(digit, kWideDegree, 1, turns.data(), parameters.small_distribution());
      for (size_t i = 0; i < small.size(); ++i) turn -= small[i] != 0 ? turns[i] : 0;
      const double phase = (turn % (2 * kWideDegree) + 0.5) / (2 * kWideDegree);
      errors.push_back(runtime::centred(phase - lhe::digit_eighths(byte >> 1 & 1, byte & 1) / 8.0));
    }
  }
  check_figure("both switches", mean_square(errors), trustees::wide_switching_variance(parameters), 0.2);
}

TEST_CASE("the wide ring meets the security line and the failure rate, with any small key") {
  CHECK(runtime::is_secure(kWideDegree, trustees::kWideLog2Sigma, trustees::kWideModulusBits));
  lhe::Parameters largest = lhe::binary_key_parameters();
  largest.small_dimension = 1280;
  for (const lhe::Parameters& parameters :
       {lhe::default_parameters(), lhe::binary_key_parameters(), largest}) {
    CHECK(trustees::log2_wide_failure(parameters) <= -128);
    const double bound = trustees::wide_noise_bound(parameters);
    CHECK(runtime::log2_gaussian_tail(bound, trustees::wide_variance(parameters, kWideDegree)) <= -128);
    CHECK(std::sqrt(runtime::rounding_variance(std::ldexp(2, trustees::kFloodBits - 64))) >= 0x1p40 * bound);
  }
  CHECK(std::ldexp(trustees::count_pieces({9, 5}) + 1, trustees::kFloodBits - 64) < 0.125);
}

TEST_CASE("the wide key's rows have their noise, under masks that never repeat") {
  constexpr size_t kBits = 6;
  constexpr size_t kRows = kBits * trustees::kWideRows;
  std::vector<uint8_t> masks(kRows * trustees::kWideRowBytes + 1);
  std::vector<uint8_t> bodies(masks.size());
  dealer().server().wide()->load_rows(0, kRows, masks.data(), bodies.data());
  const auto small = lhe::small_key(dealer().secret);

  std::array<std::vector<double>, 2> noises;
  std::set<uint64_t> first_masks;
  for (size_t index = 0; index < noises.size(); ++index) {
    const trustees::WidePrime& prime = trustees::wide_primes()[index];
    const runtime::Modulus& modulus = prime.modulus();
    std::vector<uint64_t> key;
    for (const int8_t coefficient : dealer().wide) key.push_back(modulus.from_signed(coefficient));
    prime.ntt().forward(key.data());
    for (size_t row = 0; row < kRows; ++row) {
      const size_t start = (2 * row + index) * kWideDegree;
      const uint64_t message = small[row / trustees::kWideRows] != 0 ? prime.weight(row % 2) : 0;
      std::vector<uint64_t> noise;
      for (size_t j = 0; j < kWideDegree; ++j) {
        const uint64_t phase =
            modulus.subtract(trustees::residue_at(bodies.data(), start + j),
                             modulus.multiply(trustees::residue_at(masks.data(), start + j), key[j]));
        noise.push_back(row % 4 < 2 ? modulus.add(phase, modulus.multiply(message, key[j]))
                                    : modulus.subtract(phase, message));
      }
      prime.ntt().inverse(noise.data());
      for (const uint64_t residue : noise)
        noises[index].push_back(static_cast<double>(modulus.centre(residue)));
      first_masks.insert(trustees::residue_at(masks.data(), start));
    }
  }
  CHECK((noises[0] == noises[1]));
  CHECK(first_masks.size() == 2 * kRows);
  check_figure("the wide key's rows",
               std::ldexp(mean_square(noises[0]), -2 * static_cast<int>(trustees::kWideModulusBits)),
               std::exp2(2 * trustees::kWideLog2Sigma), 0.03);
  std::vector<uint64_t> words;
  for (const double noise : noises[0]) words.push_back(static_cast<int64_t>(noise));
  check_low_bits(words, 10);
}

TEST_CASE("the transforms that server keys store are in the order of the format") {
  constexpr std::array<uint64_t, 2> kRoots = {7237269042533887, 63377882010794776};
  for (size_t index = 0; index < kRoots.size(); ++index) {
    const trustees::WidePrime& prime = trustees::wide_primes()[index];
    std::vector<uint64_t> x(kWideDegree);
    x[1] = 1;
    prime.ntt().forward(x.data());
    for (const auto& [entry, exponent] : {std::pair(0, 1), {1, 4097}, {2, 2049}, {2048, 3}, {4095, 8191}})
      CHECK(x[entry] == prime.modulus().power(kRoots[index], exponent));
  }
}

}  // namespace
}  // namespace lutra::test
