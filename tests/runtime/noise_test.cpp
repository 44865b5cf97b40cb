// Each stage's noise against the model, from above and below. Every bound is at least five deviations of its
// estimate away from the mean.

#include <numeric>

#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/refresh.h"
#include "runtime/lhe/weighted_sum.h"
#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using namespace lhe;

const StageNoise& stages() {
  static const StageNoise noise = stage_noise(default_parameters());
  return noise;
}

/// The noise that a path of `length` CMuxes under one selector adds.
double path_variance(const Selector& selector, unsigned length) {
  Buffer<Leaf> leaves(2);
  encrypt_zero(leaves[0]);
  for (unsigned i = 0; i < length; ++i) {
    keys().lhe().cmux(leaves[1 - i % 2], selector, {&leaves[i % 2]}, {&leaves[i % 2], nullptr, 1 + i});
  }
  Spread spread;
  spread.add(phase_of(leaves[length % 2]));
  return spread.variance();
}

template <class Key>
void check_key_switch(const char* what, const KeySwitchShape& shape, double sigma, double low, double high) {
  const auto from = keys().secret.derive("test", shape.from, Distribution::Ternary);
  const auto to = keys().secret.derive("test", shape.to.dimension(), Distribution::Binary);
  const auto write = [&](files::Writer& writer) { write_key_switch(writer, shape, from, to, sigma); };
  files::Reader reader(file_of(files::Kind::ServerKey, write), "");
  const Key key(reader, shape);
  constexpr size_t kBatch = 7;
  std::vector<double> in(kBatch * (from.size() + 1));
  std::vector<uint32_t> out(kBatch * (to.size() + 1));
  Spread spread;
  for (int round = 0; round < 150; ++round) {
    load_masks(fresh_seed(), 0, in);
    key.apply(in.data(), out.data(), kBatch);
    for (size_t i = 0; i < kBatch; ++i) {
      const double* large = &in[i * (from.size() + 1)];
      const double phase = large[from.size()] - std::inner_product(from.begin(), from.end(), large, 0.0);
      spread.add(phase_of(std::span(out).subspan(i * (to.size() + 1), to.size() + 1), to) - phase);
    }
  }
  check_ratio(what, spread.variance(),
              key_switch_variance(shape, key_weight(shape.from, Distribution::Ternary), sigma), low, high);
}

}  // namespace

TEST_CASE("the default parameters are secure, and leave room for a long path") {
  CHECK(flaw_of(default_parameters()) == nullptr);
  const NoiseModel model = noise_model(default_parameters());
  check_ratio("CMuxes between refreshes", model.limit / model.cmux, 400, 0.9, 2);
  check_ratio("the planner's CMux, against the mean", model.cmux, model.cmux_steady + model.cmux_shared, 1,
              2.5);
  CHECK(model.log2_failure(model.limit) == doctest::Approx(kLog2Failure).epsilon(1e-3));
  CHECK(model.log2_failure(model.limit) <= kLog2Failure);
  CHECK(model.log2_failure(model.limit * 1.05) > kLog2Failure);
  CHECK(model.log2_failure(0) < model.log2_failure(model.limit / 2));
  CHECK(model.log2_decryption_failure(model.limit + model.rounding) < kLog2Failure);
  CHECK(std::isfinite(model.log2_decryption_failure(0)));

  SUBCASE("a path that is part reuse and part Gaussian noise is covered too") {
    for (const double share : {0.1, 0.5, 0.9}) {
      const double length = share * model.limit / model.cmux;
      const double steady = model.switching + (1 - share) * model.limit + length * model.cmux_steady;
      CHECK(log2_mixed_tail(0.125, steady, length * model.cmux_shared, kSelectorLevels) <= kLog2Failure);
    }
  }
}

TEST_CASE("the tail formulas match closed forms") {
  CHECK(log2_gaussian_tail(1.959964, 1) == doctest::Approx(std::log2(0.05)));
  CHECK(log2_mixed_tail(5, 1, 1e-12, 4) == doctest::Approx(log2_gaussian_tail(5, 1)).epsilon(1e-3));
  // With two errors the noise has Laplace's distribution.
  for (const double margin : {3.0, 60.0, 900.0}) {
    CHECK(log2_mixed_tail(margin, 0, 2, 2) == doctest::Approx(-margin / std::log(2)).epsilon(1e-3));
  }
}

TEST_CASE("the key switch adds the predicted noise") {
  const Guarded<int8_t> small = small_key(keys().secret);
  Buffer<Leaf> leaf(1);
  Spread spread;
  for (int i = 0; i < 1024; ++i) {
    if (i % 8 == 0) encrypt_zero(leaf[0]);
    spread.add(phase_of(switch_key(leaf[0], i), small));
  }
  check_ratio("key switch", spread.variance(), stages().key_switch, 0.76, 1.28);
}

TEST_CASE("so do key switches of other shapes, in batches") {
  check_key_switch<KeySwitch>("plain key switch", {512, {500, 1}, Gadget::bits(3, 4)}, 0x1p-16, 0.7, 1.35);
  check_key_switch<ModuleKeySwitch>("module key switch", {1088, {9, 64}, {5, 5}}, 0x1p-16, 0.7, 1.35);
  check_key_switch<ModuleKeySwitch>("its floats alone", {2048, {23, 32}, {3, 16}}, 0x1p-40, 0.3, 1.3);
}

TEST_CASE("the modulus switch is centred on the key's mean, and the model covers the heaviest key") {
  for (const Parameters& parameters : {default_parameters(), binary_key_parameters()}) {
    const Distribution distribution = parameters.small_distribution();
    std::vector<int8_t> small(parameters.small_dimension);
    const bool has_blocks = distribution == Distribution::BlockBinary;
    do {
      Sampler().fill(small, distribution);
    } while (has_blocks && std::ranges::count(small, 1) != 229);
    const double predicted = stage_noise(parameters).modulus_switch;
    std::vector<uint32_t> ciphertext(small.size() + 1);
    constexpr int kSamples = 60000;
    const double margin = 2.886 * std::sqrt(predicted);  // 2^-8
    Spread spread;
    double sum = 0;
    int failures = 0;
    for (int i = 0; i < kSamples; ++i) {
      expand_seed({}, i, std::as_writable_bytes(std::span(ciphertext)));
      const double error =
          centred(switched_phase(ciphertext, small, distribution) - phase_of(ciphertext, small));
      spread.add(error);
      sum += error;
      failures += std::abs(error) > margin;
    }
    check_ratio("modulus switch", spread.variance(), predicted, 0.96, 1.04);
    check_ratio("modulus switch, failures at 2^-8", 1.0 * failures / kSamples, 0x1p-8, 0.65, 1.38);
    CHECK(std::abs(sum) < 5.5 * std::sqrt(kSamples * predicted));
  }
}

TEST_CASE("a blind rotation leaves the predicted noise") {
  Buffer<Leaf> leaves(5);
  encrypt_zero(leaves[4]);
  std::array<Refresh, 4> batch;
  for (unsigned i = 0; i < 4; ++i) batch[i].digit = {&leaves[4], nullptr, i};
  rotate_digits(keys().prepared(), batch, false, leaves.data());
  Spread spread;
  for (unsigned i = 0; i < 4; ++i) {
    const std::vector<double> phase = phase_of(leaves[i]);
    for (unsigned j = 0; j < kDegree; ++j) {
      const double half = to_real(default_parameters().selector.weight(j % kSelectorLevels) / 2);
      if (j % (kDegree / 2) >= kSelectorLevels) spread.add(std::abs(phase[j]) - half);
    }
  }
  check_ratio("blind rotation", spread.variance(), stages().rotation, 0.75, 1.15);
}

TEST_CASE("automorphisms and the trace add the predicted noise") {
  Buffer<Leaf> leaves(2);
  for (const bool is_trace : {true, false}) {
    Spread spread;
    for (unsigned stage = is_trace ? 1 : kFirstFineStage; stage <= 10; ++stage) {
      encrypt_zero(leaves[0]);
      (is_trace ? keys().prepared().trace : keys().prepared().expansion)
          .add_image(stage, leaves[0].coefficients.data(), leaves[0].coefficients.data());
      spread.add(phase_of(leaves[0]));
    }
    check_ratio(is_trace ? "one automorphism of a trace" : "one automorphism of an expansion",
                spread.variance(), is_trace ? stages().trace_step : stages().expansion_step, 0.8, 1.15);
  }
  Spread kept;
  for (int i = 0; i < 400; ++i) {
    encrypt_zero(leaves[0]);
    keys().lhe().trace(leaves[1], {&leaves[0]}, 1);
    kept.add(phase_of(leaves[1])[0]);
  }
  check_ratio("trace", kept.variance(), noise_model(default_parameters()).trace, 0.55, 1.45);
}

TEST_CASE("CMuxes add the predicted noise, in proportion to their number") {
  const NoiseModel model = noise_model(default_parameters());
  constexpr unsigned kSelectors = 32, kLength = 48;
  Buffer<Selector> selectors(2);
  double zeros = 0, ones = 0, paths = 0;
  for (unsigned i = 0; i < kSelectors; ++i) {
    refresh_bit(i % 2 == 1, selectors[0], selectors[1]);
    for (const Selector& selector : selectors) {
      (i % 2 == 1 ? ones : zeros) += path_variance(selector, 1) / kSelectors;
      paths += path_variance(selector, kLength) / kSelectors;
    }
  }
  // The first rests on the squares of only 128 selector errors.
  check_ratio("CMux by a refreshed 0", zeros, model.cmux_shared, 0.35, 1.7);
  check_ratio("CMux by a refreshed 1", ones, model.cmux_steady + model.cmux_shared, 0.75, 1.2);
  check_ratio("48 CMuxes by one selector, against one", paths, kLength * (zeros + ones), 0.92, 1.08);
}

TEST_CASE("an expanded selector is no noisier than a refreshed one") {
  const NoiseModel model = noise_model(default_parameters());
  const Bundle zeros = Bundle::encrypt(keys().public_key, std::vector<uint8_t>(32));
  Buffer<Selector> selector(1);
  double mean = 0;
  for (unsigned i = 0; i < 32; ++i) {
    std::array<Selector*, 8> bits{};
    bits[i % 8] = selector.data();
    keys().lhe().expand(zeros, i, bits);
    mean += path_variance(selector[0], 1) / 32;
  }
  check_ratio("CMux by an expanded 0", mean, model.cmux_shared, 0.005, 0.9);
}

TEST_CASE(
    "a weighted sum of fresh bits is exact, and reaches its bound only when all its terms are one bit") {
  const NoiseModel model = noise_model(default_parameters());
  const std::vector<uint8_t> bytes = random_bytes(200 * kBlockBytes, 3);
  const Bundle bundle = Bundle::encrypt(keys().public_key, bytes);
  constexpr unsigned kTerms = 256;
  std::mt19937 generator(1);
  Buffer<Leaf> leaf(1);
  Spread mixed, equal;
  for (size_t block = 0; block < 199; ++block) {
    for (const bool is_equal : {false, true}) {
      WeightedSum sum(default_parameters().selector);
      double expected = 0.375;
      for (unsigned term = 0; term < kTerms; ++term) {
        const size_t byte = block * kBlockBytes + (is_equal ? 0 : term / 4);
        const unsigned bit = is_equal ? 0 : generator() % 8;
        const double weight =
            (is_equal ? 0x7777 : generator() % 0x10000) * 0x1p-16;  // seven times each level
        sum.add(bundle, byte, bit, weight);
        expected += (bytes[byte] >> bit & 1) * weight;
      }
      sum.finish(0.375, leaf[0]);
      (is_equal ? equal : mixed).add(phase_of(leaf[0])[0] - expected);
    }
  }
  // The bound also lets the four levels' errors be one, and their digits be 8.
  const double bound = kTerms * kTerms * model.weighed;
  check_ratio("a weighted sum of one bit", equal.variance(), bound * 4 * 49 / 1024, 0.55, 1.6);
  check_ratio("a weighted sum of many bits", mixed.variance(), bound * 4 * 21.5 / 1024 / kTerms, 0.55, 1.6);
}

TEST_CASE("pages carry the noise that their bundles state") {
  const std::vector<uint8_t> zeros(4 * kPageBytes);
  Buffer<Leaf> pages(4);
  const auto check = [&](const char* what, const Bundle& bundle) {
    Spread spread;
    for (size_t i = 0; i < pages.size(); ++i) {
      bundle.page(i, pages[i]);
      for (const double phase : phase_of(pages[i])) spread.add(phase - 0.125);
    }
    check_ratio(what, spread.variance(), bundle.noise(), 0.82, 1.2);
    return bundle.noise();
  };
  const NoiseModel model = noise_model(default_parameters());
  CHECK(check("a page under the public key", Bundle::encrypt(keys().public_key, zeros)) == model.fresh);
  const double fresh = check("a page under the secret key", Bundle::encrypt(keys().secret, zeros));
  CHECK(check("a result's page", Bundle::of_pages(pages, zeros.size(), fresh)) == fresh + model.rounding);
}

}  // namespace lutra::runtime::test
