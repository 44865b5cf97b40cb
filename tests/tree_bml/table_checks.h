#pragma once

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "lutra/error.h"
#include "runtime/crossing.h"
#include "runtime/registry.h"
#include "runtime/tree_bml/wide_ring.h"
#include "tests/runtime/support.h"

/// What the tests of `tree-bml` and `sorted` share.
namespace lutra::runtime::test {

/// A backend's keys, through a file as users get them.
template <class Key>
struct BackendKeys {
  SecretKey secret = SecretKey::generate();
  GlweKey wide = wide_ring_key(secret);
  files::Reader file = {
      file_of(files::Kind::ServerKey,
              [&](files::Writer& writer) { ServerKey::write(secret, writer, std::array{Key::kBackend}); }),
      "server.key"};
  uint64_t section_bytes = ServerKey::sections(file).back().bytes;
  ServerKey server = ServerKey::read(file, std::array{Key::kBackend});
  const Key& key = server.get<Key>();

  /// Made on first use.
  static const BackendKeys& get() {
    static const BackendKeys made;
    return made;
  }

  /// With no noise to speak of.
  Lwe encrypt(double message) const { return to_wide_ring(encrypt_limb(secret, 1, message, 0x1p-90).words); }

  double phase(std::span<const double> lwe) const {
    double sum = lwe[kWideRing.dimension()];
    for (size_t i = 0; i < kWideRing.dimension(); ++i) sum -= centred(lwe[i]) * wide.coefficients()[i];
    return centred(sum);
  }
};

/// The phase, on the torus, of a ciphertext modulo `modulus` under a small key.
inline double phase_of_turns(std::span<const uint32_t> masks, uint32_t body, std::span<const int8_t> key,
                             uint32_t modulus) {
  for (size_t i = 0; i < masks.size(); ++i) body -= masks[i] * key[i];
  return static_cast<double>(body % modulus) / modulus;
}

inline std::vector<uint8_t> random_column(unsigned input_bits, unsigned bits, std::mt19937& generator) {
  std::vector<uint8_t> column(size_t{1} << input_bits);
  for (uint8_t& entry : column) entry = generator() % (1U << bits);
  return column;
}

/// Runs tables through a backend's interface, and checks every result against the table in the clear.
template <class Key>
class TableChecker {
 public:
  struct Known {
    Limb limb;
    unsigned value = 0;
  };

  /// A null input enters from `lhe` with a random value. Returns a limb of each of `limb_widths`; the table
  /// also has digits of one and two bits.
  std::vector<Known> run(const std::vector<unsigned>& widths, const std::vector<const Known*>& given,
                         const std::vector<unsigned>& limb_widths) {
    LimbTable table = {widths};
    const unsigned bits = table.input_bits();
    for (const unsigned width : limb_widths)
      table.outputs.push_back({width, false, random_column(bits, width, generator_)});
    for (const unsigned width : {1U, 2U})
      table.outputs.push_back({width, true, random_column(bits, width, generator_)});

    std::deque<Known> entered;
    std::vector<const Limb*> inputs;
    unsigned index = 0;
    for (unsigned i = 0, shift = 0; i < widths.size(); shift += widths[i++]) {
      const Known* input = given.empty() ? nullptr : given[i];
      if (input == nullptr) input = &entered.emplace_back(enter(widths[i], quotes_.entry_scale(bits, shift)));
      inputs.push_back(&input->limb);
      index |= input->value << shift;
    }

    std::vector<Known> limbs(limb_widths.size());
    Buffer<lhe::Leaf> digits(2);
    std::vector<TableJob::Result> results;
    for (size_t i = 0; i < limbs.size(); ++i) {
      limbs[i].value = table.outputs[i].entries[index];
      results.push_back({.limb = &limbs[i].limb});
    }
    for (lhe::Leaf& digit : digits) results.push_back({.digit = &digit});
    keys_.key.evaluate(std::array{TableJob{&table, inputs, results}});

    for (size_t i = 0; i < digits.size(); ++i) {
      const DecryptedDigit digit = decrypt_digit(keys_.secret, digits[i]);
      CHECK(digit.value == table.outputs[limbs.size() + i].entries[index]);
      CHECK(digit.error * digit.error < 49 * quotes_.limits().exit_noise);
    }
    const double scale = quotes_.entry_scale(quotes_.limits().limb_bits, 0);
    for (const Known& known : limbs) {
      CHECK(std::abs(centred(keys_.phase(known.limb.words) - known.value * scale)) < scale / 8);
      CHECK(known.limb.words.size() * sizeof(double) == quotes_.limits().limb_bytes);
    }
    return limbs;
  }

 private:
  Known enter(unsigned width, double scale) {
    const unsigned value = generator_() % (1U << width);
    return {encrypt_limb(keys_.secret, value, scale, width * kEntryNoise), value};
  }

  const BackendKeys<Key>& keys_ = BackendKeys<Key>::get();
  const TableQuotes& quotes_ = *quotes_of(Key::kBackend);
  std::mt19937 generator_{5};
};

/// A section whose parameters have been changed, and one that ends after them.
template <class ReadKey>
void check_refusals(std::vector<double> numbers, const ReadKey& read_key) {
  const auto read_section = [&] {
    files::Reader reader(
        file_of(files::Kind::ServerKey, [&](files::Writer& writer) { writer.write_vector(numbers); }),
        "server.key");
    read_key(reader, lhe::default_parameters());
  };
  CHECK_THROWS_AS(read_section(), FileError);
  numbers[1] -= 1;
  CHECK_THROWS_WITH_AS(read_section(), doctest::Contains("not ones that this release knows"), FileError);
}

}  // namespace lutra::runtime::test
