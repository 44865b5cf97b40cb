#include "api/object_file.h"

#include "isa/debug_info.h"
#include "isa/listing.h"
#include "tests/api/support.h"

namespace lutra::test {
namespace {

std::vector<uint8_t> object_bytes(const isa::Object& object) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Object, {});
  api::write_object(writer, object);
  writer.commit();
  return bytes;
}

files::Digest digest_of_source(std::string_view source) {
  return api::digest_of(Program::assemble(source).object());
}

TEST_CASE("an object keeps all of the wide language") {
  const Program program = Program::assemble(R"(.file 0, "a.c", "text"
.default_bound 9
.inout i32 o[2].m[3]
.scale o.m[1], 0.01, 2
.const u64 k = 0xfedcba9876543210
.labels k, "big" = 1 << 63
.reg f64 x
.debug type 0, "e", u8, "one" = 1
.debug type 1, "s", struct, 16, "p", 2, 64, 0
.debug type 2, "e *", pointer, 0
.debug scope 0, "f"
.debug variable 0, "v", 1, 0
.loc 0, 1, 2, 1, 0
        ld r0, `bytes`[x - (1 << 40)]
.debug value 0, x, 64, 64
        assert x, "why"
.var u8 bytes[2] = 7)");
  files::Reader reader(object_bytes(program.object()), "a.lobj");
  const isa::Object read = api::read_object(reader);
  CHECK(isa::listing(read) == program.listing());
  CHECK(read.variables[1].values == isa::Elements{0xfedcba9876543210});
  CHECK(read.variables[2].values == isa::Elements{7, 0});
  REQUIRE(read.debug);
  CHECK(std::get<isa::DebugType::Structure>(read.debug->types[1].shape).members[0].bit_offset == 64);
  CHECK(read.debug->bindings[0].operand == read.code[1].sources[0]);

  isa::Object broken = read;
  auto debug = std::make_shared<isa::DebugInfo>(*read.debug);
  debug->variables[0].type = 3;
  broken.debug = debug;
  files::Reader refusing(object_bytes(broken), "b.lobj");
  check_has(message_of<FileError>([&] { api::read_object(refusing); }),
            "b.lobj: invalid contents: a debug variable");
}

TEST_CASE("programs on the bundled library have the digests that version 1 checkpoints hold") {
  for (const auto& [path, digest] : std::initializer_list<std::pair<std::string, std::string>>{
           {"programs/aes128.lasm", "11758b64365176d2"},
           {"tests/programs/library_u32.lasm", "a5beaf14af0c15ce"},
           {"tests/programs/library_sort.lasm", "5ab1a2d27d4b8bb6"},
       }) {
    CHECK(files::to_hex(api::digest_of(Program::load(LUTRA_SOURCE_DIR "/" + path).object()))
              .starts_with(digest));
  }
}

TEST_CASE("what version 1 could not hold still tells programs apart") {
  CHECK(digest_of_source(".const u32 k = 1") != digest_of_source(".const u32 k = 0x10001"));
  CHECK(digest_of_source("shl r0, r0, 1 << 20") != digest_of_source("shl r0, r0, 1 << 21"));
  CHECK(digest_of_source(".default_bound 1") != digest_of_source(".default_bound 2"));
  CHECK(digest_of_source(".input u8 v\n.scale v, 2") != digest_of_source(".input u8 v\n.scale v, 3"));
}

}  // namespace
}  // namespace lutra::test
