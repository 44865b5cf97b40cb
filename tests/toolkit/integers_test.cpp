#include <random>

#include "bench/toolkit/measure.h"
#include "lutra/error.h"
#include "runtime/core/torus.h"
#include "tests/files/support.h"

namespace lutra::test {
namespace {

namespace toolkit = runtime::toolkit;
using integers::parameters_for;

std::vector<uint32_t> random_table(unsigned index_bits, unsigned entry_bits) {
  std::mt19937 random(index_bits);
  std::vector<uint32_t> table(size_t{1} << index_bits);
  for (uint32_t& entry : table) entry = random() >> (32 - entry_bits);
  return table;
}

/// Feeds each output of the widest table back in, beside every `step`-th value.
void check_chain(const integers::Parameters& parameters, unsigned step) {
  const unsigned bits = parameters.bits;
  INFO(bits, " bits, ", parameters.bits_per_rotation, " a rotation");
  CHECK(integers::log2_failure(parameters) <= -128);
  const integers::SecretKey secret(parameters);
  const integers::ServerKey server(secret);
  const unsigned operands = integers::kMaxIndexBits / bits;
  const std::vector<uint32_t> table = random_table(operands * bits, 2 * bits);
  unsigned state = 0;
  integers::Ciphertext encrypted = secret.encrypt(state);
  for (unsigned value = 0; value < 1U << bits; value += step) {
    std::vector<integers::Selectors> index = server.bootstrap(std::array{secret.encrypt(value), encrypted});
    index.resize(operands, index.back());
    uint32_t at = value;
    for (unsigned i = 1; i < operands; ++i) at |= state << (i * bits);
    const std::vector<integers::Ciphertext> entry = server.look_up(table, index, 2);
    REQUIRE((secret.decrypt(entry[0]) | secret.decrypt(entry[1]) << bits) == table[at]);
    encrypted = entry[1];
    state = table[at] >> bits;
  }
}

void check_near(double measured, double predicted) {
  CHECK(measured / predicted > 0.5);
  CHECK(measured / predicted < 1.5);
}

TEST_CASE("integers go through tables and bootstraps in turn") {
  check_chain(parameters_for(4, 2), 1);
  check_chain(parameters_for(8, 3), 51);
}

TEST_CASE("integers of every width do, at every number of bits a rotation" * doctest::test_suite("full")) {
  for (const unsigned bits : {4, 6, 8}) {
    for (const unsigned bits_per_rotation : {1, 2, 3})
      check_chain(parameters_for(bits, bits_per_rotation), (1U << bits) / 15);
  }
}

TEST_CASE("a padded integer leaves the top bit empty, in batches of any length") {
  integers::Parameters parameters = parameters_for(3, 1);
  parameters.bits = 2;
  parameters.padding = true;
  const toolkit::IntegerSecret secret(parameters);
  const toolkit::IntegerEvaluator evaluator(secret);
  std::vector<toolkit::Lwe> inputs(6);
  for (unsigned i = 0; i < inputs.size(); ++i) inputs[i] = secret.encrypt(i % 4);
  const std::vector<toolkit::MaskedBits> all = evaluator.bootstrap(inputs);
  const std::array<uint32_t, 4> table = {3, 0, 2, 1};
  for (unsigned i = 0; i < all.size(); ++i) {
    CHECK(std::abs(secret.phase(evaluator.look_up(table, std::array{&all[i]}, 1)[0]) - table[i % 4] / 8.0) <
          0.01);
  }
}

TEST_CASE("an integer's selectors are as noisy as the model says") {
  const toolkit::IntegerSecret secret(parameters_for(3, 3));
  const toolkit::IntegerEvaluator evaluator(secret);
  std::vector<toolkit::Lwe> inputs(40);
  for (toolkit::Lwe& input : inputs) input = secret.encrypt(toolkit::all_masked_ones(secret.shapes));
  std::vector<toolkit::Ggsw> noisiest;
  for (toolkit::MaskedBits& bits : evaluator.bootstrap(inputs)) noisiest.push_back(std::move(bits.front()));
  check_near(toolkit::measure_cmux(secret.ring_key, noisiest),
             toolkit::IntegerNoise(secret.shapes).cmux.mean());
}

TEST_CASE("a fresh integer has the noise of its parameters") {
  // Large enough to measure through the sum of doubles that gives the phase.
  integers::Parameters parameters = parameters_for(4, 2);
  parameters.ring_log2_sigma = -30;
  const toolkit::IntegerSecret secret(parameters);
  std::vector<double> errors(600);
  for (double& error : errors) error = secret.phase(secret.encrypt(0));
  check_near(toolkit::mean_square(errors), 0x1p-60);
}

TEST_CASE("integers refuse what is insecure, unreliable or out of range") {
  const integers::Parameters good = parameters_for(4, 2);
  const auto refusal = [&](const auto& change) {
    integers::Parameters parameters = good;
    change(parameters);
    return message_of<Error>([&] { integers::SecretKey{parameters}; });
  };
  check_has(refusal([](auto& p) { p.small_log2_sigma -= 0.1; }), "128-bit security");
  check_has(refusal([](auto& p) { p.ring_log2_sigma -= 0.1; }), "128-bit security");
  check_has(refusal([](auto& p) { p.bits = 8; }), "would fail with probability");
  check_has(refusal([](auto& p) { p.ring_degree = 1000; }), "power of two");
  check_has(refusal([](auto& p) { p.trace = {}; }), "gadget is out of range");
  check_has(message_of<Error>([] { parameters_for(9, 1); }), "1 to 8 bits");
  check_has(message_of<Error>([] { parameters_for(8, 4); }), "1 to 3 bits");

  const integers::SecretKey secret(good);
  const integers::ServerKey server(secret);
  const integers::Selectors x = server.bootstrap(secret.encrypt(15));
  check_has(message_of<ValueError>([&] { secret.encrypt(16); }), "does not fit 4 bits");
  check_has(message_of<Error>([&] { server.bootstrap(integers::SecretKey(good).encrypt(0)); }),
            "another key");
  check_has(message_of<Error>([&] { secret.decrypt({}); }), "empty");
  check_has(message_of<Error>([&] { server.look_up(random_table(3, 4), {x}); }), "needs 16 entries");
  check_has(message_of<Error>([&] { server.look_up(random_table(4, 8), {x}); }), "does not fit 4 bits");
  check_has(message_of<Error>([&] { server.look_up({}, {x, x, x, x, x}); }), "1 to 16 bits");
}

TEST_CASE("HalfCBS gives a table's bits as selectors, as noisy as the model says") {
  constexpr runtime::Ring kRing = {2, 1024};
  constexpr unsigned kBits = 4;
  const toolkit::Conversion conversion = {kRing, std::exp2(-48.3), {1024, 4}, {4096, 3}};
  const runtime::Shape fine = runtime::ggsw_shape(kRing, {8, 6}, {8, 6});
  const runtime::Shape coarse = runtime::ggsw_shape(kRing, {12, 4}, {12, 4});
  runtime::Sampler sampler;
  const auto key = runtime::GlweKey::sample(kRing, runtime::Distribution::Ternary, sampler);
  const toolkit::Converter converter = toolkit::new_converter(key, conversion);
  std::vector<toolkit::Ggsw> index = toolkit::blank_selectors(kBits, fine);
  const auto half_bootstrap = [&](unsigned at, std::span<const uint32_t> table) {
    for (unsigned bit = 0; bit < kBits; ++bit) {
      std::vector<double> levels(fine.gadget.levels);
      for (unsigned l = 0; l < levels.size(); ++l)
        levels[l] = (at >> bit & 1) * runtime::to_real(fine.gadget.weight(l));
      converter.convert(toolkit::encrypt_leaf(key, conversion.sigma, levels).data(), {&index[bit], 1});
    }
    std::vector<toolkit::Ggsw> halves = toolkit::blank_selectors(32, coarse);
    converter.half_bootstrap(toolkit::index_of(index), table, halves);
    return halves;
  };

  std::vector<uint32_t> table = random_table(kBits, 32);
  runtime::Buffer<double> leaf(kRing.words());
  for (const unsigned at : {0, 5, 10, 12}) {
    const std::vector<toolkit::Ggsw> halves = half_bootstrap(at, table);
    const auto quarter = [](uint32_t bit, std::span<double> value) { value[0] = bit / 4.0; };
    for (unsigned bit = 0; bit < halves.size(); ++bit) {
      toolkit::look_up(std::array{&halves[bit]}, 1, quarter, leaf.data());
      CHECK(std::lround(4 * key.phase(leaf)[0]) == (table[at] >> bit & 1));
    }
  }

  table.back() = UINT32_MAX;
  double measured = 0;
  for (int i = 0; i < 3; ++i) measured += toolkit::measure_cmux(key, half_bootstrap(15, table)) / 3;
  const double cmux = toolkit::converted_noise(conversion, fine, 0).mean();
  check_near(toolkit::measure_cmux(key, index), cmux);
  check_near(measured, toolkit::half_bootstrap_noise(conversion, coarse, cmux, kBits).mean());
}

}  // namespace
}  // namespace lutra::test
