#include <bit>

#include "isa/address.h"
#include "isa/debug_info.h"
#include "tests/assembler/support.h"

namespace lutra::assembler {
namespace {

isa::Variable last_variable(std::string_view text) { return assembled(text).variables.back(); }

TEST_CASE("expressions hold every i64 and every u64") {
  for (const char* truth :
       {"18446744073709551615 == 0xffffffffffffffff", "-9223372036854775808 < 0", "(1 << 63) > 0",
        "0xffffffffffffffff / 3 == 6148914691236517205", "0xffffffffffffffff - 0xfffffffffffffffe == 1",
        "-(1 << 63) + 0xffffffffffffffff == 0x7fffffffffffffff", "~(1 << 63) == 0x7fffffffffffffff",
        "(0xffffffffffffffff & ~0xff) == 0xffffffffffffff00", "(-1 ^ 0xffffffffffffffff) == 0",
        "0x8000000000000000 >> 63 == 1", "round(1e19) == 10000000000000000000", "q(1.5, 16) == 98304",
        "abs(-9223372036854775808) == 1 << 63", "(0 << 200) == 0"}) {
    CAPTURE(truth);
    CHECK(errors_of(std::string(".assert ") + truth) == "");
  }
  check_refused(".assert 0xffffffffffffffff * 0xffffffffffffffff", "overflow");
  check_refused(".assert -0x8000000000000001", "overflow");
}

TEST_CASE("data of every type") {
  using isa::Elements;
  CHECK(last_variable(".const i64 t[] = -9223372036854775808, -1").values ==
        Elements{1ULL << 63, UINT64_MAX});
  CHECK(last_variable(".const Q16.16 t[] = 1, -0.5").values == Elements{65536, 0xffff8000});
  CHECK(last_variable(".const q63.1 t = (1 << 60) + 1").values == Elements{(1ULL << 61) + 2});
  CHECK(last_variable(".const f32 t = 0.1").values == Elements{std::bit_cast<uint32_t>(0.1F)});
  CHECK(last_variable(".const f64 t = -2").values == Elements{std::bit_cast<uint64_t>(-2.0)});
  CHECK(last_variable(".const bool t[] = true, 0, 1").values == Elements{1, 0, 1});
  CHECK(last_variable(".var char t[3] = \"ab\"").values == Elements{'a', 'b', 0});
  CHECK(last_variable(".var u8 a = 1, b = 2").values == Elements{2});
  CHECK(last_variable(".func u64 f(u8 x) = x << 40 | 7\n.const u64 t[2] = f").values ==
        Elements{7, (1ULL << 40) + 7});
}

TEST_CASE("dimensions and members") {
  const isa::Variable matrix = last_variable(".const u8 m[][3] = 1, 2, 3, 4");
  CHECK(matrix.length == 6);
  CHECK(matrix.notation.dimensions == std::vector<Dimension>{{2, 0}, {3, 0}});
  const isa::Variable member = last_variable(".inout u32 book.orders[8].price.parts[2]");
  CHECK(member.name == "book.orders.price.parts");
  CHECK(member.notation.dimensions == std::vector<Dimension>{{8, 1}, {2, 3}});
  CHECK(last_variable(".input u8 order.name[4]").notation.dimensions.empty());
  CHECK(code_of(".input u8 o[8].a, o[8].b\nf.top: .rept 1\nld r0, o.b[len(o.a) - 1]\n.endr\njmp f.top") ==
        "ld r0, o.b[7] | jmp f.top");
}

TEST_CASE("named registers, and constants as wide as they need") {
  CHECK(code_of("mov d0, -1\n.reg u32 d0, q1\n.alias t = q1\nqmul t, d0, 3, 4\nqmul t, t, t") ==
        "mov d0, 4294967295 | qmul q1, d0, 3, 4 | qmul q1, q1, q1");
  const isa::Object object =
      assembled(".var u8 v[70000]\nld r0, v[69999]\nshl r0, r0, 1 << 40\nshl r0, r0, 1");
  CHECK(object.code[0].sources[0].width == 32);
  CHECK(object.code[1].sources[1].width == 64);
  CHECK(object.code[2].sources[1].width == 16);
}

TEST_CASE("no new word is reserved") {
  CHECK(code_of(".equ defined = 2\n.var u8 trunc, address, u32, bool\nload: st trunc, defined\njmp load") ==
        "st trunc, 2 | jmp load");
  CHECK(code_of(".func u8 defined(u8 x) = 7\nmov r0, defined(1)") == "mov r0, 7");
  CHECK(code_of(".macro trunc n\n.if \\n\nnop\ntrunc \\n - 1\n.endif\n.endm\ntrunc 2") == "nop | nop");
}

TEST_CASE("backquotes let a variable be spelled like a register") {
  const isa::Object object = assembled(".input u16 `w1`[2]\n.clamp `w1`\nld w1, `w1`[len(`w1`) - 1]");
  CHECK(object.variables[0].name == "w1");
  CHECK(object.code[0].destination.value == 1);
  CHECK(code_of(".reg f64 x\nlibm x, \"pow\", x, 0\nassert x, \"why\"\nassert x") ==
        "libm x, \"pow\", x, 0 | assert x, \"why\" | assert x");
}

TEST_CASE("defined() knows what exists so far") {
  CHECK(code_of(
            "mov r0, defined(x) + defined(m)\n.var u8 x\n.macro m\n.endm\nmov r0, defined(x) + defined(m)") ==
        "mov r0, 0 | mov r0, 2");
  CHECK(code_of(".if !defined(N)\n.equ N = 1\n.endif\n.if !defined(N)\n.equ N = 2\n.endif\nmov r0, N") ==
        "mov r0, 1");
}

TEST_CASE("the bundled library may be included twice") {
  for (const std::string name : {"aes", "reciprocal", "sort", "sqrt", "tanh", "u32"}) {
    const std::string once = ".include \"" + name + ".lasm\"\n";
    CHECK(code_of(once + once) == code_of(once));
  }
}

TEST_CASE("scales, clamps, labels and headings") {
  const Notation scaled =
      last_variable(".input i16 m[2][3]\n.scale m, 0.01\n.scale m[1][2], 2, -4.5e-3\n.clamp m").notation;
  CHECK(scaled.scale == Scale{0.01, 0});
  CHECK(scaled.element_scales.at(5) == Scale{2, -4.5e-3});
  CHECK(scaled.clamps);
  CHECK(last_variable(".output i8 v\n.labels v, \"no\", \"odd\" = -2, \"less\"").notation.labels ==
        std::vector<Label>{{"no", 0}, {"odd", 254}, {"less", 255}});
  CHECK(last_variable(".input u8 v[2]\n.headings v, \"a b\", \"c\"").notation.headings[0] == "a b");
}

TEST_CASE("addresses may look ahead") {
  const isa::Object object = assembled(".const u64 t[] = 5, address(v) + 4, address(t)\n.var u8 v[8]");
  CHECK(object.variables[0].values ==
        isa::Elements{5, isa::address_of_variable(1) + 4, isa::address_of_variable(0)});
  CHECK(code_of(".reg u64 p\nalloca p, 8\nload r0, p\nstore w0, p, -2\nsave p, p\nrefuse \"no\"") ==
        "alloca p, 8 | load r0, p | store w0, p, 18446744073709551614 | save p, p | refuse \"no\"");
}

TEST_CASE("a compiler's directives replace the lines and name the variables") {
  const isa::Object object = assembled(R"(
.file 0, "a.c", "int x;\n",
      "int y;\n"
.file 1, "b.h"
.debug type 0, "int *", pointer, 1
.debug type 1, "int", i32
.debug scope 0, "f"
.debug variable 0, "x", 1, 0
.loc 0, 2, 5, 2, 0
        nop
.debug value 0, later
.loc 1, 40
1:      .debug value 0
        nop
.reg u32 later)");
  REQUIRE(object.files.size() == 2);
  CHECK(object.files[0].text == "int x;\nint y;\n");
  CHECK(object.code[0].location.column == 5);
  CHECK(object.code[1].location.main_line == 0);
  REQUIRE(object.debug);
  CHECK(object.debug->scope_at == std::vector<std::optional<uint32_t>>{0, std::nullopt});
  CHECK(object.debug->bindings[0].operand.width == 32);
  CHECK(!object.debug->bindings[0].on_arrival);
  CHECK(object.debug->bindings[1].on_arrival);
  check_refused(".debug type 0, \"t\", array, 0, 2", "of itself");
}

}  // namespace
}  // namespace lutra::assembler
