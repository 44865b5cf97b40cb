#include <sys/wait.h>

#include <csignal>

#include "files/writer.h"
#include "lutra/error.h"
#include "tests/files/support.h"

namespace lutra::files {
namespace {

namespace fs = std::filesystem;

TEST_CASE("an output appears only when it is committed") {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  {
    Writer abandoned(path, Kind::Result, {});
    abandoned.write_span(std::vector<uint8_t>(3 * kChunkBytes));
    CHECK(scratch.read("out") == "old");
  }
  CHECK(scratch.read("out") == "old");
  write_text(path, "new");
  CHECK(scratch.read("out") == "new");
  CHECK(scratch.names() == std::set<std::string>{"out"});
}

TEST_CASE("a killed writer harms nothing") {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  const pid_t child = ::fork();
  if (child == 0) {
    OutputFile file(path);
    file.write_at(0, kMagic);
    ::raise(SIGKILL);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status));
  CHECK(scratch.read("out") == "old");
}

TEST_CASE("a key is replaced only by force, and a secret one is private") {
  const test::Scratch scratch;
  for (const Kind kind : {Kind::SecretKey, Kind::PublicKey, Kind::ServerKey}) {
    const std::string path = scratch.path(std::string(info_of(kind)->name));
    OutputFile opened_earlier(path);
    Writer(path, kind, {1}).commit();
    const std::string before = test::read_file(path);
    fs::create_symlink(path, path + " link");
    test::check_has(test::message_of<FileError>([&] { opened_earlier.commit(); }), "--force");
    test::check_has(test::message_of<FileError>([&] { return Writer(path, kind, {2}); }), "--force");
    test::check_has(test::message_of<FileError>([&] { write_text(path + " link", "text"); }), "--force");
    CHECK(test::read_file(path) == before);
    Writer(path, kind, {2}, true).commit();
    CHECK(test::read_file(path) != before);
  }
  CHECK(fs::status(scratch.path("secret key")).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_THROWS_AS(Writer(scratch.write("notes", "mine"), Kind::SecretKey, {}), FileError);
}

TEST_CASE("a replaced file keeps its mode, but a secret is always private") {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  for (const fs::perms mode : {fs::perms{0600}, fs::perms{0664}}) {
    fs::permissions(path, mode);
    write_text(path, "new");
    CHECK(fs::status(path).permissions() == mode);
  }
  Writer(path, Kind::SecretKey, {}, true).commit();
  CHECK(fs::status(path).permissions() == fs::perms{0600});
}

TEST_CASE("a link is written through, and a device is written into") {
  const test::Scratch scratch;
  fs::create_symlink(scratch.write("real", "old"), scratch.path("link"));
  write_text(scratch.path("link"), "new");
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(scratch.read("real") == "new");
  CHECK(is_same_file(scratch.path("link"), scratch.path("./real")));
  CHECK_FALSE(is_same_file(scratch.path("link"), scratch.path("other")));

  std::array<int, 2> ends = {};
  REQUIRE(::pipe(ends.data()) == 0);
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  write_text("/dev/fd/" + std::to_string(writing.get()), "piped");
  std::string got(5, ' ');
  CHECK(::read(reading.get(), got.data(), got.size()) == 5);
  CHECK(got == "piped");
}

TEST_CASE("a place that cannot be written is named at once") {
  const test::Scratch scratch;
  test::check_has(test::message_of<FileError>([&] { return OutputFile(scratch.path("no/such")); }),
                  "no/such: cannot write");
  test::check_has(test::message_of<FileError>([&] { return OutputFile(scratch.folder()); }),
                  "it is a folder");
}

}  // namespace
}  // namespace lutra::files
