#include "bench/laurent/baseline.h"
#include "runtime/laurent/noise.h"
#include "runtime/laurent/polynomials.h"
#include "tests/laurent/support.h"

namespace lutra::runtime::laurent::test {
namespace {

std::vector<Lwe> random_inputs(size_t count, const Parameters& parameters) {
  std::vector<Lwe> inputs(count);
  for (size_t i = 0; i < count; ++i)
    inputs[i] = random_residues(parameters.small_dimension + 1, 1ULL << 32, i);
  return inputs;
}

/// The inputs' phases modulo p^r, in slots.
Plaintext clear_phases(const Client& client, std::span<const Lwe> inputs) {
  const auto plain = static_cast<int64_t>(client.key().ring.parameters().plain_modulus());
  const auto rounded = [&](uint32_t word) { return std::llround(word * 0x1p-32L * plain); };
  Residues phases;
  for (const Lwe& input : inputs) {
    int64_t phase = rounded(input.back());
    for (size_t j = 0; j + 1 < input.size(); ++j) phase -= rounded(input[j]) * client.small_secret()[j];
    phases.push_back((phase % plain + plain) % plain);
  }
  return client.key().slots.encode(phases);
}

/// Modulo p, as digit extraction leaves it.
Ciphertext encrypt_digits(const Client& client, Residues digits) {
  const Parameters& parameters = client.key().ring.parameters();
  for (uint32_t& digit : digits) digit *= parameters.plain_modulus() / parameters.prime;
  Ciphertext x = client.encrypt(client.key().slots.encode(digits));
  while (x.plain > parameters.prime) client.key().bgv.divide_by_prime(x);
  return x;
}

}  // namespace

TEST_CASE("the trace keeps the subring's coefficients alone") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const uint64_t stride = client.key().slots.stride;
    Plaintext a = random_residues(parameters.degree, parameters.plain_modulus(), 1);
    Ciphertext x = client.encrypt(a);
    trace(client.key(), x);
    for (size_t i = 0; i < a.size(); ++i) a[i] = i % stride == 0 ? a[i] * stride % x.plain : 0;
    CHECK(client.decrypt(x) == a);
  });
}

TEST_CASE("the Laurent transform puts each phase in its slot") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    for (const size_t count : {1U, client.key().slots.count}) {
      const std::vector<Lwe> inputs = random_inputs(count, parameters);
      CHECK(client.decrypt(laurent_transform(client.key(), inputs)) == clear_phases(client, inputs));
    }
  });
}

TEST_CASE("so does the baseline, whether or not its blocks divide a row") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const unsigned length = client.key().slots.row_length();
    const std::vector<Lwe> inputs = random_inputs(client.key().slots.count, parameters);
    for (const unsigned columns : {length, length / 2, length - 1, length / 3}) {
      if (columns == 0 || (length > 16 && columns < length - 1)) continue;
      CAPTURE(columns);
      CHECK(client.decrypt(Baseline(client, columns).transform(inputs)) == clear_phases(client, inputs));
    }
  });
}

TEST_CASE("digit extraction rounds to the nearest multiple, on both sides of a boundary") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const Slots& slots = client.key().slots;
    const uint64_t plain = parameters.plain_modulus();
    const uint64_t step = plain / parameters.prime;
    Residues values = random_residues(slots.count, plain, 2);
    values[0] = plain - step / 2;
    values[1] = plain - step / 2 - 1;
    const Ciphertext x = extract_top_digit(client.key().bgv, client.encrypt(slots.encode(values)));
    for (uint32_t& value : values) value = (value + step / 2) / step % parameters.prime;
    CHECK(x.plain == parameters.prime);
    CHECK(client.decrypt(x) == reduced(slots.encode(values), x.plain));
  });
}

TEST_CASE("one set of powers serves several polynomials") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const Slots& slots = client.key().slots;
    const uint32_t p = parameters.prime;
    const Residues points = random_residues(slots.count, p, 3);
    const Powers powers(client.key().bgv, encrypt_digits(client, points), p - 1, Powers::Form::Any);
    for (const Residues& polynomial : {random_residues(p, p, 4), Residues(p, 0), Residues(p, p / 2)}) {
      Residues values;
      for (const uint32_t point : points) values.push_back(clear_value(polynomial, point, p));
      CHECK(client.decrypt(powers.evaluate(polynomial)) == reduced(slots.encode(values), p));
    }
  });
}

TEST_CASE("slots become coefficients, and those LWE ciphertexts with the model's noise") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const BootstrapKey& key = client.key();
    const Residues digits = random_residues(key.slots.count, parameters.prime, 5);
    const Ciphertext x = slots_to_coefficients(key, encrypt_digits(client, digits));
    Plaintext expected(parameters.degree);
    for (size_t i = 0; i < digits.size(); ++i) expected[i * parameters.degree / digits.size()] = digits[i];
    CHECK(client.decrypt(x) == expected);

    double squares = 0;
    const unsigned small = parameters.small_dimension;
    for (unsigned round = 0; round < 2048 / small; ++round) {
      const Ciphertext again = slots_to_coefficients(key, encrypt_digits(client, digits));
      const std::vector<Lwe> results = key.switch_back.apply(key.ring, again, small);
      for (size_t i = 0; i < small; ++i) {
        squares += std::pow(client.error(results[i], expected[i * parameters.degree / small]), 2);
      }
    }
    const double ratio = squares / 2048 / (output_variance(parameters) - kMaxResidue * kMaxResidue);
    CHECK(ratio > 0.7);
    CHECK(ratio < 1.4);
  });
}

TEST_CASE("a bootstrap evaluates several tables on noisy inputs, within its bounds and as rehearsed") {
  for_each_ring([](Client& client, const Parameters& parameters) {
    const uint32_t p = parameters.prime;
    Residues messages = random_residues(client.key().slots.count, p, 6);
    messages.front() = 0;
    messages.back() = p - 1;
    std::vector<Lwe> inputs;
    for (const uint32_t message : messages) {
      inputs.push_back(client.encrypt((message + (inputs.size() % 2 == 0 ? -0.2 : 0.2)) / p));
    }
    const std::vector<Residues> tables = {random_residues(p, p, 7), random_residues(p, p, 8)};
    std::vector<double> bounds, rehearsed;
    const auto results = bootstrap(client.key(), inputs, tables, [&](Stage, const Ciphertext* x) {
      if (x == nullptr) return;
      CHECK(client.measured_noise(*x) < x->noise);
      bounds.push_back(x->noise);
    });
    for (size_t t = 0; t < tables.size(); ++t) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        CHECK(std::abs(client.error(results[t][i], tables[t][messages[i]])) < 0x1p-13);
      }
    }
    bootstrap(BootstrapKey(parameters), {}, tables, [&](Stage, const Ciphertext* x) {
      if (x != nullptr) rehearsed.push_back(x->noise);
    });
    CHECK(rehearsed == bounds);
  });
}

TEST_CASE("the paper's sets have chains that are long enough, and no longer") {
  const std::vector<Residues> tables(1);
  for (const unsigned set : {1, 2, 3}) {
    CAPTURE(set);
    Parameters parameters = paper_parameters(set);
    CHECK_NOTHROW(bootstrap(BootstrapKey(parameters), {}, tables));
    parameters.upper.count -= 1;
    CHECK_THROWS_AS(bootstrap(BootstrapKey(parameters), {}, tables), std::logic_error);
  }
}

}  // namespace lutra::runtime::laurent::test
