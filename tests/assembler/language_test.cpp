#include <bit>
#include <fstream>
#include <iterator>

#include "tests/assembler/support.h"

namespace lutra::assembler {
namespace {

using Values = isa::Elements;

Values values_of(std::string_view text) { return assembled(text).variables.back().values; }

TEST_CASE("every row of the instruction table assembles from its own disassembly") {
  const std::string registers = ".reg u8 a\n.reg u16 b\n.reg u32 c\n.reg u64 d\n";
  const isa::Object named = assembled(registers);
  for (const isa::Signature& signature : isa::all_signatures(64)) {
    const auto of_width = [&](uint8_t width) {
      return named.register_at(isa::kFirstNamedRegister + std::countr_zero(width) - 3);
    };
    isa::Instruction instruction{signature.op, of_width(signature.width)};
    for (size_t i = 0; i < 3 && signature.operands.at(i) != 0; ++i)
      instruction.sources.at(i) = of_width(signature.operands.at(i));
    const std::string line = isa::disassemble(named, instruction);
    const std::string text = registers + line;
    CHECK(code_of(text) == line);
    CHECK(assembled(text).code[0].signature() == signature);
  }
}

TEST_CASE("other spellings, a trailing i and letter case") {
  CHECK(code_of("ADDZ R0, r1, 2\nle r0, W1, -1\nsge w0, 3, r2") ==
        "add r0, r1, 2 | lte r0, w1, 65535 | sgte w0, 3, r2");
  CHECK(code_of("addi r0, r0, 1\nMOVI w0, 2\nhi r0, w0\nlei r0, r0, 1") ==
        "add r0, r0, 1 | mov w0, 2 | hi r0, w0 | lte r0, r0, 1");
  CHECK(code_of(".VAR U8 x\n.Func Q8.8 f(I8 x) = x\nsti x, 1\nxopi w0, f, -1") == "st x, 1 | lut w0, f, 255");
}

TEST_CASE("operands are stored as the object promises") {
  const isa::Object object =
      assembled(".var u8 x, v[4]\n1: ld r1, x\nst v[w2 - 3 + 1], -1\nbz w3, 1b\nshl r0, r0, 65535");
  CHECK(object.code[0].sources[0].kind == isa::Operand::Kind::Constant);
  CHECK(object.code[1].offset == -2);
  CHECK(object.code[1].sources[1].value == 255);
  CHECK(object.code[2].sources[1].width == 16);
  CHECK(object.code[3].sources[1].value == 65535);
  CHECK(assembled(".var u8 v[4]\nld r0, v[r0 + (1 << 40)]").code[0].offset == int64_t{1} << 40);
}

TEST_CASE("instructions may use labels, variables and functions that come later") {
  CHECK(code_of("jmp end\nmov r0, len(t) + t[1] + f(2) + k\nlut r0, f, r0\nld r0, t[0]\n"
                ".const u8 t[] = 1, 10\n.func u8 f(u8 x) = x / 2\n.const u8 k = 100\nend:") ==
        "jmp end | mov r0, 113 | lut r0, f, r0 | ld r0, t[0]");
}

TEST_CASE("a name may be spelled like a mnemonic, a type or a built-in function") {
  CHECK(code_of(".equ max = 3\nsub: mov r0, max(max, 2)\njmp sub") == "mov r0, 3 | jmp sub");
  CHECK(code_of(".var u8 u8, len[2], r32\n.alias q = w1\nmov q, q(1) + len(len)\nst r32, 0") ==
        "mov w1, 258 | st r32, 0");
  CHECK(code_of(".func u8 min(u8 x, u8 y) = min(x, y) / 2\nmov r0, min(8, 10)") == "mov r0, 4");
  CHECK(code_of(".macro add a\nadd r0, r0, \\a\n.endm\nadd 5") == "add r0, r0, 5");
}

TEST_CASE("an alias holds until it is defined again") {
  CHECK(code_of(".alias i = r0\nmov i, 1\n.alias j = i\n.alias i = w5\nmov i, 2\nmov j, 3") ==
        "mov r0, 1 | mov w5, 2 | mov r0, 3");
}

TEST_CASE("local labels") {
  CHECK(code_of("1: jmp 1f\n1: 2: jmp 1b\njmp 1f\njmp 2b\n1:") == "jmp @1 | jmp @1 | jmp @4 | jmp @1");
}

TEST_CASE("constants") {
  CHECK(values_of(".const u8 t[6] = 1, ; one\n\n  \"a;//\", // two\n ','") ==
        Values{1, 'a', ';', '/', '/', ','});
  CHECK(values_of(R"(.const u16 t[] = "\n\x41\101\0\\\"é\u00e9", '\'')") ==
        Values{10, 65, 65, 0, 92, 34, 0xc3, 0xa9, 0xc3, 0xa9, 39});
  CHECK(values_of(".const i8 t[4] = -128, \"\\xff\"") == Values{128, 255, 0, 0});
  CHECK(values_of(".const q8.8 t[] = 1, -0.5, 0.001953125") == Values{256, 0xff80, 1});
  CHECK(values_of(".func u8 f(u8 x) = x / 2\n.const u16 t[5] = f") == Values{0, 0, 1, 1, 2});
  CHECK(values_of(".func u8 f(u8 x) = x\n.const u8 t[] = f").size() == 256);
  CHECK(values_of(".func u8 f(u8 x) = x\n.const u8 t[2] = f(7)") == Values{7, 0});
}

TEST_CASE("a function is tabulated by its raw index, and kept only if an instruction uses it") {
  const isa::Object object =
      assembled(".func u8 g(u8 x) = x\n.func i16 f(i8 x, u8 y) = x * g(y)\nlut w0, f, r0, r1");
  REQUIRE(object.functions.size() == 1);
  CHECK(object.functions[0].values[0xff03] == 0xfffd);
}

TEST_CASE("expressions") {
  for (const char* truth : {"1 + 2 * 3 == 7",
                            "(1 | 2 ^ 3 & 4) == 3",
                            "(1 << 2 + 1) == 8",
                            "(2 & 2 == 2) == 0",
                            "10 - 3 - 2 == 5",
                            "-7 / 2 == -3 && -7 % 2 == -1",
                            "042 == 42 && 0X2a == '*' && 0b101010 == 42",
                            "0xe+1 == 15",
                            "1e-3 * 1000 == 1 && .5 == 0.5",
                            "7 / 2.0 == 3.5",
                            "(0 && 1 / 0) == 0 && (5 || 1 / 0) == 1",
                            "(1 ? 2 : 1 / 0) == 2",
                            "(0 ? 1 : 0 ? 2 : 3) == 3",
                            "(1 ? 0 ? 4 : 5 : 6) == 5",
                            "(1 ? 7 : 0.5) / 2 == 3",
                            "round(2.5) == 3 && round(-2.5) == -3",
                            "floor(-0.5) % 2 == -1 && ceil(0.5) % 2 == 1",
                            "q(0.75) == 192 && q(-0.001953125) == -1",
                            "max(7, 1.0) / 2 == 3.5 && max(7, 1) / 2 == 3",
                            "clamp(9, 0, 5) == 5 && clamp(-1, 0, 5) == 0 && clamp(3, 0, 5.0) / 2 == 1.5",
                            "abs(-3) / 2 == 1",
                            "pow(2, 3) / 16 == 0.5 && sqrt(9) / 2 == 1.5",
                            "log2(8) == 3 && log(exp(0)) == 0",
                            "sin(0) + cos(0) + tanh(0) == 1",
                            "~0 == -1 && !0.5 == 0 && - -1 == +1",
                            "-1 >> 70 == -1",
                            "9223372036854775807 - 1 < 9223372036854775807",
                            "min(3, 1, 2) == 1"}) {
    CAPTURE(truth);
    CHECK(errors_of(std::string(".assert ") + truth) == "");
  }
  CHECK(errors_of(".func q8.8 f(q8.8 x) = x / 3\n.const q8.8 k = 0.3\n.assert f(1) == 85 / 256.0 && k == 77 "
                  "/ 256.0") == "");
}

TEST_CASE("macros and repeats") {
  CHECK(code_of(".macro m d, v\nmov \\d, \\v\n.endm\nm r1, max(1, 2)\nm r2, ','") ==
        "mov r1, 2 | mov r2, 44");
  CHECK(code_of(".macro m a, ab\nmov r\\a\\()0, \\ab\n.endm\nm 1, 2") == "mov r10, 2");
  CHECK(code_of(".macro m i\n.rept \\i, i\nmov r\\i, \\i\\()0\n.endr\n.endm\nm 2") ==
        "mov r0, 0 | mov r1, 10");
  CHECK(code_of(".macro m n\n.if \\n\nm \\n - 1\nmov r0, \\n\n.endif\n.endm\nm 2") ==
        "mov r0, 1 | mov r0, 2");
  CHECK(code_of(".macro make name, k\n.macro \\name d\nmov \\d, \\k\n.endm\n.endm\nmake five, 5\nfive r1") ==
        "mov r1, 5");
  CHECK(code_of(".macro m\nmov r0, '\\n'\n.endm\nm\n.rept 0\n???\n.endr") == "mov r0, 10");
  CHECK(code_of("a: .rept 2\njmp 1f\n1: .endr\njmp a") == "jmp @1 | jmp @2 | jmp a");
}

TEST_CASE("\\@ belongs to the innermost expansion") {
  const isa::Object object =
      assembled(".macro m\nl\\@: nop\n.rept 2\nl\\@: jmp l\\@\n.endr\njmp l\\@\n.endm\nm\nm");
  Values targets;
  for (const isa::Instruction& instruction : object.code) targets.push_back(instruction.target);
  CHECK(targets == Values{0, 1, 2, 0, 0, 5, 6, 4});
}

TEST_CASE("choices") {
  CHECK(
      code_of(".if 0\n.if 1 / 0\n?\n.else\n?\n.endif\n.else\n.IF 1\nnop\n.ELSE\nret\n.ENDIF\nhalt\n.endif") ==
      "nop | halt");
}

TEST_CASE("-D overrides a .equ") {
  CHECK(code_of(".equ N = 1 / 0\n.equ M = N + 1\nmov r0, M", {{"N=3", "N=0x10"}}) == "mov r0, 17");
  check_refused(".equ SIZE = 1", "-D 'SIZ' matches no .equ; did you mean 'SIZE'?", {{"SIZ=2"}});
  check_refused(".equ N = 1", "NAME=VALUE", {{"N"}});
  check_refused(".equ N = 1", "<command line>:1:3: error: '1x' is not a number", {{"N=1x"}});
}

TEST_CASE("bounds and backends attach to instructions") {
  const isa::Object object =
      assembled("nop\n.backend Tree-BML\na: .bound 0\nb: bz r0, a\n.backend auto\nnop");
  CHECK(!object.code[0].bound);
  CHECK(object.code[1].bound == 0U);
  CHECK(object.code[1].backend == Backend::TreeBml);
  CHECK(object.code[2].backend == Backend::Auto);
}

TEST_CASE("the reference mentions every mnemonic") {
  std::ifstream file(LUTRA_SOURCE_DIR "/docs/language.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  for (const isa::Definition& row : isa::kInstructions) {
    for (const std::string_view spelling : {row.mnemonic, row.alias}) {
      CAPTURE(std::string(spelling));
      if (!spelling.empty()) CHECK(page.find('`' + std::string(spelling) + '`') != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace lutra::assembler
