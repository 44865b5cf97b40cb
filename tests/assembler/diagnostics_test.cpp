#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/assembler/support.h"

namespace lutra::assembler {
namespace {

namespace fs = std::filesystem;

/// Each error's message, by its line.
std::multimap<int, std::string> reported_errors(const std::string& report) {
  std::multimap<int, std::string> errors;
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("test.lasm:") && line.find(": error: ") != std::string::npos) {
      errors.emplace(std::stoi(line.substr(line.find(':') + 1)), line);
    }
  }
  return errors;
}

TEST_CASE("each file in errors/ gives exactly the errors in its comments") {
  constexpr std::string_view kMark = "; error: ";
  for (const auto& entry : fs::directory_iterator(LUTRA_SOURCE_DIR "/tests/assembler/errors")) {
    std::ifstream file(entry.path());
    std::string text;
    std::map<int, std::string> expected;
    int number = 1;
    for (std::string line; std::getline(file, line); ++number, text += line + '\n') {
      if (const size_t mark = line.find(kMark); mark != line.npos)
        expected[number] = line.substr(mark + kMark.size());
    }
    const auto reported = reported_errors(errors_of(text));
    INFO(entry.path().string());
    CHECK(reported.size() == expected.size());
    for (const auto& error : reported) {
      CHECK_MESSAGE(
          (expected.contains(error.first) && error.second.find(expected[error.first]) != std::string::npos),
          error.second);
    }
  }
}

TEST_CASE("an error has a caret, its trail and the first definition") {
  CHECK(errors_of(".macro m a\n  add r0, \\a, 999\n.endm\nm 12345 % 2") ==
        "test.lasm:2:15: error: constant 999 is out of range (-128 to 255)\n"
        "  add r0, \\a, 999\n"
        "              ^~~\n"
        "test.lasm:4:1: note: in macro 'm', called here\n"
        "m 12345 % 2\n"
        "^");
  check_refused("x: nop\nx: nop", "test.lasm:1:1: note: it is defined here");
  check_refused(".const u8 t[] = 1,\n  300", "test.lasm:2:3: error");
  check_refused("jmp no ; déjà", "jmp no ; déjà\n    ^");
  check_refused("jmp no", "\x1b[", {.colour = true});
}

TEST_CASE("errors come in order, and their number is capped") {
  CHECK(errors_of("jmp no\n.what").starts_with("test.lasm:1:"));
  std::string text;
  for (int i = 0; i < 100; ++i) text += "what\n";
  CHECK(reported_errors(errors_of(text)).size() == 20);
  CHECK(reported_errors(errors_of(".rept 1000000\nwhat\n.endr")).size() == 1);
}

TEST_CASE("blocks must pair up") {
  check_refused("nop\n.if 1", "test.lasm:2:1: error: .if has no .endif");
  check_refused(".endr", ".endr has no block to end");
  check_refused(".macro m\n.rept 1\n.endm", "the .rept of line 2 needs its .endr first");
  check_refused(".if 1\n.else\n.else\n.endif", "the .else of line 2 needs its .endif first");
  check_refused(".if 1\n.else if 0\n.endif", "nothing may follow .else");
}

TEST_CASE("source as people save it") {
  const std::string plain = code_of(".const u8 t[] = 1,\n2\ntop: ld r0, t[1]\njmp top\n");
  CHECK(code_of("\xef\xbb\xbf.const u8 t[] = 1,\r\n2\r\ntop:\tLD\tR0,t[1] ; l'été \"\r\njmp top") == plain);
  CHECK(code_of(".const u8 t[] = 1,\r2\rtop: ld r0, t[1] // x\rjmp top\r") == plain);
  CHECK(code_of("").empty());
  using namespace std::string_view_literals;
  check_refused("\xff\xfen\0o\0p\0"sv, "UTF-16");
  check_refused("n\0o\0p\0"sv, "UTF-16");
  check_refused("nop\nnop ; caf\xe9\n", "test.lasm:2:10: error: byte 0xe9 is not valid UTF-8");
  check_refused("nop\n\0\n"sv, "zero byte");
}

class Folder {
 public:
  Folder() { fs::create_directories(root); }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  fs::path write(const std::string& name, std::string_view text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
    return root / name;
  }

  const fs::path root = fs::temp_directory_path() / ("lutra-café-" + std::to_string(getpid()));
};

TEST_CASE("includes look beside the file, then in -I folders, then in the bundled library") {
  const Folder folder;
  folder.write("sub/é.lasm", ".include \"near.lasm\"\n.include \"tanh.lasm\"\n.include \"sqrt.lasm\"\nnop");
  folder.write("sub/near.lasm", ".equ A = 1");
  folder.write("extra/near.lasm", ".equ A = 2");
  folder.write("extra/tanh.lasm", ".macro m\nmov r0, A + sqrt8(100)\n.endm");
  const fs::path main = folder.write("main.lasm", "\n.include \"sub/é.lasm\"\n.macro outer\nm\n.endm\nouter");
  const isa::Object object = assemble_file(main, {.include_folders = {folder.root / "extra"}});
  REQUIRE(object.code.size() == 2);
  CHECK(object.code[1].sources[0].value == 11);
  CHECK(object.code[0].location.main_line == 2);
  CHECK(object.code[1].location.main_line == 4);
  CHECK(object.code[1].location.line == 2);
  CHECK(object.files[object.code[1].location.file].name.ends_with("extra/tanh.lasm"));
}

TEST_CASE("a file with .once is read once, by whatever path") {
  const Folder folder;
  folder.write("sub/a.lasm", ".once\nnop\n.include \"../main.lasm\"\n.include \"tanh.lasm\"");
  const fs::path main = folder.write(
      "main.lasm", ".once\n.include \"sub/a.lasm\"\n.include \"sub/../sub/a.lasm\"\n.include \"tanh.lasm\"");
  CHECK(assemble_file(main).code.size() == 1);
}

TEST_CASE("files that cannot be used") {
  const Folder folder;
  const Options options = {.include_folders = {folder.root}};
  folder.write("self.lasm", ".include \"self.lasm\"\n.include \"self.lasm\"");
  folder.write("bad.lasm", "what");
  check_refused(".include \"self.lasm\"", "includes are nested past the limit of 64", options);
  check_refused(".include \"bad.lasm\"", "test.lasm:1:10: note: included from here", options);
  check_refused(".include \"sorts.lasm\"", "did you mean 'sort.lasm'?");
  CHECK_THROWS_AS(assemble_file(folder.root / "missing.lasm"), FileError);
  CHECK_THROWS_AS(assemble_file(folder.root), FileError);
}

}  // namespace
}  // namespace lutra::assembler
