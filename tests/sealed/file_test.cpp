#include "api/sealed/file.h"

#include "runtime/keys.h"
#include "tests/api/support.h"

namespace lutra::test {
namespace {

/// The parts of a sealed file, which can be written with an honest checksum whatever they are.
struct Parts {
  uint8_t size_class = 0;
  std::vector<Field> fields = {{"a"}};
  std::vector<uint8_t> roles = {0};
  runtime::lhe::Bundle image;
  std::vector<uint8_t> tail;

  std::vector<uint8_t> bytes() const {
    std::vector<uint8_t> file;
    files::Writer writer(file, files::Kind::SealedProgram, keys().secret_key.material().id());
    runtime::lhe::write_parameters(writer, keys().secret_key.material().parameters());
    writer.write<uint8_t>(size_class);
    api::write_fields(writer, fields);
    writer.write_span(roles);
    image.write(writer);
    writer.write_span(tail);
    writer.commit();
    return file;
  }
};

}  // namespace

TEST_CASE("a sealed file with an honest checksum is still checked") {
  const SealedProgram honest = machine().seal(Program::assemble(".input u8 a"), keys().secret_key);
  const Parts parts = {.image = honest.file().image};
  CHECK((parts.bytes() == honest.to_bytes()));
  const auto refuses = [&](std::string_view cause, const std::function<void(Parts&)>& change) {
    Parts changed = parts;
    change(changed);
    check_has(message_of<FileError>([&] { SealedProgram::from_bytes(changed.bytes()); }), cause);
  };
  refuses("its class is unknown", [](Parts& it) { it.size_class = 5; });
  refuses("its ciphertext does not fit", [](Parts& it) { it.size_class = 1; });
  refuses("its ciphertext does not fit", [](Parts& it) {
    it.image =
        runtime::lhe::Bundle::encrypt(keys().secret_key.material(), std::vector<uint8_t>(it.image.bytes()));
  });
  refuses("role is unknown", [](Parts& it) { it.roles = {4}; });
  refuses("its variables do not fit", [](Parts& it) { it.fields = {{"a", Type::U16, true, 8}}; });
  refuses("name is malformed", [](Parts& it) { it.fields[0].name = ".memory"; });
  refuses("name is malformed", [](Parts& it) { it.fields[0].name = "a\n.output u8 b"; });
  refuses("invalid contents", [](Parts& it) { it.tail = {0}; });
}

TEST_CASE("a sealed program of version 1 runs on from a checkpoint of version 1" *
          doctest::test_suite("full")) {
  const std::string folder = LUTRA_SOURCE_DIR "/tests/files/fixtures/1/";
  const Scratch scratch;
  const SecretKey secret = SecretKey::load(folder + "secret.key");
  secret.save(scratch.path("secret.key"));
  machine().write_keys(scratch.folder(), {Backend::Lhe});
  Destination result;
  machine().run(SealedProgram::load(folder + "program.sealed"), {20},
                machine().load_server_key(scratch.path("server.key")),
                {Ciphertext::load(folder + "inputs.ct")}, {}, result,
                {.checkpoint = scratch.write("sealed.ckpt", read_file(folder + "sealed.ckpt"))});
  CHECK(decrypted(result.ciphertext(), secret) == "{\"total\": 1007, \"half\": -1.25}\n{\"fault\": 9}\n");
}

TEST_CASE("a sealed program refuses a count of cycles that is out of range") {
  const SealedProgram program = machine().seal(Program::assemble(""), keys().public_key);
  Destination result;
  for (const uint32_t count : {0U, kMaxCycles + 1}) {
    check_has(
        message_of<ValueError>([&] { machine().run(program, {count}, keys().server_key, {}, {}, result); }),
        "from 1 to 1000000 cycles");
  }
}

}  // namespace lutra::test
