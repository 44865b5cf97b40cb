#include <bit>

#include "runtime/laurent/noise.h"
#include "tests/laurent/support.h"

namespace lutra::runtime::laurent::test {

TEST_CASE("reductions agree with the remainder, at the extremes too") {
  std::mt19937_64 random(1);
  for (const uint64_t q : chain_primes(default_parameters())) {
    const Modulus modulus(q);
    for (const uint64_t high : {uint64_t{0}, q - 1, q, UINT64_MAX, random()}) {
      for (const uint64_t low : {uint64_t{0}, q - 1, q, UINT64_MAX, random()}) {
        const Wide wide = Wide{high} << 64 | low;
        CHECK(modulus.reduce_wide(wide) == static_cast<uint64_t>(wide % q));
        CHECK(modulus.reduce(low) == low % q);
      }
    }
  }
}

TEST_CASE("the transform multiplies as the schoolbook does") {
  std::mt19937_64 random(2);
  const Chain chain(default_parameters());
  for (const unsigned place : {0U, 1U, chain.size() - 1}) {
    for (const unsigned degree : {4U, 8U, 128U, 256U}) {
      const Modulus modulus = chain[place];
      const Ntt ntt(modulus, degree);
      std::vector<uint64_t> a(degree), b(degree, modulus.value() - 1);
      for (uint64_t& word : a) word = random() % modulus.value();
      const auto expected = clear_product(a, b, modulus.value());
      ntt.forward(a.data());
      ntt.forward(b.data());
      for (size_t i = 0; i < degree; ++i) a[i] = modulus.multiply(a[i], b[i]);
      ntt.inverse(a.data());
      CHECK(a == expected);
    }
  }
}

TEST_CASE("the longest transform has room for the widest prime") {
  const Chain chain(default_parameters());
  const Modulus modulus = chain[chain.size() - 1];
  CHECK(modulus.value() < UINT64_MAX / (2 * std::countr_zero(chain.degree()) + 1));
  const Ntt ntt(modulus, chain.degree());
  const std::vector<uint64_t> original(chain.degree(), modulus.value() - 1);
  std::vector<uint64_t> row = original;
  ntt.forward(row.data());
  ntt.inverse(row.data());
  CHECK(row == original);
}

TEST_CASE("the paper's sets have its numbers of slots") {
  const auto slots_and_stride = [](unsigned set) {
    const SlotShape shape(paper_parameters(set));
    return std::pair(shape.count, shape.stride);
  };
  CHECK(slots_and_stride(1) == std::pair(64U, 256U));
  CHECK(slots_and_stride(2) == std::pair(128U, 256U));
  CHECK(slots_and_stride(3) == std::pair(128U, 512U));
}

TEST_CASE("slots multiply one by one, and move along their rows") {
  for (const Parameters& parameters : kSmallRings) {
    CAPTURE(parameters.prime);
    const Slots slots(parameters);
    const uint64_t plain = parameters.plain_modulus();
    const Residues a = random_residues(slots.count, plain, 1);
    const Residues b = random_residues(slots.count, plain, 2);
    Residues product(slots.count), moved(slots.count), one(parameters.degree);
    for (unsigned i = 0, length = slots.row_length(); i < slots.count; ++i) {
      product[i] = uint64_t{a[i]} * b[i] % plain;
      moved[i / length * length + (i + 1) % length] = a[i];
    }
    one[0] = 1;
    CHECK(slots.encode(Residues(slots.count, 1)) == one);
    CHECK(clear_product(slots.encode(a), slots.encode(b), plain) == slots.encode(product));
    CHECK(clear_substitution(slots.encode(a), slots.rotation(1), plain) == slots.encode(moved));
    CHECK(clear_substitution(slots.encode(a), parameters.prime, plain) == slots.encode(a));
  }
}

TEST_CASE("the lifting polynomial gains a digit each time") {
  for (const int64_t p : {7, 17, 127, 257}) {
    const int64_t cube = p * p * p;
    const Residues lifting = lifting_polynomial(p, cube);
    for (const uint32_t value : random_residues(200, cube, 3)) {
      const int64_t digit = (value + p / 2) % p - p / 2 + cube;
      const uint32_t once = clear_value(lifting, value, cube);
      CHECK(once % (p * p) == digit % (p * p));
      CHECK(clear_value(lifting, once, cube) == digit % cube);
    }
  }
}

TEST_CASE("a table's polynomial passes through the table") {
  const Residues table = random_residues(256, 257, 4);
  const Residues polynomial = table_polynomial(257, table);
  for (unsigned i = 0; i < 256; ++i) CHECK(clear_value(polynomial, i, 257) == table[i]);
}

TEST_CASE("BGV adds, multiplies, substitutes and divides as its plaintexts do") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const Bgv& bgv = client.key().bgv;
    const uint64_t plain = parameters.plain_modulus();
    const Plaintext a = random_residues(parameters.degree, plain, 5);
    const Plaintext b = random_residues(parameters.degree, plain, 6);
    const Ciphertext x = client.encrypt(a);
    const Ciphertext y = client.encrypt(b);
    CHECK(client.decrypt(x) == a);

    const std::array<Bgv::Term, 2> terms = {{{&x, 3}, {&y, static_cast<uint32_t>(plain - 2)}}};
    Plaintext expected(a.size());
    for (size_t i = 0; i < a.size(); ++i)
      expected[i] = (3 * a[i] + 2 * (plain - b[i]) + (i == 0 ? 5 : 0)) % plain;
    CHECK(client.decrypt(bgv.combine(terms, 5)) == expected);

    for (Ciphertext& product : std::array{bgv.multiply(x, y), bgv.dot({&x, 1}, {&b, 1})}) {
      bgv.settle(product);
      CHECK(client.decrypt(product) == clear_product(a, b, plain));
    }
    CHECK(client.decrypt(bgv.substitute(x, client.switching_key(11))) == clear_substitution(a, 11, plain));

    const Bgv::Term multiple = {&x, parameters.prime};
    Ciphertext quotient = bgv.combine({&multiple, 1}, 0);
    bgv.divide_by_prime(quotient);
    CHECK(client.decrypt(quotient) == reduced(a, plain / parameters.prime));
  });
}

TEST_CASE("encryptions have the noise that security needs, and never share a mask") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    const Plaintext zero(parameters.degree);
    double squares = 0;
    const unsigned count = 8192 / parameters.degree;
    for (unsigned i = 0; i < count; ++i) squares += std::pow(client.measured_noise(client.encrypt(zero)), 2);
    const double deviation = std::sqrt(squares / 8192) / static_cast<double>(parameters.plain_modulus());
    CHECK(deviation > 0.94 * kNoiseDeviation);
    CHECK(deviation < 1.06 * kNoiseDeviation);
    CHECK(client.encrypt(zero).parts[1][0][0] != client.encrypt(zero).parts[1][0][0]);
    const SwitchingKey& key = client.key().switching.square;
    CHECK(key.digits[0][1][0][0] != key.digits[1][1][0][0]);
  });
}

TEST_CASE("dividing by a prime leaves the rounding noise of the model") {
  for_each_ring([](const Client& client, const Parameters& parameters) {
    if (parameters.degree < 256) return;
    const Ciphertext x = client.encrypt(Plaintext(parameters.degree));
    Ciphertext square = client.key().bgv.multiply(x, x);
    client.key().bgv.settle(square);
    // The bound is 58 deviations, and a little more in a small ring.
    const double deviations = rounding_bound(parameters, x.plain) / client.measured_noise(square);
    CHECK(deviations > 40);
    CHECK(deviations < 85);
  });
}

}  // namespace lutra::runtime::laurent::test
