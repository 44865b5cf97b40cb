// What can be checked with no encryption.

#include <algorithm>
#include <numeric>

#include "lutra/error.h"
#include "runtime/core/variance.h"
#include "runtime/registry.h"
#include "tests/amortized/support.h"

namespace lutra::runtime::amortized::trials {
namespace {

using ClearPolynomial = std::vector<int64_t>;

/// Times Y^power, modulo Y^n + 1.
ClearPolynomial shifted(ClearPolynomial polynomial, size_t power) {
  std::rotate(polynomial.rbegin(), polynomial.rbegin() + static_cast<ptrdiff_t>(power), polynomial.rend());
  for (size_t i = 0; i < power; ++i) polynomial[i] = -polynomial[i];
  return polynomial;
}

void add_multiple(ClearPolynomial& sum, int64_t factor, const ClearPolynomial& term) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

TEST_CASE("a key's gaps and values give minus the phase by Horner's rule") {
  std::mt19937_64 random(1);
  Sampler sampler;
  for (const SparseShape& shape :
       {SparseShape{KeyKind::Binary, 64, 6, 5}, SparseShape{KeyKind::Ternary, 16, 15, 2},
        SparseShape{KeyKind::General, 128, 9, 5, 0, 4}}) {
    for (int trial = 0; trial < 20; ++trial) {
      const SparseKey key(shape, sampler);
      ClearPolynomial mask(shape.degree);
      ClearPolynomial horner(shape.degree);
      std::ranges::generate(mask, [&] { return random() % 4096; });
      std::ranges::generate(horner, [&] { return random() % 4096; });
      ClearPolynomial expected = shifted(horner, shape.degree);
      for (size_t i = 0; i < shape.degree; ++i)
        add_multiple(expected, key.coefficients()[i], shifted(mask, i));
      for (size_t step = 0; step <= shape.weight; ++step) {
        for (unsigned bit = 0; bit < shape.gap_bits; ++bit)
          horner = shifted(horner, key.gaps()[step] & 1U << bit);
        if (step < shape.weight) add_multiple(horner, key.values()[step], mask);
      }
      CHECK(horner == expected);
    }
  }
}

TEST_CASE("safe sparse keys have their weight, narrow gaps, both signs, and no favourite place") {
  const SparseShape& shape = kSafeParameters.batch.sparse;
  constexpr int kKeys = 200;
  Sampler sampler;
  std::array<int, 8> in_eighth{};
  int sum = 0;
  for (int trial = 0; trial < kKeys; ++trial) {
    const SparseKey key(shape, sampler);
    REQUIRE(std::ranges::count(key.coefficients(), 0) == 2048 - 64);
    REQUIRE(std::ranges::max(key.gaps()) < 128);
    for (size_t i = 0; i < shape.degree; ++i) in_eighth.at(i / 256) += std::abs(key.coefficients()[i]);
    sum += std::accumulate(key.values().begin(), key.values().end(), 0);
  }
  for (const int count : in_eighth) CHECK(std::abs(count - kKeys * 8) < 280);  // seven deviations
  CHECK(std::abs(sum) < 800);
  CHECK_THROWS_AS(SparseKey({KeyKind::Binary, 2048, 8, 7}, sampler), std::invalid_argument);
}

TEST_CASE("the sparse key follows from the secret key") {
  const auto coefficients_of = [](const SecretKey& secret) {
    const SparseKey key = sparse_key(secret, kSafeParameters.batch.sparse);
    return std::vector(key.coefficients().begin(), key.coefficients().end());
  };
  const SecretKey secret = SecretKey::generate();
  CHECK(coefficients_of(secret) == coefficients_of(secret));
  CHECK(coefficients_of(secret) != coefficients_of(SecretKey::generate()));
}

TEST_CASE("the users' set is secure and fails at most once in 2^128") {
  const auto& [batch, lone] = kSafeParameters;
  CHECK(is_secure(batch.output.degree, batch.output.log2_sigma, 64));
  CHECK(is_secure(lone.dimension, lone.log2_sigma, 32));
  CHECK(batch.sparse.kind == KeyKind::Ternary);
  CHECK(batch.sparse.degree == 2048);
  CHECK(batch.sparse.weight == 64);
  CHECK(batch.sparse.gap_bits >= 7);
  CHECK(batch.sparse.log2_sigma >= -23.3);
  const TableLimits limits = quotes_of(Backend::Amortized)->limits();
  CHECK(limits.log2_failure <= -128);
  if (std::getenv("LUTRA_TEST_FIGURES") != nullptr) {
    fmt::print("failure 2^{:.1f}, in a batch 2^{:.1f}; key {} bytes, memory {}; a batch from {} messages\n",
               limits.log2_failure,
               batch_noise(batch).log2_failure(kMessageBits, table_noise(kSafeParameters).message),
               limits.key_bytes, limits.memory_bytes, kSafeParameters.break_even());
  }
}

TEST_CASE("a key file with a lighter sparse key is refused") {
  const auto read_back = [](const Parameters& parameters) {
    files::Reader reader = written([&](files::Writer& writer) { write_parameters(writer, parameters); });
    return read_parameters(reader);
  };
  CHECK(read_back(kSafeParameters) == kSafeParameters);
  Parameters light = kSafeParameters;
  light.batch.sparse.weight = 38;
  CHECK_THROWS_AS(read_back(light), FileError);
}

TEST_CASE("narrow jobs share coefficients without overlap, as many as are quoted") {
  std::mt19937_64 random(2);
  std::vector<LimbTable> tables;
  for (unsigned bits = 1; bits <= kMessageBits; ++bits)
    tables.push_back(random_table({bits}, {1}, {}, random));
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<TableUse> uses;
    std::vector<TableJob> jobs;
    for (const LimbTable& table : tables) {
      uses.push_back({&table, random() % 7});
      jobs.insert(jobs.end(), uses.back().jobs, {&table});
    }
    const std::vector<Coefficient> coefficients = share_coefficients(jobs);
    REQUIRE(coefficients.size() == quotes().quote(uses).bootstraps);
    std::vector<int> placed(jobs.size());
    for (const Coefficient& coefficient : coefficients) {
      unsigned used = 0;
      for (const auto& [job, offset] : coefficient) {
        REQUIRE(offset == used);
        used += job->table->input_bits();
        ++placed.at(job - jobs.data());
      }
      REQUIRE(used <= kMessageBits);
    }
    REQUIRE(placed == std::vector(jobs.size(), 1));
  }
}

TEST_CASE("a quote grows with the jobs, and a lone job does not pay for a batch") {
  std::mt19937_64 random(3);
  const LimbTable table = random_table({4}, {4}, {}, random);
  const auto seconds = [&](size_t jobs) {
    return quotes().quote(std::array{TableUse{&table, jobs}}).seconds;
  };
  CHECK(seconds(0) == 0);
  for (size_t jobs = 1; jobs < 4200; ++jobs) REQUIRE(seconds(jobs) >= seconds(jobs - 1));
  CHECK(seconds(1) < seconds(2048) / 500);
  CHECK(seconds(2048) < 0.55 * 2048 * seconds(1));
}

}  // namespace
}  // namespace lutra::runtime::amortized::trials
