#include <cmath>
#include <cstring>
#include <random>

#include "api/records/record_file.h"
#include "runtime/keys.h"
#include "tests/api/support.h"

namespace lutra::test {
namespace {

std::string fixture(const std::string& name) { return LUTRA_SOURCE_DIR "/tests/files/fixtures/1/" + name; }

/// Writes a file again with its payload changed, under a checksum that is right.
std::string forge(const Scratch& scratch, const std::string& path,
                  const std::function<void(std::span<uint8_t>)>& change) {
  std::vector<uint8_t> bytes = files::Contents(path).bytes();
  files::Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  REQUIRE(header.payload_bytes <= files::kChunkBytes);
  const std::span payload = std::span(bytes).subspan(sizeof header, header.payload_bytes);
  change(payload);
  const files::Digest chunk = files::digest_of(payload);
  std::ranges::copy(files::checksum_of(header, {&chunk, 1}), bytes.end() - sizeof chunk);
  return scratch.write("forged", std::string(bytes.begin(), bytes.end()));
}

/// The complaint about the fixture's result once `change` has had its way with it.
std::string complaint(const std::function<void(api::RecordHeader&, api::Batch&)>& change) {
  const Ciphertext result = Ciphertext::load(fixture("result.ct"));
  api::RecordHeader header = result.file().header();
  files::Reader reader = result.file().reader();
  api::Batch batch = result.file().read_batch(reader);
  change(header, batch);
  Destination destination;
  api::RecordWriter writer(destination, header);
  writer.write(batch);
  return message_of<FileError>([&] { writer.commit(); });
}

TEST_CASE("files of format version 1 still open and run") {
  const Scratch scratch;
  const SecretKey secret = SecretKey::load(fixture("secret.key"));
  const std::string expected = "{\"total\": 1007, \"half\": -1.25}\n{\"fault\": 9}\n";
  CHECK(decrypted(Ciphertext::load(fixture("result.ct")), secret) == expected);

  // A server key is too large to keep, but one can be made for the secret key at any time.
  secret.save(scratch.path("secret.key"));
  machine().write_keys(scratch.folder(), {Backend::Lhe});
  const ServerKey server = machine().load_server_key(scratch.path("server.key"));
  const Program program = Program::load(fixture("program.lobj"));
  const auto run = [&](const std::vector<Ciphertext>& inputs, const RunOptions& options) {
    Destination result;
    machine().run(program, server, inputs, {}, result, options);
    return decrypted(result.ciphertext(), secret);
  };
  const Ciphertext inputs = Ciphertext::load(fixture("inputs.ct"));
  CHECK(run({inputs}, {.checkpoint = scratch.write("run.ckpt", read_file(fixture("run.ckpt")))}) == expected);
  const Ciphertext more =
      encrypted(program, values_of({"v=1,2", "x=3"}), PublicKey::load(fixture("public.key")));
  CHECK(run({Ciphertext::load(fixture("result.ct")), more}, {}) ==
        "{\"total\": 1010, \"half\": 1.5}\n{\"fault\": 9}\n");

  // This fails if the tracer takes paths in another order, which needs a new version of checkpoints.
  const std::string saved = scratch.write("branches.ckpt", read_file(fixture("branches.ckpt")));
  REQUIRE(inspect(saved).counts.at(2).second >= 10);
  Destination result;
  const Program branches = Program::load(fixture("branches.lobj"));
  machine().run(branches, server, {Ciphertext::load(fixture("branches.ct"))}, {}, result,
                {.checkpoint = saved});
  CHECK(decrypted(result.ciphertext(), secret) ==
        simulated(branches, Values().add_file(scratch.write("in.csv", "a,b\n3,5\n200,7\n9,100\n"))));
}

TEST_CASE("files of format version 2 still open and run") {
  const Scratch scratch;
  const std::string folder = LUTRA_SOURCE_DIR "/tests/files/fixtures/2/";
  const SecretKey secret = SecretKey::load(folder + "secret.key");
  const Program program = Program::load(folder + "wide.lobj");
  Values values = values_of({"total=1e17"});
  values.add_file(scratch.write("in.csv", "orders[0].price,orders[1].price\n19.99,5\n0,1\n"));
  const std::string expected = simulated(Program::load(folder + "wide.lasm"), values);
  check_has(expected, R"("size": "large", "note": "k"})");
  CHECK(simulated(program, values) == expected);
  CHECK(decrypted(Ciphertext::load(folder + "result.ct"), secret) == expected);
  CHECK(SealedProgram::load(folder + "wide.sealed").interface().outputs() == program.outputs());

  secret.save(scratch.path("secret.key"));
  machine().write_keys(scratch.folder(), {Backend::Lhe});
  // This fails if the tracer takes paths in another order, or finds other facts, which needs a new version.
  const std::string saved = scratch.write("wide.ckpt", read_file(folder + "wide.ckpt"));
  REQUIRE(inspect(saved).counts.at(2).second >= 10);
  Destination result;
  machine().run(program, machine().load_server_key(scratch.path("server.key")),
                {Ciphertext::load(folder + "inputs.ct")}, {}, result, {.checkpoint = saved});
  CHECK(decrypted(result.ciphertext(), secret) == expected);
  CHECK(result.ciphertext().skipped_rows() == std::vector<uint64_t>{1});
}

TEST_CASE("hostile records are refused under a checksum that is right") {
  using api::Batch;
  using api::RecordHeader;
  CHECK(complaint([](RecordHeader&, Batch&) {}) == "(nothing was thrown)");
  check_has(complaint([](RecordHeader& header, Batch&) { header.fields[0].name = "a\",\n"; }), "name");
  check_has(complaint([](RecordHeader& header, Batch&) { header.fields[0].name = header.fields[1].name; }),
            "name");
  check_has(complaint([](RecordHeader& header, Batch&) { header.fields[0].type = Type{63}; }), "type");
  check_has(complaint([](RecordHeader& header, Batch&) { header.fields[0].length = 0xffffffff; }), "length");
  check_has(complaint([](RecordHeader& header, Batch&) { header.records = 1; }), "count of records");
  check_has(complaint([](RecordHeader& header, Batch&) { header.parameters.small_log2_sigma = NAN; }),
            "invalid contents");
  check_has(complaint([](RecordHeader& header, Batch&) { header.kind = files::Kind::Inputs; }),
            "invalid contents");
  check_has(complaint([](RecordHeader& header, Batch& batch) { header.records = batch.records = 500; }),
            "larger than");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.records = 0xffffffff; }), "too many");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.bytes = 0xffffffff; }), "too large");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.fault = 0xfffffffe; }), "misplaced");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.placements[1].byte = 0; }), "misplaced");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.placements[1].variable = 2; }),
            "outside");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.placements[0].element = 0xffffffff; }),
            "outside");
  check_has(complaint([](RecordHeader&, Batch& batch) { batch.layout.placements.pop_back(); }), "missing");
}

TEST_CASE("a noise bound that is not a small positive number is refused") {
  const Scratch scratch;
  const Ciphertext result = Ciphertext::load(fixture("result.ct"));
  files::Reader reader = result.file().reader();
  const double honest = result.file().read_batch(reader).bundle.noise();
  for (const double noise : {double{NAN}, double{INFINITY}, -honest, 0.0, 0.25}) {
    const std::string path = forge(scratch, fixture("result.ct"), [&](std::span<uint8_t> payload) {
      const auto place = std::ranges::search(payload, files::bytes_of(&honest));
      REQUIRE(!place.empty());
      std::memcpy(place.data(), &noise, sizeof noise);
    });
    check_has(message_of<FileError>([&] { Ciphertext::load(path); }), "noise bound");
  }
}

TEST_CASE("no change to the head of a payload does worse than a message") {
  const Scratch scratch;
  std::mt19937 random(1);
  for (const char* name :
       {"secret.key", "public.key", "program.lobj", "inputs.ct", "result.ct", "run.ckpt", "branches.ckpt"}) {
    CAPTURE(name);
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
      const std::string path = forge(scratch, fixture(name), [&](std::span<uint8_t> payload) {
        payload[random() % std::min<size_t>(payload.size(), 500)] = trial % 2 == 0 ? 0xff : random();
      });
      refused += message_of<FileError>([&] { inspect(path); }).starts_with(path);
    }
    CHECK(refused > 0);
  }
}

}  // namespace
}  // namespace lutra::test
