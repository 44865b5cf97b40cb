#include <cstring>
#include <numeric>

#include "files/reader.h"
#include "files/writer.h"
#include "lutra/error.h"
#include "tests/files/support.h"

namespace lutra::files {
namespace {

using Bytes = std::vector<uint8_t>;
using test::check_has;

constexpr KeyId kKey = {1, 2, 3};

Bytes sample(Kind kind) {
  Bytes bytes;
  Writer writer(bytes, kind, kKey);
  writer.write<uint32_t>(0x01020304);
  writer.write_string("lutra");
  writer.commit();
  return bytes;
}

/// The sample with another header, under a checksum that is right.
Bytes with_header(Bytes bytes, void (*change)(Header&)) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  change(header);
  std::memcpy(bytes.data(), &header, sizeof header);
  const Digest payload = digest_of(std::span(bytes).subspan(sizeof header, header.payload_bytes));
  std::ranges::copy(checksum_of(header, {&payload, 1}), bytes.end() - sizeof(Digest));
  return bytes;
}

void check_refused(const Bytes& bytes, Kind kind, std::string_view cause) {
  const std::string message = test::message_of<FileError>([&] { Reader(bytes, "the.file", {kind}); });
  CHECK(message.starts_with("the.file: "));
  check_has(message, cause);
}

TEST_CASE("a container's bytes are as documented") {
  const Bytes bytes = sample(Kind::SecretKey);
  CHECK(to_hex(std::span(bytes).first(bytes.size() - sizeof(Digest))) ==
        "894c555452410d0a"
        "0100"
        "0100"
        "00000000"
        "01020300000000000000000000000000"
        "0d00000000000000"
        "04030201"
        "050000006c75747261");
  // BLAKE2b-256 of no bytes.
  CHECK(to_hex(digest_of({})) == "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8");
}

TEST_CASE("every kind of file refuses every kind of damage") {
  for (uint16_t number = 1; info_of(Kind{number}) != nullptr; ++number) {
    const Kind kind{number};
    CAPTURE(info_of(kind)->name);
    const Bytes good = sample(kind);
    const Reader reader(good, "the.file", {kind});
    reader.expect_key(kKey, "my.key");
    check_has(test::message_of<FileError>([&] { reader.expect_key({9}, "my.key"); }),
              "the.file: made under a different key");

    check_refused({}, kind, "empty");
    for (size_t size = 1; size < good.size(); ++size)
      check_refused({good.begin(), good.begin() + size}, kind, "truncated");
    Bytes extended = good;
    extended.resize(good.size() + 3);
    check_refused(extended, kind, "3 extra bytes");
    for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
      Bytes flipped = good;
      flipped[bit / 8] ^= 1 << bit % 8;
      check_refused(flipped, kind, "damaged");
    }
    check_refused(good, kind == Kind::Object ? Kind::Result : Kind::Object, info_of(kind)->phrase);
    check_refused(with_header(good, [](Header& header) { ++header.version; }), kind, "needs a newer Lutra");
    check_refused(with_header(good, [](Header& header) { header.version = 0; }), kind, "malformed");
    check_refused(with_header(good, [](Header& header) { header.kind = Kind{99}; }), kind, "unknown kind");
  }
}

TEST_CASE("a payload of many chunks comes back, from a file and from memory, and each chunk is checked") {
  std::vector<uint32_t> words(6 * kChunkBytes / sizeof(uint32_t) + 5);
  std::iota(words.begin(), words.end(), 7);
  const test::Scratch scratch;
  Bytes bytes;
  Writer file(scratch.path("big"), Kind::Inputs, kKey);
  Writer memory(bytes, Kind::Inputs, kKey);
  file.write_vector(words);
  file.copy_to(memory, 0);
  CHECK(file.commit() == memory.commit());
  CHECK(scratch.read("big") == std::string(bytes.begin(), bytes.end()));

  Reader reader(scratch.path("big"));
  Reader copy = reader;
  CHECK(reader.read_vector<uint32_t>() == words);
  reader.expect_end();
  CHECK(copy.read<uint32_t>() == words.size());
  for (size_t at = sizeof(Header); at < bytes.size(); at += kChunkBytes) {
    bytes[at] ^= 1;
    check_refused(bytes, Kind::Inputs, "checksum");
    bytes[at] ^= 1;
  }
}

TEST_CASE("a file that is overwritten while in use gives its first contents, or a message") {
  const test::Scratch scratch;
  for (const size_t size : {size_t{1000}, 8 * kChunkBytes}) {
    for (const size_t later_size : {size, size_t{10}}) {
      Writer writer(scratch.path("in"), Kind::Inputs, kKey);
      writer.write_span(Bytes(size, 1));
      writer.commit();
      std::filesystem::last_write_time(scratch.path("in"), {});
      Reader reader(scratch.path("in"));
      scratch.write("in", std::string(later_size + sizeof(Header) + sizeof(Digest), 2));
      if (size < kChunkBytes) {
        CHECK(reader.read_bytes(size) == Bytes(size, 1));
      } else {
        check_has(test::message_of<FileError>([&] { reader.read_bytes(size); }),
                  "changed while it was in use");
      }
    }
  }
}

TEST_CASE("a large file that is replaced while in use can still be read") {
  const test::Scratch scratch;
  const Bytes first(8 * kChunkBytes, 1);
  Writer writer(scratch.path("in"), Kind::Inputs, kKey);
  writer.write_span(first);
  writer.commit();
  Reader reader(scratch.path("in"));
  write_text(scratch.path("in"), "later");
  CHECK((reader.read_bytes(first.size()) == first));
}

TEST_CASE("a claimed size is not believed") {
  Reader reader(sample(Kind::Inputs), "the.file");
  check_has(test::message_of<FileError>([&] { Reader(reader).read_vector<uint64_t>(); }), "claims more");
  check_has(test::message_of<FileError>([&] { reader.read_vector<uint64_t>(uint64_t{1} << 61); }),
            "claims more");
  check_has(test::message_of<FileError>([&] { reader.read_flag(); }), "flag");
  check_has(test::message_of<FileError>([&] { reader.expect_end(); }), "left over");
}

TEST_CASE("a path that cannot be read is named") {
  const test::Scratch scratch;
  check_has(test::message_of<FileError>([&] { return Reader(scratch.path("absent")); }),
            "absent: cannot read");
  check_has(test::message_of<FileError>([&] { return Reader(scratch.folder()); }), "directory");
}

}  // namespace
}  // namespace lutra::files
