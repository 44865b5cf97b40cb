#include <doctest/doctest.h>

#include <random>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::isa {
namespace {

Object sound_object() {
  return assembler::assemble(R"(.input u8 v[8]
.const u8 t[] = 1, 2
.var u16 x
.func u8 f(u8 a) = a
.alias i = r0
top: .bound 2
  add r0, r1, 5
  ld r0, t[i + 1]
  st x, w0
  lut r0, f, r0
  dc v, r0
  bz r0, top
  lt r0, w0, 1
	jmp end ; café
end:)",
                             "sound.lasm");
}

TEST_CASE("verify refuses what the assembler could not have made") {
  CHECK_NOTHROW(verify(sound_object()));
  using Kind = Operand::Kind;
  const std::vector<void (*)(Object&)> damages = {
      [](Object& o) { o.files.clear(); },
      [](Object& o) { o.code[0].op = static_cast<Op>(200); },
      [](Object& o) { o.code[0].backend = static_cast<Backend>(9); },
      [](Object& o) { o.code[0].destination.value = 32; },
      [](Object& o) { o.code[0].destination.kind = Kind::Constant; },
      [](Object& o) { o.code[0].sources[0].width = 16; },
      [](Object& o) { o.code[0].sources[0].kind = static_cast<Kind>(7); },
      [](Object& o) { o.code[0].sources[1].value = 256; },
      [](Object& o) { o.code[0].sources[2] = o.code[0].sources[0]; },
      [](Object& o) { o.code[0].location.file = 1; },
      [](Object& o) { o.code[0].location.line = 0; },
      [](Object& o) { o.code[1].bound = 1; },
      [](Object& o) { o.code[1].target = 3; },
      [](Object& o) { o.code[2].offset = 1; },
      [](Object& o) { o.code[2].sources[0].value = 1; },
      [](Object& o) { o.code[2].sources[0].kind = Kind::Register; },
      [](Object& o) { o.code[3].target = 1; },
      [](Object& o) { o.code[3].sources[1] = o.code[3].sources[0]; },
      [](Object& o) { o.code[5].sources[1].value = 1; },
      [](Object& o) { o.code[6].sources[0].kind = Kind::Constant; },
      [](Object& o) { o.code[7].target = 9; },
      [](Object& o) { o.variables[0].storage = Storage::Public; },
      [](Object& o) { o.variables[0].length = 16; },
      [](Object& o) { o.variables[0].name = "a\n"; },
      [](Object& o) { o.variables[0].name = "f"; },
      [](Object& o) { o.variables[1].values.pop_back(); },
      [](Object& o) { o.variables[1].values[0] = 256; },
      [](Object& o) { o.variables[2].length = 2; },
      [](Object& o) { o.variables[2].type = static_cast<Type>(40); },
      [](Object& o) { o.variables.push_back({"big", Type::U8, Storage::Var, true, kMaxArrayLength + 1}); },
      [](Object& o) {
        for (int i = 0; i < 2; ++i)
          o.variables.push_back({"big" + std::to_string(i), Type::U16, Storage::Var, true, kMaxArrayLength});
      },
      [](Object& o) { o.code[0].destination.value = kFirstNamedRegister; },
      [](Object& o) { o.code[0].op = Op::Save; },
      [](Object& o) { o.registers.push_back({"v", Type::U32}); },
      [](Object& o) { o.variables[0].notation.dimensions = {{3}, {3}}; },
      [](Object& o) { o.variables[0].notation.scale = Scale{0, 0}; },
      [](Object& o) { o.variables[0].notation.element_scales[8] = {}; },
      [](Object& o) { o.variables[0].notation.labels = {{"many", 256}}; },
      [](Object& o) { o.functions[0].values.resize(255); },
      [](Object& o) { o.functions[0].parameters.assign(9, Type::U8); },
      [](Object& o) { o.functions[0].parameters.clear(); },
      [](Object& o) { o.symbols[1].value = 9; },
      [](Object& o) { o.symbols[2].value = 32; },
      [](Object& o) { std::swap(o.symbols[0], o.symbols[1]); },
  };
  for (size_t number = 0; number < damages.size(); ++number) {
    CAPTURE(number);
    Object object = sound_object();
    damages[number](object);
    CHECK_THROWS_AS(verify(object), ProgramError);
  }
}

TEST_CASE("a randomly changed instruction that passes verify is one that the assembler makes") {
  const Object sound = sound_object();
  std::mt19937 random(4);
  size_t passed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    Object object = sound;
    Instruction& instruction = object.code[random() % object.code.size()];
    instruction.op = static_cast<Op>(random() % kInstructions.size());
    if (form_of(instruction.op).has(Slot::Role::Label)) continue;
    if (random() % 2 == 0) {
      instruction.sources.at(random() % 3) = {static_cast<Operand::Kind>(random() % 3),
                                              static_cast<uint8_t>(random() % 3 * 8), 0};
    }
    try {
      verify(object);
    } catch (const ProgramError&) {
      continue;
    }
    ++passed;
    const std::string text = disassemble(object, instruction);
    const Object again = assembler::assemble(
        ".input u8 v[8]\n.const u8 t[] = 1, 2\n.var u16 x\n.func u8 f(u8 a) = a\n" + text, "again");
    CHECK_MESSAGE(again.code[0].signature() == instruction.signature(), text);
  }
  CHECK(passed > 500);
}

TEST_CASE("annotate puts a caret under the place") {
  const Object object = sound_object();
  CHECK(annotate(object, object.code[7].location, "error", "no") ==
        "sound.lasm:14:2: error: no\n\tjmp end ; café\n\t^");
  CHECK(annotate(object, {0, 999, 999, 1}, "note", "far") == "sound.lasm:999:999: note: far");
  CHECK(excerpt("é x", 4) == "é x\n  ^");
  CHECK(excerpt(std::string(100000, 'x'), 50000).size() < 200);
}

}  // namespace
}  // namespace lutra::isa
