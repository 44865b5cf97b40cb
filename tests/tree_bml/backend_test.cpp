#include "runtime/tree_bml/backend.h"

#include <numeric>

#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "tests/tree_bml/table_checks.h"

namespace lutra::runtime::tree_bml {
namespace {

using test::check_ratio;
using test::Spread;

const test::BackendKeys<Key>& tree_keys() { return test::BackendKeys<Key>::get(); }
const Evaluator& tree_evaluator() { return tree_keys().key.evaluator(); }

void check_table(const std::vector<std::vector<uint8_t>>& columns, unsigned bits, unsigned index) {
  std::vector<Lwe> digits;
  for (unsigned shift = 0; shift < bits; shift += 2)
    digits.push_back(tree_keys().encrypt((index >> shift) % 4 * kDigitScale));
  const std::vector<Lwe> results = tree_evaluator().evaluate(build_tree(columns, bits, 4), digits);
  const double bound = NoiseModel(default_parameters()).result(digits.size(), 3);
  for (size_t i = 0; i < columns.size(); ++i) {
    CHECK(std::pow(centred(tree_keys().phase(results[i]) - columns[i][index] * kDigitScale), 2) < 49 * bound);
  }
}

void check_random_table(unsigned bits, unsigned count) {
  std::mt19937 generator(bits);
  std::vector<std::vector<uint8_t>> columns(count);
  for (std::vector<uint8_t>& column : columns) column = test::random_column(bits, 2, generator);
  check_table(columns, bits, generator() % (1U << bits));
}

/// The noisiest tree of two layers: every entry has the highest steps, and a whole group is packed.
void check_worst_tree(unsigned runs, double low, double high) {
  const Tree tree = {
      {{0, {{0, 3, 0, 3}, {3, 0, 3, 0}}}, {1, {{4, 5, 4, 5}, {5, 4, 4, 5}, {4, 4, 5, 5}, {5, 4, 5, 4}}}},
      {6, 7, 8, 9}};
  Spread spread;
  for (unsigned run = 0; run < runs; ++run) {
    const std::array digits = {tree_keys().encrypt(run % 4 * kDigitScale),
                               tree_keys().encrypt(run / 4 % 4 * kDigitScale)};
    const std::vector<Lwe> results = tree_evaluator().evaluate(tree, digits);
    for (size_t i = 0; i < results.size(); ++i) {
      const Tree::Node& steps = tree.layers[0].nodes[tree.layers[1].nodes[i][run / 4 % 4] - kBase];
      spread.add(tree_keys().phase(results[i]) - steps[run % 4] * kDigitScale);
    }
  }
  check_ratio("tree-bml: the worst tree of two layers", spread.variance(),
              NoiseModel(default_parameters()).result(2, 3), low, high);
}

TEST_CASE("the parameters meet the security line and the failure rate") {
  const Parameters& parameters = default_parameters();
  CHECK(parameters.bootstrap.is_secure());
  CHECK(is_secure(parameters.bootstrap.ring.dimension(), parameters.packing_log2_sigma, 32));
  const TableLimits limits = quotes().limits();
  CHECK(limits.log2_failure <= -128);
  CHECK(limits.exit_noise < lhe::noise_model(lhe::default_parameters()).limit / 4);
  CHECK(limits.key_bytes == tree_keys().section_bytes);
  const NoiseModel noise(parameters);
  CHECK(noise.log2_failure(noise.result(8, 3)) <= -128);
}

TEST_CASE("a section with other parameters, or cut short, is refused") {
  test::check_refusals(default_parameters().numbers(), read_key);
}

TEST_CASE("limbs enter, serve at every place, and leave") {
  test::TableChecker<Key> checker;
  const auto made = checker.run({2, 2, 2, 2}, {}, {2, 1, 1});
  checker.run({2, 2, 1, 1, 1}, {nullptr, &made[0], &made[1], &made[2], &made[2]}, {2});
  checker.run({1, 1, 1, 1}, {nullptr, &made[1], &made[2], nullptr}, {});
  checker.run({2}, {&made[0]}, {2, 2, 2, 1, 1});
  checker.run({1}, {}, {1});
}

TEST_CASE("constant, repeated and skipping results are right") {
  std::vector<std::vector<uint8_t>> columns(5);
  for (unsigned index = 0; index < 64; ++index) {
    const std::array<unsigned, 5> results = {2, index % 4, index / 16, index < 32 ? index % 4 : 1, index % 4};
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(results[i]);
  }
  for (const unsigned index : {0U, 27U, 63U}) check_table(columns, 6, index);
}

TEST_CASE("tables of 6 and 10 bits, with partial groups") {
  check_random_table(6, 3);
  check_random_table(10, 1);
}

TEST_CASE("a table of 12 bits to 12" * doctest::test_suite("full")) { check_random_table(12, 6); }

TEST_CASE("a quote counts the rotations of every job") {
  std::mt19937 generator(3);
  const LimbTable table = {{2, 2, 2, 2}, {{2, false, test::random_column(8, 2, generator)}}};
  const TableQuote one = quotes().quote(std::array{TableUse{&table, 1}});
  CHECK(one.bootstraps == 1 + 4 + 1 + 1);
  CHECK(quotes().quote(std::array{TableUse{&table, 3}}).seconds == doctest::Approx(3 * one.seconds));
}

TEST_CASE("noise: switching a digit") {
  const Parameters& parameters = default_parameters();
  const uint32_t modulus = 2 * parameters.bootstrap.ring.degree;
  // The body is rounded down, so the middle of a box is half a stride early.
  const double middle = kDigitScale / 2 - parameters.rows() / 2.0 / modulus;
  const Guarded<int8_t> small = small_key(tree_keys().secret);
  std::vector<Lwe> digits(100);
  Spread spread;
  for (int batch = 0; batch < 20; ++batch) {
    for (Lwe& digit : digits) digit = tree_keys().encrypt(0);
    for (const SwitchedDigit& digit : tree_evaluator().switch_digits(digits)) {
      spread.add(test::phase_of_turns(digit.turns, digit.body, small, modulus) - middle);
    }
  }
  check_ratio("tree-bml: key and modulus switch", spread.variance(), NoiseModel(parameters).switching, 0.8,
              1.2);
}

TEST_CASE("noise: a blind rotation") {
  std::vector<unsigned> coefficients(kWideRing.degree);
  std::iota(coefficients.begin(), coefficients.end(), 0);
  const auto fill = [](size_t, double* ciphertext) {
    std::fill_n(ciphertext + kWideRing.dimension(), kWideRing.degree, 0.125);
  };
  const SwitchedDigit digit = tree_evaluator().switch_digits(std::array{tree_keys().encrypt(0)}).front();
  Spread spread;
  for (const Lwe& lwe : tree_evaluator().rotate(digit, 1, fill, coefficients)) {
    spread.add(std::abs(tree_keys().phase(lwe)) - 0.125);
  }
  check_ratio("tree-bml: blind rotation", spread.variance(), NoiseModel(default_parameters()).rotation, 0.5,
              1.2);
}

TEST_CASE("noise: a comb has its message on its teeth alone") {
  const Parameters& parameters = default_parameters();
  std::vector<Lwe> digits(512);
  for (Lwe& digit : digits) digit = tree_keys().encrypt(3 * kDigitScale);
  const Buffer<double> combs = tree_evaluator().packing().to_combs(digits);
  Spread teeth;
  Spread gaps;
  for (size_t i = 0; i < digits.size(); ++i) {
    const std::vector<double> phase =
        tree_keys().wide.phase({&combs[i * kWideRing.words()], kWideRing.words()});
    for (size_t j = 0; j < phase.size(); ++j) {
      j < parameters.box() && j % parameters.rows() == 0 ? teeth.add(phase[j] - 3 * kDigitScale)
                                                         : gaps.add(phase[j]);
    }
  }
  const NoiseModel noise(parameters);
  check_ratio("tree-bml: packing, on the entry", teeth.variance(), noise.tooth + noise.spill, 0.68, 1.4);
  check_ratio("tree-bml: packing, elsewhere", gaps.variance(), noise.spill, 0.92, 1.08);
}

TEST_CASE("noise: a whole tree") { check_worst_tree(64, 0.35, 2); }

TEST_CASE("noise: a whole tree, closely" * doctest::test_suite("full")) {
  check_worst_tree(1000, 0.75, 1.22);
}

}  // namespace
}  // namespace lutra::runtime::tree_bml
