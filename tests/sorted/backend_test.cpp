#include "runtime/sorted/backend.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "runtime/lhe/noise.h"
#include "runtime/sorted/extended_rotation.h"
#include "tests/tree_bml/table_checks.h"

namespace lutra::runtime::sorted {
namespace {

using test::check_ratio;
using test::Spread;

const test::BackendKeys<Key>& sorted_keys() { return test::BackendKeys<Key>::get(); }
const Evaluator& sorted_evaluator() { return sorted_keys().key.evaluator(); }

Turns switched_index(unsigned index, unsigned bits) {
  const NoisyLwe lwe = {sorted_keys().encrypt(index * scale_for(bits)), bits * kEntryNoise};
  return sorted_evaluator().switch_indexes(std::array{lwe}, bits).front();
}

void check_look_up(unsigned bits, unsigned index) {
  std::mt19937 generator(bits);
  std::vector<double> entries(size_t{1} << bits);
  for (double& entry : entries) entry = to_real(static_cast<uint32_t>(generator()));
  const NoisyLwe result = sorted_evaluator().look_up(switched_index(index, bits), entries);
  CHECK(std::pow(centred(sorted_keys().phase(result.lwe) - entries[index]), 2) < 49 * result.noise);
}

TEST_CASE("the parameters meet the security line and the failure rate") {
  CHECK(default_parameters().is_secure());
  const TableLimits limits = quotes().limits();
  CHECK(limits.log2_failure <= -128);
  CHECK(limits.exit_noise < lhe::noise_model(lhe::default_parameters()).limit / 8);
  CHECK(limits.key_bytes == sorted_keys().section_bytes);
}

TEST_CASE("a section with other parameters, or cut short, is refused") {
  test::check_refusals(default_parameters().numbers(), read_key);
}

TEST_CASE("the first and the last entry of a table of every width") {
  for (unsigned bits = 1; bits <= kMaxBits; ++bits) {
    check_look_up(bits, 0);
    check_look_up(bits, (1U << bits) - 1);
  }
}

TEST_CASE("every entry of an 8-bit table" * doctest::test_suite("full")) {
  for (unsigned index = 0; index < 256; ++index) check_look_up(8, index);
}

TEST_CASE("the number of cores and sorting change nothing") {
  const Turns turns = switched_index(37, 6);
  std::vector<double> entries(64);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = static_cast<double>(i) / 128;
  const Matrices& key = sorted_evaluator().key().rotation();
  ExtendedAccumulator unsorted(key, turns, entries);
  for (size_t bit = 0; bit < turns.masks.size(); ++bit) unsorted.step(bit, turns.masks[bit], 1);
  const std::vector<double> expected = sorted_keys().wide.phase(unsorted.first());
  CHECK(std::abs(expected[0] - entries[37]) < 1e-5);
  const tbb::global_control three_threads(tbb::global_control::max_allowed_parallelism, 3);
  for (const int cores : {1, 3}) {
    const Buffer<double> rotated =
        tbb::task_arena(cores).execute([&] { return rotate_sorted(key, turns, entries); });
    const std::vector<double> phase = sorted_keys().wide.phase(rotated);
    Spread difference;
    for (size_t i = 0; i < phase.size(); ++i) difference.add(phase[i] - expected[i]);
    CHECK(difference.variance() < 3 * sorted_evaluator().noise().rotation);
  }
}

TEST_CASE("limbs enter, serve at every place, and leave") {
  test::TableChecker<Key> checker;
  const auto made = checker.run({4, 4}, {}, {4, 4, 3, 2, 1});
  const auto *nibble = &made[0], *other = &made[1], *three = &made[2], *two = &made[3], *bit = &made[4];
  checker.run({4, 4}, {nibble, other}, {4});
  checker.run({3, 2, 2, 1}, {three, two, nullptr, bit}, {});
  checker.run({1, 1, 1, 1, 1, 1, 1, 1}, {bit, nullptr, bit, bit, nullptr, nullptr, nullptr, bit}, {});
  checker.run({4, 1}, {nullptr, bit}, {1});
  checker.run({3, 3}, {three, three}, {});
  checker.run({3, 1}, {three, bit}, {4});
  checker.run({2}, {two}, {2});
  checker.run({1}, {}, {1});
}

TEST_CASE("the noisiest limbs make an index that meets the failure rate, and a noisier index is refused") {
  const NoiseModel& noise = sorted_evaluator().noise();
  Limb limb = {sorted_keys().encrypt(15 * scale_for(kLimbBits))};
  limb.words.push_back(noise.sum_of_steps(255 * 15 * 15));
  const LimbTable table = {{4, 4}};
  const std::array<const Limb*, 2> inputs = {&limb, &limb};
  NoisyLwe index = sorted_keys().key.index_of({&table, inputs});
  CHECK(index.noise < noise.index_limit(8));
  CHECK(std::pow(sorted_keys().phase(index.lwe) - 255 * scale_for(8), 2) < 49 * index.noise);
  index.noise = 1.01 * noise.index_limit(8);
  CHECK_THROWS_AS(sorted_evaluator().switch_indexes(std::array{index}, 8), std::invalid_argument);
}

TEST_CASE("noise: the key switch, and all that an 8-bit index meets") {
  const NoiseModel& noise = sorted_evaluator().noise();
  const Guarded<int8_t> small = small_key(sorted_keys().secret);
  const uint32_t modulus = 2 * extension_for(8) * kWideRing.degree;
  Spread key_switch;
  Spread whole;
  for (int batch = 0; batch < 8; ++batch) {
    std::vector<Lwe> zeros(32);
    std::vector<NoisyLwe> indexes;
    for (Lwe& zero : zeros) {
      zero = sorted_keys().encrypt(0);
      indexes.push_back(
          {to_wide_ring(encrypt_limb(sorted_keys().secret, 0, 0, 8 * kEntryNoise).words), 8 * kEntryNoise});
    }
    for (const std::vector<uint32_t>& lwe : sorted_evaluator().key().to_small_key(zeros)) {
      uint32_t phase = lwe.back();
      for (size_t i = 0; i < small.size(); ++i) phase -= lwe[i] * small[i];
      key_switch.add(to_real(phase));
    }
    for (const Turns& turns : sorted_evaluator().switch_indexes(indexes, 8)) {
      whole.add(test::phase_of_turns(turns.masks, turns.body, small, modulus) + 0.5 / modulus -
                scale_for(8) / 2);
    }
  }
  check_ratio("sorted: key switch", key_switch.variance(), noise.key_switch, 0.6, 1.55);
  check_ratio("sorted: an 8-bit index, in all", whole.variance(), NoiseModel::limit(8), 0.6, 1.55);
}

TEST_CASE("noise: a blind rotation") {
  const Buffer<double> rotated =
      rotate_sorted(sorted_evaluator().key().rotation(), switched_index(99, 8), std::array{0.1});
  Spread spread;
  for (const double phase : sorted_keys().wide.phase(rotated)) spread.add(std::abs(phase) - 0.1);
  check_ratio("sorted: blind rotation", spread.variance(), sorted_evaluator().noise().rotation, 0.5, 1.2);
}

TEST_CASE("noise: many results of one rotation") {
  std::mt19937 generator(4);
  std::vector<std::vector<uint8_t>> columns(128);
  double squared_errors = 0;
  double bounds = 0;
  for (const unsigned index : {5U, 77U, 130U, 254U}) {
    for (std::vector<uint8_t>& column : columns) column = test::random_column(8, 4, generator);
    const auto results = sorted_evaluator().look_up_many(switched_index(index, 8), columns, 1.0 / 32);
    for (size_t i = 0; i < results.size(); ++i) {
      squared_errors +=
          std::pow(centred(sorted_keys().phase(results[i].lwe) - columns[i][index] / 32.0), 2) / 512;
      bounds += results[i].noise / 512;
    }
  }
  // The bound is four times what independent errors would give.
  check_ratio("sorted: multi-value results", squared_errors, bounds / 4, 0.4, 1.5);
}

}  // namespace
}  // namespace lutra::runtime::sorted
