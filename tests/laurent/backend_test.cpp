#include "runtime/laurent/backend.h"

#include "lutra/error.h"
#include "runtime/crossing.h"
#include "runtime/laurent/noise.h"
#include "runtime/lhe/noise.h"
#include "runtime/registry.h"
#include "tests/laurent/support.h"

namespace lutra::runtime::laurent::test {
namespace {

LimbTable random_table(unsigned input_bits, const std::vector<unsigned>& digit_bits, unsigned seed) {
  LimbTable table = {{input_bits}};
  for (const unsigned bits : digit_bits) {
    const Residues entries = random_residues(1U << input_bits, 1U << bits, seed++);
    table.outputs.push_back({bits, true, {entries.begin(), entries.end()}});
  }
  return table;
}

struct Call {
  const LimbTable* table;
  unsigned value;
};

/// Checks each digit, and returns the variance around the residues' places over the model's.
double check_calls(const SecretKey& secret, const TableBackend& backend, const Parameters& parameters,
                   std::span<const Call> calls) {
  struct Storage {
    Limb limb;
    const Limb* input = &limb;
    std::vector<lhe::Leaf> digits;
    std::vector<TableJob::Result> results;
  };
  std::vector<Storage> storage(calls.size());
  std::vector<TableJob> jobs;
  for (const Call& call : calls) {
    Storage& own = storage[jobs.size()];
    own.limb = encrypt_limb(secret, call.value, quotes().entry_scale(8, 0), 8 * kEntryNoise);
    own.digits.resize(call.table->outputs.size());
    for (lhe::Leaf& digit : own.digits) own.results.push_back({.digit = &digit});
    jobs.push_back({call.table, {&own.input, 1}, own.results});
  }
  backend.evaluate(jobs);

  const double bound = limits_of(parameters).exit_noise;
  double squares = 0, spread = 0, count = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    for (size_t k = 0; k < storage[i].digits.size(); ++k, ++count) {
      const unsigned expected = calls[i].table->outputs[k].entries[calls[i].value];
      const DecryptedDigit digit = decrypt_digit(secret, storage[i].digits[k]);
      CHECK(digit.value == expected);
      const double place = lhe::digit_eighths(expected >> 1, expected & 1) / 8.0;
      spread += std::pow(place + digit.error - digit_residue(expected, 257) / 257.0, 2);
      squares += digit.error * digit.error;
    }
  }
  CHECK(squares / count < bound);
  return spread / count / exit_variance(parameters);
}

}  // namespace

TEST_CASE("users get a set that meets the security line and the failure rate") {
  CHECK(meets_security_line(default_parameters()));
  CHECK(log2_key_modulus(default_parameters()) <= 1630);
  CHECK(!meets_security_line(paper_parameters(1)));
  CHECK(!meets_security_line(paper_parameters(2)));
  const TableLimits limits = quotes_of(Backend::Laurent)->limits();
  CHECK(limits.batch == 128);
  CHECK(limits.log2_failure <= -128);
  CHECK(limits.exit_noise < lhe::noise_model(lhe::default_parameters()).limit / 2);
  // A result under the small key may be bootstrapped again.
  CHECK(log2_failure(default_parameters(), output_variance(default_parameters()), 0) <= -128);
}

TEST_CASE("a key of another set, or one that is cut short or out of range, is refused") {
  files::Reader weak = written([](files::Writer& writer) { write_parameters(writer, paper_parameters(2)); });
  CHECK(weak.remaining() == kParameterBytes);
  CHECK_THROWS_WITH_AS(read_key(weak, {}), doctest::Contains("unusable parameters"), FileError);
  files::Reader cut = written([](files::Writer& writer) { write_parameters(writer, default_parameters()); });
  CHECK_THROWS_AS(read_key(cut, {}), FileError);

  const RnsRing ring(kSmallRings[0]);
  files::Reader large = written([&](files::Writer& writer) {
    writer.write_bytes(std::vector<uint8_t>(encryption_bytes(ring, ring.full()), 0xff));
  });
  CHECK_THROWS_WITH_AS(read_ciphertext(large, ring), doctest::Contains("exceeds its prime"), FileError);
}

TEST_CASE("a quote counts whole passes, which tables share") {
  const LimbTable table = random_table(8, {2, 2, 2, 2}, 1);
  const auto seconds = [&](const std::vector<TableUse>& uses) { return quotes().quote(uses).seconds; };
  CHECK(seconds({}) == 0);
  CHECK(seconds({{&table, 1}}) == seconds({{&table, 128}}));
  CHECK(seconds({{&table, 129}}) == 2 * seconds({{&table, 128}}));
  CHECK(seconds({{&table, 64}, {&table, 64}}) > seconds({{&table, 128}}));
  CHECK(seconds({{&table, 64}, {&table, 64}}) < seconds({{&table, 129}}));
}

TEST_CASE("on a small ring, the backend takes every byte and mixed tables over several passes") {
  const Parameters parameters = small_ring(257, 3, 512, 128);
  const SecretKey secret = SecretKey::generate();
  files::Reader reader = written([&](files::Writer& writer) { write_key_body(secret, writer, parameters); });
  CHECK(kParameterBytes + reader.remaining() == limits_of(parameters).key_bytes);
  const auto backend = read_key_body(reader, parameters);
  reader.expect_end();

  const LimbTable wide = random_table(8, {2, 2, 2, 2}, 1);
  const LimbTable narrow = random_table(3, {1, 2}, 5);
  std::vector<Call> calls;
  for (unsigned value = 0; value < 256; ++value) {
    calls.push_back({&wide, value});
    if (value % 33 == 0) calls.push_back({&narrow, value % 8});
  }
  // The small key's weight, which scales this noise, varies by 6% at this size.
  const double ratio = check_calls(secret, *backend, parameters, calls);
  CHECK(ratio > 0.5);
  CHECK(ratio < 1.6);
}

TEST_CASE("at the 128-bit set, a byte table is right and its noise is the model's" *
          doctest::test_suite("full")) {
  const SecretKey secret = SecretKey::generate();
  files::Reader reader = written([&](files::Writer& writer) { write_key(secret, writer); });
  CHECK(reader.remaining() == quotes().limits().key_bytes);
  const auto key = read_key(reader, secret.parameters());
  const LimbTable table = random_table(8, {2, 2, 2, 2}, 1);
  std::vector<Call> calls(128);
  for (unsigned i = 0; i < 128; ++i) calls[i] = {&table, i * 255 / 127};
  const double ratio =
      check_calls(secret, dynamic_cast<const TableBackend&>(*key), default_parameters(), calls);
  MESSAGE("measured variance over the model's: ", ratio);
  CHECK(ratio > 0.65);
  CHECK(ratio < 1.4);
}

}  // namespace lutra::runtime::laurent::test
