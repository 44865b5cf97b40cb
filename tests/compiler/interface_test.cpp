#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

/// "secret inputs | public inputs | outputs", each with its type and any length.
std::string signature_of(std::string_view text, const CompileOptions& options = {}) {
  const Program program = compile(text, options);
  std::string signature;
  for (const auto& fields : {program.secret_inputs(), program.public_inputs(), program.outputs()}) {
    for (const Field& field : fields) {
      signature += fmt::format("{} {}{} ", name_of(field.type), field.name,
                               field.is_array ? fmt::format("[{}]", field.length) : "");
    }
    signature += "| ";
  }
  return signature.substr(0, signature.size() - 3);
}

TEST_CASE("a parameter's role follows from its marks, and from whether it is written") {
  CHECK(signature_of(R"(
    #include <lutra.h>
    #include <string.h>
    struct View { int *from, *unused; };
    static int first(struct View *view) { return *view->from; }
    static void clear(short *p) { short **kept = &p; **kept = 0; }
    float f(int *read, short *cleared, char text[4], char copy[4], LUTRA_PUBLIC long n, LUTRA_OUTPUT _Bool *flag, const double m[2][3]) {
      struct View view = {read};
      clear(cleared);
      strcpy(copy, text);
      return first(&view);
    })") ==
        "i32 read i16 cleared char text[4] char copy[4] f64 m[6] | i64 n | i16 cleared char copy[4] bool "
        "flag f32 result");
  CHECK(signature_of("void f(unsigned *a, int n, const void *raw) { a[n] = 1; }",
                     {.sizes = {"a=5", "raw=2"}, .public_inputs = {"n"}}) ==
        "u32 a[5] u8 raw[2] | i32 n | u32 a[5]");
  CHECK(signature_of("#include <array>\nnamespace n { int f(const std::array<short, 3>& a, int& result, char "
                     "(&s)[2]) { return result = a[1]; } }",
                     kCpp) == "i16 a[3] i32 result char s[2] | | i32 result i32 return");
}

TEST_CASE("the entry is the one named, marked, called main or called by no other") {
  const std::string two =
      "int one(void) { return 1; } int two(void) { return 2; } static int three(void) { return 3; }";
  check_has(refusal_of(two), "any of one, two could be the entry; choose one with --entry");
  CHECK(result_of(compile(two, {.entry = "three"}), {}) == R"({"result": 3})");
  check_has(refusal_of(two, {.entry = "four"}), "there are one, two, three");
  CHECK(result_of(compile(two + "int main(int count, char **words) { return count + !words[1]; }"), {}) ==
        R"({"result": 2})");
  CHECK(result_of(compile("#include <lutra.h>\nint main() {} LUTRA_ENTRY " + two), {}) == R"({"result": 1})");
  CHECK(result_of(compile(two + "int top(int n) { return n > 0 ? top(n - 1) : one() + two(); }",
                          {.public_inputs = {"n"}}),
                  {"n=2"}) == R"({"result": 3})");
  CHECK(result_of(
            compile("#include <stdlib.h>\nvoid end(void) { exit(5); } int main(void) { end(); return 1; }"),
            {}) == R"({"result": 5})");
}

TEST_CASE("structures come and go by their members") {
  const Program program = compile(R"(
    #include <lutra.h>
    enum side { BUY = -1, SELL = 1 };
    enum { CENTS = 100 };
    struct order { enum side side; LUTRA_SCALE(1.0 / CENTS) unsigned short price[2]; struct { int urgent : 3; }; char tag; };
    void f(struct order orders[2], int w0) { orders[1].side = -orders[0].side; orders[0].price[1] += w0; orders[1].urgent--; })");
  CHECK(
      result_of(program, {"orders.side=buy,buy", "orders.price=1,2,3,4.5", "orders.urgent=3,-2",
                          "orders[0].tag=x", "orders[1].tag=y", "w0=25"}) ==
      R"({"orders": [{"side": "BUY", "price": [1, 2.25], "urgent": 3, "tag": "x"}, {"side": "SELL", "price": [3, 4.5], "urgent": -3, "tag": "y"}]})");
  check_has(result_of(program, {"orders.side=buy,buy", "orders.price=1,2,3,4", "orders.urgent=4,0", "w0=0"}),
            "orders.urgent does not fit");
}

TEST_CASE("a written parameter may be left out, unless it is read first") {
  const Program program = compile(R"(
    struct S { int a; char b; unsigned c : 3, d : 4; };
    void f(int x, struct S *s, int *total) { s->a = x; s->c = 5; *total += s->a; })");
  CHECK(result_of(program, {"x=4", "total=1"}) == R"({"s": {"a": 4, "b": "", "c": 5, "d": 0}, "total": 5})");
  check_has(message_of<Error>([&] { result_of(program, {"x=4"}); }), "total");
}

TEST_CASE("programs for Parasol, Google's transpiler and timing analysers compile unchanged") {
  const std::string parasol = R"(
    #include <parasol.h>
    #define SECRET [[clang::encrypted]]
    inline uint8_t twice(uint8_t x) { return 2 * x; }
    void other(void) {}
    [[clang::fhe_program]] void f([[clang::encrypted]] uint8_t a, uint8_t k, int8_t b [[clang::encrypted]], uint8_t low, SECRET uint8_t *out) {
      *out = select8(get_bit(a, k), twice(a), iabsdiff8(a, b)) + clamp8(a, low, 9) + imin8(b, 0) + max16(a, 0);
    })";
  CHECK(signature_of(parasol) == "u8 a i8 b u8 out | u8 k u8 low | u8 out");
  CHECK(result_of(compile(parasol), {"a=4", "k=0", "b=-3", "low=6"}) == R"({"out": 14})");
  const Program google = compile(R"(
    int other(int) { return 1; }
    class Nothing {};
    #pragma hls_top
    void f(Nothing& nothing, char s[8], int& n) {
    #pragma hls_unroll yes
      for (int i = 0; i < 8; i++) if (s[i] >= 'a') s[i] -= 32;
      n = 0;
      _Pragma("loopbound min 1 max 4")
      while (s[n]) n++;
    })",
                                 kCpp);
  CHECK(result_of(google, {"s=abCd"}) == R"({"s": "ABCD", "n": 4})");
  check_has(result_of(google, {"s=abCde"}), "fault at 10");
}

TEST_CASE("a loopbound is for the next loop statement, whatever its form") {
  const Program program = compile(R"(int f(unsigned n) {
      int sum = 0, turns = (n + 1) / 2;
      _Pragma("loopbound min 1 max 1")
      do sum++; while (0);
      for (int k = 0; k < 5; k++) sum++;
      switch (n % 2) {
        case 0: _Pragma("loopbound min 1 max 3")
          do { sum += 10; case 1: sum += 10; } while (--turns > 0);
      }
      return sum;
    })");
  CHECK(result_of(program, {"n=5"}) == R"({"result": 56})");
  CHECK(result_of(program, {"n=6"}) == R"({"result": 66})");
  check_has(result_of(program, {"n=8"}), "fault at 8");
}

TEST_CASE("a method that is marked as the entry is refused, and not passed over") {
  check_has(
      refusal_of("struct A {\n#pragma hls_top\nint f(int n) { return n; } };\nint g(int n) { return n; }",
                 kCpp),
      "source.cpp:2:");
}

TEST_CASE("a parameter may refer to a template that nothing instantiates") {
  const Program program =
      compile("#include <array>\nint f(const std::array<int, 2> &a, int n) { return n; }", kCpp);
  CHECK(result_of(program, {"a=1,2", "n=3"}) == R"({"result": 3})");
}

TEST_CASE("several files link, and -S assembles to the same object") {
  const Scratch scratch;
  std::filesystem::create_directory(scratch.path("headers"));
  scratch.write("headers/table.h", "extern const int table[3];\nint pick(int);\n");
  scratch.write("near.h", "static int bonus(void) { return BONUS; }\n");
  const std::vector paths = {scratch.write("main \"1\".c",
                                           "\xef\xbb\xbf// caf\xe9\r\n#include <table.h>\r\n#include "
                                           "\"near.h\"\r\nint f(int i) {\r\n  return pick(i) + bonus(); }"),
                             scratch.write("pick.cc",
                                           "extern \"C\" {\n#include <table.h>\n}\nconst int table[3] = {5, "
                                           "6, 7};\nint pick(int i) { return table[i]; }\n")};
  const CompileOptions options{.defines = {"BONUS=100"}, .include_folders = {scratch.path("headers")}};
  const Program program = compile_files(paths, options);
  CHECK(result_of(program, {"i=2"}) == R"({"result": 107})");
  check_has(result_of(program, {"i=3"}), "fault at 5");
  program.save(scratch.path("direct.lobj"));
  Program::assemble(compile_to_assembly(paths, options)).save(scratch.path("assembled.lobj"));
  CHECK(scratch.read("direct.lobj") == scratch.read("assembled.lobj"));
  CHECK(result_of(Program::load(scratch.path("direct.lobj")), {"i=0"}) == R"({"result": 105})");
  check_has(message_of<ProgramError>([&] {
              compile_files({paths[0], paths[1], scratch.write("again.c", "int pick(int i) { return 0; }")},
                            options);
            }),
            "again.c:1:1: error: 'pick' is defined a second time");
}

TEST_CASE("what cannot be an interface is refused with its line") {
  check_has(refusal_of("struct S { int *p; };\nint f(struct S s) { return 0; }"),
            "source.c:2:16: error: 's.p' has the type 'int *'");
  check_has(refusal_of("int *f(void) { return 0; }"), "'result' has the type 'int *'");
  check_has(refusal_of("int f(int n, int a[n]) { return 0; }"), "give it one with --size a=N");
  check_has(refusal_of("int f(int n) { return 0; }", {.sizes = {"n=2"}}), "'n' is not a pointer");
  check_has(refusal_of("int f(int *n) { return 0; }", {.sizes = {"n=0"}}), "write NAME=N");
  check_has(refusal_of("int f(int n) { return 0; }", {.public_inputs = {"m"}}),
            "f has no parameter of that name");
  check_has(refusal_of("#include <lutra.h>\nint f(LUTRA_SCALE(1 / 2) int n) { return 0; }"),
            "source.c:2:30: error: LUTRA_SCALE takes");
  check_has(refusal_of("struct S;\nint f(struct S *s) { return 0; }"), "is incomplete");
  check_has(refusal_of("#include <vector>\nint f(std::vector<int> v) { return 0; }", kCpp),
            "cannot be an input or an output");
  check_has(message_of<ProgramError>([] { Program::assemble("halt", "a.lasm", {.entry = "f"}); }),
            "--entry goes with C");
}

}  // namespace
}  // namespace lutra::test
