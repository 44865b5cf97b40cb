#include <numeric>

#include "runtime/core/torus.h"
#include "runtime/crossing.h"
#include "tests/amortized/support.h"

namespace lutra::runtime::amortized::trials {
namespace {

/// The users' keys, by way of the registry and a file.
struct SafeKeys {
  static constexpr std::array kBackends = {Backend::Amortized};

  SecretKey secret = SecretKey::generate();
  files::Reader file =
      written([this](files::Writer& writer) { ServerKey::write(secret, writer, kBackends); });
  std::vector<ServerKey::Section> sections = ServerKey::sections(file);
  ServerKey server = ServerKey::read(file, kBackends);
  const Evaluator& evaluator = server.get<Evaluator>();
};

const SafeKeys& safe_keys() {
  static const SafeKeys kKeys;
  return kKeys;
}

/// Four bits in and out, with the steepest staircases that a limb and a digit can have.
LimbTable steepest_table() {
  LimbTable table = {{4}, {{.bits = 4}, {.bits = 2, .digit = true}}};
  for (unsigned index = 0; index < kMessageValues; ++index) {
    table.outputs[0].entries.push_back(index % 2 * 15);
    table.outputs[1].entries.push_back(index % 2 * 3);
  }
  return table;
}

/// Runs `count` jobs of each width on entered limbs, then as many on mixes of their results.
void check_two_layers(const SecretKey& secret, const Evaluator& evaluator, unsigned count) {
  std::mt19937_64 random(count);
  const std::array entering = {random_table({2, 1, 1}, {1, 2, 3, 4}, {2}, random),
                               random_table({3}, {2}, {1}, random), random_table({1, 1}, {4}, {2}, random),
                               random_table({1}, {1}, {}, random)};
  const std::array mixing = {random_table({4}, {}, {2, 2}, random), random_table({3, 1}, {4}, {}, random),
                             random_table({2, 2}, {1}, {1}, random), random_table({1, 1}, {2}, {2}, random)};
  Jobs first(secret);
  Jobs second(secret);
  for (unsigned i = 0; i < count; ++i) {
    const auto limbs = first.enter(entering[0], i % 16);
    for (const LimbTable& table : std::span(entering).subspan(1))
      first.enter(table, i % (1U << table.input_bits()));
    for (const LimbTable& table : mixing) {
      std::vector<Jobs::Value> inputs;
      inputs.reserve(table.inputs.size());
      for (const unsigned width : table.inputs) inputs.push_back(limbs[width - 1]);
      second.add(table, inputs);
    }
  }
  for (const Jobs* layer : {&first, &second}) {
    evaluator.evaluate(layer->jobs());
    CHECK(layer->check().wrong == 0);
  }
}

TEST_CASE("a few jobs of every width are right at the users' set") {
  check_two_layers(safe_keys().secret, safe_keys().evaluator, 16);
  check_two_layers(safe_keys().secret, safe_keys().evaluator, 0);
}

TEST_CASE("whole and part-filled batches of jobs are right") {
  Parameters light = kSafeParameters;  // and not secure
  light.batch.sparse = {KeyKind::Ternary, 512, 4, 8, -21, 1, 2};
  const SecretKey& secret = safe_keys().secret;
  files::Reader reader = written([&](files::Writer& writer) { Evaluator::write(writer, secret, light); });
  // 370 coefficients in the first layer; a batch and six more in the second.
  REQUIRE(light.break_even() > 6);
  check_two_layers(secret, Evaluator(reader, light), 148);
}

TEST_CASE("the quoted key size is the file's") {
  CHECK(safe_keys().sections.back().backend == Backend::Amortized);
  CHECK(quotes().limits().key_bytes == doctest::Approx(safe_keys().sections.back().bytes).epsilon(1e-4));
}

TEST_CASE("a lone rotation's noise is the model's") {
  const SafeKeys& keys = safe_keys();
  const LoneRotation& rotation = keys.evaluator.lone_rotation();
  const RotationNoise model = lone_noise(kSafeParameters);
  const GlweKey key = output_key(keys.secret);
  const Guarded<int8_t> small = lone_key(keys.secret, kSafeParameters.lone);
  std::mt19937_64 random(4);
  std::vector<double> lwe(kRingLweWords);
  std::vector<uint32_t> turns(small.size());
  constexpr int kSamples = 1500;
  double squares = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    uint32_t body = 0;
    encrypt_phase(key.coefficients(), 0, random, lwe.data());
    rotation.to_turns(lwe.data(), 1, turns.data(), &body);
    const double phase = body + 0.5 - std::inner_product(turns.begin(), turns.end(), small.begin(), 0.0);
    squares += std::pow(centred(phase / (2 * key.ring().degree)), 2);
  }
  check_variance("lone switching", squares / kSamples, model.key_switch + model.modulus_switch, 0.78, 1.25);

  Buffer<double> accumulator(key.ring().words());
  std::ranges::generate(accumulator, [&] { return to_real(uint64_t{random()}); });
  const std::vector<double> before = key.phase(accumulator);
  uint32_t body = 0;
  rotation.to_turns(lwe.data(), 1, turns.data(), &body);
  rotation.apply(lwe, accumulator.data());
  const std::vector<double> after = key.phase(accumulator);
  const uint32_t turn = std::inner_product(turns.begin(), turns.end(), small.begin(), 0U) - body;
  squares = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    const size_t to = (i + turn) % (2 * after.size());
    squares += std::pow(centred((to < after.size() ? after[to] : -after[to - after.size()]) - before[i]), 2);
  }
  check_variance("lone output", squares / static_cast<double>(after.size()), model.output, 0.65, 1.3);
}

/// The steepest table reaches the bounds, when its rotation leaves the larger `output` of the two ways.
void check_steepest(unsigned count, double output, double low, double high) {
  const LimbTable table = steepest_table();
  Jobs jobs(safe_keys().secret);
  for (unsigned i = 0; i < count; ++i) jobs.enter(table, i % 16);
  safe_keys().evaluator.evaluate(jobs.jobs());
  const Jobs::Errors errors = jobs.check();
  const TableNoise bound = table_noise(kSafeParameters);
  const double share =
      output / std::max(lone_noise(kSafeParameters).output, batch_noise(kSafeParameters.batch).output);
  CHECK(errors.wrong == 0);
  check_variance("steepest limb", errors.limb_variance, share * bound.message, low, high);
  check_variance("steepest digit", errors.digit_variance, share * bound.digit, low, high);
}

TEST_CASE("the steepest table leaves the noise of the bound") {
  check_steepest(96, lone_noise(kSafeParameters).output, 0.3, 2.1);
}

TEST_CASE("the steepest table over 2,048 messages is right, with the noise of the bound" *
          doctest::test_suite("full")) {
  check_steepest(2048, batch_noise(kSafeParameters.batch).output, 0.65, 1.3);
}

TEST_CASE("two layers of whole batches are right at the users' set" * doctest::test_suite("full")) {
  check_two_layers(safe_keys().secret, safe_keys().evaluator, 590);
}

}  // namespace
}  // namespace lutra::runtime::amortized::trials
