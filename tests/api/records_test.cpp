#include <fmt/core.h>

#include "tests/api/support.h"

namespace lutra::test {
namespace {

constexpr std::string_view kScale = R"(.input u8 a, b
.public u8 mask
.output u8 y
        ld   r0, a
        assert r0
        ld   r1, b
        xor  r0, r0, r1
        ld   r1, mask
        and  r0, r0, r1
        st   y, r0
)";

constexpr std::string_view kTally = R"(.state u8 tally
.input u8 vote
        ld   r0, vote
        assert r0
        ld   r1, tally
        add  r1, r1, r0
        st   tally, r1
)";

Values series(const std::string& name, uint64_t count, const std::function<uint64_t(uint64_t)>& number,
              Values values = {}) {
  return values.add_records(count,
                            [=](uint64_t record) { return Record{{name, std::to_string(number(record))}}; });
}

uint64_t itself(uint64_t record) { return record % 256; }
uint64_t from_one(uint64_t record) { return record % 255 + 1; }

TEST_CASE("joined records pair by position, and one record's fault spoils no other") {
  const Program program = Program::assemble(kScale);
  const auto mask = [](uint64_t record) { return record < 3 ? 0xff : 0x0f; };
  const Ciphertext a = encrypted(program, series("a", 5, itself), keys().public_key);
  const Ciphertext b = encrypted(program, values_of({"b=0xf1", "mask=1"}));
  const std::string result = decrypted(evaluated(program, {a, b}, series("mask", 5, mask)));
  CHECK(result == simulated(program, series("a", 5, itself, series("mask", 5, mask)).set("b", 0xf1)));
  CHECK(result.starts_with("{\"fault\": 5}\n{\"y\": 240}\n"));
}

TEST_CASE("small records share ciphertexts, across batches") {
  constexpr uint64_t kRecords = 1100;
  const Program program = Program::assemble(".state u8 a");
  const Values values = series("a", kRecords, itself);
  const Ciphertext inputs = encrypted(program, values);
  CHECK(inputs.records() == kRecords);
  CHECK(inputs.to_bytes().size() < 160 * kRecords);
  const Ciphertext result = evaluated(program, {inputs});
  CHECK(result.to_bytes().size() < 400 * kRecords);
  CHECK((decrypted(result) == simulated(program, values)));
}

TEST_CASE("trying out many records gives what simulating them does") {
  const Program program = Program::assemble(".state u8 a");
  const Values values = series("a", 1100, itself);
  std::string text;
  machine().try_out(program, values,
                    [&](const Outcome& outcome) { text += to_string(outcome, Format::Json); });
  CHECK((text == simulated(program, values)));
}

TEST_CASE("each input must come exactly once, with its type, under the run's key") {
  const Program program = Program::assemble(".state u16 v[3]");
  const auto part = [&](std::initializer_list<std::string_view> values) {
    return encrypted(program, values_of(values));
  };
  const auto refusal = [&](const std::vector<Ciphertext>& inputs, const Values& values = {}) {
    return message_of<Error>([&] { evaluated(program, inputs, values); });
  };
  const Ciphertext ends = part({"v[0]=1", "v[2]=65535"});
  CHECK(decrypted(evaluated(program, {part({"v[1]=300"}), ends})) == "{\"v\": [1, 300, 65535]}\n");
  check_has(refusal({ends}), "no file gives the input v[1]");
  check_has(refusal({}), "no file gives the input v");
  check_has(refusal({ends, part({"v=1,2,3"})}), "v[0] is given twice");
  check_has(refusal({ends}, values_of({"v[1]=1"})), "v is a secret input");
  check_has(refusal({encrypted(Program::assemble(".input i16 v[3]"), values_of({"v=1,2,3"}))}),
            "holds i16 v[3]");
  check_has(
      refusal({encrypted(program, series("v[0]", 2, itself)), encrypted(program, series("v[1]", 3, itself))}),
      "3 records");
  const SecretKey other = SecretKey::load(LUTRA_SOURCE_DIR "/tests/files/fixtures/1/secret.key");
  check_has(refusal({encrypted(program, values_of({"v=1,2,3"}), other)}), "different key");
  check_has(message_of<FileError>([&] { decrypted(ends); }), "a result is needed");
  check_has(message_of<ValueError>([&] { part({}); }), "nothing to encrypt");
}

TEST_CASE("a result feeds the next run, and so does its fault") {
  const Program program = Program::assemble(kTally);
  const Ciphertext vote = encrypted(program, values_of({"vote=7"}));
  const Ciphertext first = evaluated(program, {encrypted(program, values_of({"tally=250"})), vote});
  CHECK(decrypted(evaluated(program, {first, vote})) == "{\"tally\": 8}\n");
  const Ciphertext faulted = evaluated(program, {first, encrypted(program, values_of({"vote=0"}))});
  machine().decrypt(keys().secret_key, evaluated(Program::assemble(".output u8 y"), {faulted}),
                    [](const Outcome& outcome) {
                      CHECK(outcome.fault.value_or(Fault{}).line == 4);
                      CHECK_THROWS_AS(outcome.at("y"), ValueError);
                    });
}

TEST_CASE("a fold feeds each record's state to the next") {
  const Program program = Program::assemble(kTally);
  const Values votes = series("vote", 4, from_one);
  const Ciphertext result = evaluated(
      program, {encrypted(program, values_of({"tally=100"})), encrypted(program, votes)}, {}, {.fold = true});
  CHECK(decrypted(result) == "{\"tally\": 110}\n");
  CHECK(simulated(program, Values(votes).set("tally", 100), Format::Json, {.fold = true}) ==
        "{\"tally\": 110}\n");
  CHECK_THROWS_AS(evaluated(Program::assemble("nop"), {}, {}, {.fold = true}), ProgramError);
}

TEST_CASE("the predicted work is the work done, over all records") {
  const Program program = Program::assemble(kScale);
  const Values values = series("a", 3, from_one, values_of({"b=3", "mask=60"}));
  std::string text;
  const Statistics done = machine().try_out(
      program, values, [&](const Outcome& outcome) { text += to_string(outcome, Format::Json); });
  CHECK(text == simulated(program, values));
  const Statistics predicted = machine().cost(program, values);
  CHECK(done.cmuxes > 0);
  CHECK(predicted.cmuxes == done.cmuxes);
  CHECK(predicted.blind_rotations == done.blind_rotations);
  CHECK(done.log2_failure < -100);
}

/// Runs until the fraction `until` is done, and then stops it.
void run_part(const Program& program, const std::vector<Ciphertext>& inputs, const Values& publics,
              RunOptions options, double until) {
  std::stop_source source;
  options.stop = source.get_token();
  options.progress = [&](double fraction) {
    if (fraction >= until) source.request_stop();
  };
  CHECK_THROWS_AS(evaluated(program, inputs, publics, options), Stopped);
}

uint64_t finished_records(const std::string& checkpoint) { return inspect(checkpoint).counts.at(1).second; }

TEST_CASE("a stopped run of many records goes on from its checkpoint, which fits no other run") {
  const Scratch scratch;
  const RunOptions options = {.checkpoint = scratch.path("run.ckpt")};
  const std::string source = ".state u8 a\n.public u8 n\n";
  const Program program = Program::assemble(source);
  const Values values = series("a", 2100, itself).set("n", 1);
  const Ciphertext inputs = encrypted(program, values);
  const Values publics = values_of({"n=1"});
  run_part(program, {inputs}, publics, options, 0.6);
  CHECK(finished_records(options.checkpoint) >= 1000);

  const auto refusal = [&](const Program& other, const Ciphertext& file, const Values& given) {
    return message_of<FileError>([&] { evaluated(other, {file}, given, options); });
  };
  check_has(refusal(Program::assemble(source + "nop"), inputs, publics), "different program");
  check_has(refusal(program, encrypted(program, values), publics), "different input files");
  check_has(refusal(program, inputs, values_of({"n=2"})), "different public values");

  double first_fraction = 1;
  RunOptions resumed = options;
  resumed.progress = [&](double fraction) { first_fraction = std::min(first_fraction, fraction); };
  CHECK((decrypted(evaluated(program, {inputs}, publics, resumed)) == simulated(program, values)));
  CHECK(first_fraction > 0.3);
  CHECK(scratch.names().empty());
}

TEST_CASE("a stopped fold goes on from its checkpoint") {
  const Scratch scratch;
  const RunOptions options = {
      .fold = true, .checkpoint = scratch.path("run.ckpt"), .checkpoint_seconds = 0.01};
  const Program program = Program::assemble(kTally);
  const Ciphertext inputs = encrypted(program, series("vote", 24, from_one).set("tally", 1));
  run_part(program, {inputs}, {}, options, 0.5);
  double first_fraction = 1;
  RunOptions resumed = options;
  resumed.progress = [&](double fraction) { first_fraction = std::min(first_fraction, fraction); };
  CHECK(decrypted(evaluated(program, {inputs}, {}, resumed)) == "{\"tally\": 45}\n");
  CHECK(first_fraction > 0.1);
}

}  // namespace
}  // namespace lutra::test
