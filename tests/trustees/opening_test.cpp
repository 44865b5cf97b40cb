#include <fmt/core.h>

#include "api/trustees/files.h"
#include "tests/trustees/support.h"

namespace lutra::test {
namespace {

Ciphertext trustees_result(const Program& program, const Values& values, const RunOptions& options = {}) {
  Destination result;
  machine().run(program, dealer().server_key, {encrypted(program, values, dealer().public_key)}, {}, result,
                options);
  return result.ciphertext();
}

/// The same digits for another deal of the same wide key, which saves bootstrapping them again.
Release with_quorum(const Release& release, const Quorum& quorum) {
  api::ReleaseHeader header = release.file().header();
  header.quorum = quorum;
  files::Reader reader = release.file().reader();
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Release, reader.key());
  header.write(writer);
  writer.write_bytes(reader.read_bytes(reader.remaining()));
  writer.commit();
  return Release::from_bytes(std::move(bytes));
}

std::vector<Part> all_parts(const Release& release) {
  std::vector<Part> parts;
  for (trustees::Share& share : dealer().deal(release.file().header().quorum))
    parts.push_back(
        machine().approve({std::make_shared<const trustees::Share>(std::move(share)), "a key"}, release));
  return parts;
}

std::string combined(const Release& release, const std::vector<Part>& parts) {
  std::string text;
  machine().combine(release, parts,
                    [&](const Outcome& outcome) { text += to_string(outcome, Format::Json); });
  return text;
}

uint32_t fault_line(const Release& release) {
  std::optional<Fault> fault;
  machine().combine(release, all_parts(release), [&](const Outcome& outcome) { fault = outcome.fault; });
  return fault.value().line;
}

void check_every_quorum(const Release& released, const std::string& expected) {
  for (const Quorum& quorum : kQuorums) {
    const Release release = with_quorum(released, quorum);
    const std::vector<Part> parts = all_parts(release);
    CHECK(combined(release, parts) == expected);
    for (const auto& some : choices(quorum.trustees, quorum.needed)) {
      std::vector<Part> chosen;
      for (const size_t index : some) chosen.insert(chosen.begin(), parts[index]);
      CHECK(combined(release, chosen) == expected);
    }
  }
}

Values records_of(const Scratch& scratch, const std::string& table) {
  return Values().add_file(scratch.write("records.csv", table));
}

TEST_CASE("every quorum opens the named outputs, and the release holds nothing else") {
  const Program program = Program::assemble(".state u8 hidden[300]\n.state i16 level\n.state u32 unseen");
  const Values values =
      Values().set("hidden", std::vector(300, 7)).set("unseen", 9).add_records(2, [](uint64_t record) {
        return Record{{"level", record == 0 ? "-32768" : "7140"}};
      });
  const Release release =
      machine().release(dealer().server_key, trustees_result(program, values), {.names = {"level"}});
  check_every_quorum(release, "{\"level\": -32768}\n{\"level\": 7140}\n");

  const std::vector<uint8_t> bytes = release.to_bytes();
  CHECK(bytes.size() / sizeof(trustees::WideDigit) == 2 * 2 * api::kDigitsPerByte);
  CHECK(bytes.size() % sizeof(trustees::WideDigit) < 256);
  CHECK(std::string(bytes.begin(), bytes.end()).find("hidden") == std::string::npos);
}

const char* const kMayFault = ".state u8 x\nld r0, x\nassert r0";

TEST_CASE("a fault is released with its line") {
  const Program program = Program::assemble(kMayFault);
  const Release release =
      machine().release(dealer().server_key, trustees_result(program, Values().set("x", 0)));
  CHECK(fault_line(release) == 3);
}

TEST_CASE("a release is refused before any work") {
  const Program program = Program::assemble(".state u8 x");
  const Ciphertext result = trustees_result(program, Values().set("x", 1));
  const auto release = [&](const Ciphertext& file, const ReleaseOptions& options) {
    return message_of<Error>([&] { machine().release(dealer().server_key, file, options); });
  };
  check_has(release(result, {.names = {"y"}}), "no value named 'y'; it has x");
  check_has(release(result, {.names = {"x", "x"}}), "x is picked twice");
  check_has(release(encrypted(program, Values().set("x", 1), dealer().public_key), {}), "a result is needed");
  check_has(release(Ciphertext::load(LUTRA_SOURCE_DIR "/tests/files/fixtures/1/result.ct"), {}),
            "different key");
  std::stop_source stop;
  stop.request_stop();
  check_has(release(result, {.stop = stop.get_token()}), "stopped");
  for (const Quorum quorum : {Quorum{3, 1}, Quorum{3, 4}, Quorum{10, 2}})
    CHECK_THROWS_AS(machine().generate_trustee_keys(quorum), ValueError);
}

TEST_CASE("every quorum opens every type" * doctest::test_suite("full")) {
  const Program program = Program::assemble(R"(
      .state u8 a
      .state i8 b
      .state u16 c
      .state i16 d
      .state q8.8 e
      .state u32 f
      .state i32 g
      .state u64 h
      .state i64 i
      .state f32 j
      .state f64 k
      .state bool l
      .state char m[2]
      .state q4.4 n
      .state u8 o
      .scale o, 0.05, 1)");
  const Scratch scratch;
  const Values values = records_of(scratch, R"(a,b,c,d,e,f,g,h,i,j,k,l,m,n,o
0,-128,0,-32768,-128,0,-2147483648,0,-9223372036854775808,-1.5,-1e300,false,no,-8,1
255,127,65535,32767,127.5,4294967295,2147483647,18446744073709551615,9223372036854775807,3e38,0.1,true,ok,7.9375,13.75
27,-28,58311,-7141,0.75,305419896,-559038737,81985529216486895,-81985529216486896,0.1,2.5e-300,true,x,0.5,2.15
)");
  check_every_quorum(machine().release(dealer().server_key, trustees_result(program, values)),
                     simulated(program, values));
}

TEST_CASE("every quorum opens many records, over several pages" * doctest::test_suite("full")) {
  const Program program = Program::assemble(".state u8 filler[20]\n.state u8 x");
  std::string table = "x\n";
  std::string expected;
  for (unsigned record = 0; record < 40; ++record) {
    table += fmt::format("{}\n", record * 107 % 256);
    expected += fmt::format("{{\"x\": {}}}\n", record * 107 % 256);
  }
  const Scratch scratch;
  const Ciphertext result =
      trustees_result(program, records_of(scratch, table).set("filler", std::vector(20, 255)));
  check_every_quorum(machine().release(dealer().server_key, result, {.names = {"x"}}), expected);
}

TEST_CASE("faulted and sound records open side by side" * doctest::test_suite("full")) {
  const Program program = Program::assemble(kMayFault);
  const Scratch scratch;
  const Values values = records_of(scratch, "x\n0\n200\n");
  check_every_quorum(machine().release(dealer().server_key, trustees_result(program, values)),
                     simulated(program, values));
}

TEST_CASE("a sealed program's release has its outputs and status, and not its registers" *
          doctest::test_suite("full")) {
  const Program program = Program::assemble(".input u8 x\n.output u8 y\nld r0, x\nst y, r0");
  Destination result;
  machine().run(machine().seal(program, dealer().public_key), {1}, dealer().server_key,
                {encrypted(program, Values().set("x", 5), dealer().public_key)}, {}, result);
  const Release release = machine().release(dealer().server_key, result.ciphertext());
  CHECK(release.outputs() == program.outputs());
  CHECK(release.file().header().result.fields.size() == 2);
  CHECK(fault_line(release) == 0);  // One cycle does not finish it.
}

}  // namespace
}  // namespace lutra::test
