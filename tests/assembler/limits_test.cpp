#include <pthread.h>

#include "tests/assembler/support.h"

namespace lutra::assembler {
namespace {

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += part;
  return text;
}

/// `errors_of`, on a stack of 256 kB.
std::string errors_on_small_stack(std::string text) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  const auto run = [](void* argument) -> void* {
    auto& slot = *static_cast<std::string*>(argument);
    slot = errors_of(slot);
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &text) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return text;
}

TEST_CASE("nesting is allowed to its limit and no further") {
  const auto parentheses = [](size_t depth) {
    return ".assert " + repeated("1||1&&1|1^1&1==1<1<<1+1*(", depth) + "1" + repeated(")", depth);
  };
  const auto prefixes = [](size_t depth) { return ".assert " + repeated("-", depth) + "1"; };
  const auto macros = [](size_t depth) {
    return ".macro m n\n.if \\n > 1\nm \\n - 1\n.endif\n.endm\nm " + std::to_string(depth);
  };
  for (const std::string& text : {parentheses(64), prefixes(64), macros(64)})
    CHECK(errors_on_small_stack(text) == "");
  check_refused(parentheses(65), "parentheses are nested past the limit of 64");
  check_refused(prefixes(65), "prefix operators are nested past the limit of 64");
  check_refused(macros(65), "macros are nested past the limit of 64");
  check_refused(repeated(".rept 1, i\n", 300) + repeated(".endr\n", 300), "past the limit of 256");
}

TEST_CASE("long chains and deep blocks need no stack") {
  std::string functions = ".func u8 f0(u8 x) = x\n";
  for (int i = 1; i <= 2000; ++i) {
    const std::string call = "f" + std::to_string(i - 1) + "(x)";
    functions += ".func u8 f" + std::to_string(i) + "(u8 x) = ";
    functions += call + " & ";
    functions += call + "\n";
  }
  constexpr size_t kMany = 100'000;
  for (const std::string& text : {
           ".assert 0" + repeated("+1", 1'000'000) + " == 1000000",
           ".assert 1" + repeated("&&1", kMany),
           ".assert " + repeated("0?0:", kMany) + "1",
           ".assert " + repeated("1?", kMany) + "1" + repeated(":0", kMany),
           repeated(".if 1\n", kMany) + "nop\n" + repeated(".endif\n", kMany),
           repeated(".rept 1\n", kMany) + "nop\n" + repeated(".endr\n", kMany),
           functions + ".assert f2000(7) == 7",
       }) {
    CHECK(errors_on_small_stack(text) == "");
  }
}

TEST_CASE("runaway expansion is refused") {
  CHECK(errors_of(".rept 1000000\n.endr") == "");
  check_refused(".rept 1000001\n.endr", "a million turns");
  check_refused(".rept 1000000\n.rept 1000000\n.endr\n.endr", "16 MiB");
  check_refused(".macro m\nm\nm\n.endm\nm", "64 deep");
  check_refused(".macro m a\nm \\a\\a\\a\n.endm\nm x", "16 MiB");
  check_refused(".rept 1000000\nadd r10, r10, 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1\n.endr", "16 MiB");
  check_refused(std::string((16 << 20) + 1, '\n'), "16 MiB");
  CHECK(errors_of(".assert " + repeated("1+", 100'000)).size() < 300);
}

TEST_CASE("variables are limited to 64 MiB") {
  const std::string full = ".rept 2, i\n.var u16 v\\i[4096][4096]\n.endr\n";
  CHECK(errors_of(full) == "");
  check_refused(full + ".var u8 more", "64 MiB");
  check_refused(".var u8 m[4096][4097]", "16,777,216 elements");
  check_refused(".var u8 m" + repeated("[1]", 33), "32 dimensions");
}

TEST_CASE("expressions are limited to 200 million operations") {
  check_refused(".func u16 f(u16 x) = x" + repeated("|x", 2000), "200 million operations");
}

}  // namespace
}  // namespace lutra::assembler
