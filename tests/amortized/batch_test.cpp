// Algorithms 1 to 4 and 6 in small rings, which are not secure.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "runtime/core/torus.h"
#include "tests/amortized/support.h"

namespace lutra::runtime::amortized::trials {
namespace {

BatchParameters small_set(KeyKind kind, uint32_t batch, uint32_t degree) {
  return {.output = {degree, -44, Gadget::bits(20, 1), Gadget::bits(20, 1), Gadget::bits(20, 1)},
          .sparse = {kind, batch, 12, batch == 512 ? 7U : 8U, -21, kind == KeyKind::General ? 3U : 1U},
          .reduction = Gadget::bits(4, 4)};
}

/// The variances are means of at least 512 squares, and depend a little on the key that is drawn.
void check_batch(const BatchParameters& parameters, unsigned bits) {
  const BatchResult result = run_batch(parameters, bits);
  const RotationNoise model = batch_noise(parameters);
  const double switching = model.key_switch + model.modulus_switch;
  const double slack = parameters.sparse.kind == KeyKind::General ? 6 : 1.6;  // its key's norm varies
  CHECK(result.wrong == 0);
  check_variance("switching", result.switch_variance, switching, 1 / slack, slack);
  check_variance("output", result.output_variance, model.output, 0.45, 1.8);
}

TEST_CASE("monomial multiplication moves exponents up by the gap, and negates those that pass the end") {
  BatchParameters parameters = small_set(KeyKind::Binary, 512, 512);
  SUBCASE("a bit at a time") {}
  SUBCASE("in digits of 3, 2 and 2 bits") { parameters.sparse.digit_bits = 2; }
  SUBCASE("in digits of 4 and 3 bits") { parameters.sparse.digit_bits = 3; }
  const Ring ring = parameters.output.ring();
  const size_t count = parameters.sparse.degree;
  Sampler sampler;
  const GlweKey key = GlweKey::sample(ring, Distribution::Ternary, sampler);
  const SparseKey sparse(parameters.sparse, sampler);
  files::Reader reader = written([&](files::Writer& writer) {
    Substitutions::write(writer, parameters, key);
    MonomialProduct::write(writer, parameters, key, sparse.gaps());
  });
  const Substitutions substitutions(reader, parameters);
  const MonomialProduct product(reader, parameters);
  for (size_t gap = 0; gap <= parameters.sparse.weight; gap += 3) {
    Buffer<double> accumulators(count * ring.words());
    std::ranges::fill(accumulators, 0);
    for (size_t i = 0; i < count; ++i) accumulators[i * ring.words() + ring.degree + i] = 0.25;  // X^i / 4
    product.apply(gap, substitutions, accumulators.data());
    for (size_t i = 0; i < count; ++i) {
      const size_t to = i + sparse.gaps()[gap];
      const std::vector<double> phase = key.phase({&accumulators[to % count * ring.words()], ring.words()});
      REQUIRE(std::abs((to < count ? phase[i] : -phase[ring.degree - i]) - 0.25) < 1e-3);
    }
  }
}

TEST_CASE("a batch is right under a binary key") { check_batch(small_set(KeyKind::Binary, 512, 512), 4); }

TEST_CASE("a batch is right under a ternary key") { check_batch(small_set(KeyKind::Ternary, 512, 512), 4); }

TEST_CASE("a batch is right under a general key") { check_batch(small_set(KeyKind::General, 512, 512), 2); }

TEST_CASE("a batch is right with wide digits, on any number of threads") {
  BatchParameters parameters = small_set(KeyKind::Ternary, 512, 512);
  parameters.sparse.digit_bits = 2;
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 24);
  for (const int threads : {1, 24}) tbb::task_arena(threads).execute([&] { check_batch(parameters, 4); });
}

TEST_CASE("a batch may be larger or smaller than the output ring") {
  check_batch(small_set(KeyKind::Ternary, 1024, 512), 4);
  check_batch(small_set(KeyKind::Ternary, 512, 1024), 5);
}

// Only here does the sparse key's noise show above the rounding; too little of it would give the ring key
// away.
TEST_CASE("the weight-reducing key carries its noise") {
  BatchParameters parameters = small_set(KeyKind::Ternary, 1024, 512);
  parameters.sparse.log2_sigma = -16.5;
  REQUIRE(batch_noise(parameters).key_switch > 5 * batch_noise(parameters).modulus_switch);
  check_batch(parameters, 2);
}

TEST_CASE("a batch is right at the users' set" * doctest::test_suite("full")) {
  const BatchResult result = run_batch(kSafeParameters.batch, kMessageBits);
  const RotationNoise model = batch_noise(kSafeParameters.batch);
  CHECK(result.wrong == 0);
  check_variance("batch switching", result.switch_variance, model.key_switch + model.modulus_switch, 0.8,
                 1.25);
  check_variance("batch output", result.output_variance, model.output, 0.65, 1.3);
}

}  // namespace
}  // namespace lutra::runtime::amortized::trials
