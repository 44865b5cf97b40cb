// Wide instructions and addresses as bytecode, against the interpreter.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "lutra/error.h"
#include "sealed/interpreter.h"
#include "sealed/simulator.h"
#include "sealed/translate.h"
#include "tests/files/support.h"
#include "vm/interpreter.h"

namespace lutra::sealed {
namespace {

/// Small numbers, edges and all else, in turn.
uint64_t draw_bits(std::mt19937_64& random, unsigned width) {
  const uint64_t ones = isa::all_ones(width);
  const std::array<uint64_t, 8> choices = {random() % 10,
                                           random() % (2 * width),
                                           -(random() % 4),
                                           ones / 2 + random() % 2,
                                           random() >> random() % 64,
                                           random(),
                                           random(),
                                           random()};
  return choices[random() % choices.size()] & ones;
}

/// Returns how many rounds faulted.
int check_against_source(const std::string& source, int rounds, SizeClass least = SizeClass::Tiny) {
  INFO(source);
  static std::mt19937_64 random(1);
  const isa::Object object = assembler::assemble(source, "wide.lasm");
  const Simulator simulator(translate(object, least));
  int faults = 0;
  for (int round = 0; round < rounds; ++round) {
    vm::Memory inputs(object.variables.size());
    for (size_t index = 0; index < inputs.size(); ++index) {
      const isa::Variable& variable = object.variables[index];
      while (isa::is_secret_input(variable.storage) && inputs[index].size() < variable.length)
        inputs[index].push_back(draw_bits(random, width_of(variable.type)));
    }
    vm::Interpreter reference(object, inputs);
    reference.run();
    const Simulator::Run run = simulator.run(shared_part(object, inputs));
    REQUIRE(run.fault.value_or(0) == (reference.fault() ? reference.fault()->line : 0));
    faults += run.fault.has_value();
    for (size_t index = 0, shared = 0; index < inputs.size(); ++index) {
      const isa::Variable& variable = object.variables[index];
      if (isa::is_output(variable.storage))
        REQUIRE(run.variables[shared] ==
                (run.fault ? isa::Elements(variable.length) : reference.memory()[index]));
      shared += is_in_interface(variable.storage);
    }
  }
  return faults;
}

/// The operand numbered `variant` is a constant; with 3 the result is in the first operand that can hold it.
std::string program_for(const isa::Signature& signature, size_t variant, std::mt19937_64& random) {
  std::string source = fmt::format(".output u{0} out\n.reg u{0} d\n", signature.width);
  std::string result = "d";
  std::string operands;
  for (size_t place = 0; place < 3 && signature.operands[place] != 0; ++place) {
    const unsigned width = signature.operands[place];
    source += fmt::format(".input u{0} in{1}\n.reg u{0} s{1}\nld s{1}, in{1}\n", width, place);
    const bool is_constant = place == variant && !isa::form_of(signature.op).has(isa::Slot::Role::Register);
    operands += is_constant ? fmt::format(", {}", draw_bits(random, width)) : fmt::format(", s{}", place);
    if (variant >= 3 && width == signature.width && (result == "d" || variant == 4))
      result = fmt::format("s{}", place);
  }
  return source + fmt::format("{0} {1}{2}\nst out, {1}\n", isa::mnemonic_of(signature.op), result, operands);
}

void check_wide_instructions(int rounds, bool tries_all_variants) {
  std::mt19937_64 random(2);
  for (size_t turn = 0; const isa::Signature& signature : isa::all_signatures(64)) {
    if (signature.width <= 16 && std::ranges::max(signature.operands) <= 16) continue;
    ++turn;
    for (size_t variant = 0; variant < 5; ++variant) {
      if (tries_all_variants || variant == turn % 5)
        check_against_source(program_for(signature, variant, random), rounds);
    }
  }
}

constexpr std::string_view kPointing = R"(.input i64 n
.state u16 a[3], b[3]
.output u32 out
.const u8 t[] = 1, 2, 3, 4, 5, 6, 7
.var u8 v[5] = 9, 8, 7
.reg u64 p, k
.reg u32 x
        ld k, n
        smod k, k, 9
        ld w0, a[0]
        and w1, w0, 1
)";

}  // namespace

TEST_CASE("every wide instruction seals") { check_wide_instructions(8, false); }

TEST_CASE("every wide instruction seals, with any operand a constant or its result" *
          doctest::test_suite("full")) {
  check_wide_instructions(40, true);
}

TEST_CASE("wide indexes, elements and types seal") {
  for (const char* body :
       {"ld x, v[i]", "ld x, t[i - 3]", "st v[i + 2], x", "ld j, k\nld x, t[j - 4294967296]",
        "ld j, k\nst v[j - 1], x", "dc bits, x\nst bits[31], 1\nrc x, bits", "ld x, far[i + 290]"}) {
    check_against_source(fmt::format(".input u32 n\n.input i64 k\n.inout f32 v[5]\n.output q16.16 "
                                     "out\n.const u32 t[] = 1 << 20, 2, 3\n"
                                     ".const u32 far[300] = 5\n.var u8 bits[32]\n.reg u32 i, x\n.reg u64 "
                                     "j\nld i, n\nld x, v[1]\n{}\nst out, x",
                                     body),
                         40);
  }
}

TEST_CASE("addresses seal, and fault where the source does") {
  for (const char* body : {
           "load x, address(a), k",
           "load x, address(t) + 4, k",
           "store w0, address(b) + 1, k",
           "csel p, w1, address(a), address(v)\nload x, p, k",
           "csel p, w1, address(t), address(b)\nadvance p, p, -2\nadvance p, p, k\nstore w0, p, 2",
           "cdup p, w1, address(b)\nstore w0, p",
           "call 1f\ncall 1f\njmp 2f\n1: alloca p, 7\nload x, p, 3\nstore w0, p, k\nret\n2:",
           ("mov k, 0\ncall 1f\nmov k, p\ncall 1f\njmp 2f\n1: alloca p, 4\ncdup k, w1, k\nbz k, 3f\nload x, "
            "k\n3: load x, p\nret\n2:"),
           "alloca p, 8\ncdup k, w1, p\ndealloca k\ndealloca address(b)\nload x, p",
           ("mov r1, 0\n1: alloca p, 4\ncsel k, w1, k, p\nbnz r1, 2f\nmov k, p\n2: load x, k\nstore w0, p\n"
            "dealloca p\nadd r1, r1, 1\nblt r1, 2, 1b"),
           "call 1f\njmp 2f\n.bound 3\n1: bz k, 3f\nsub k, k, 1\ncall 1b\nadd x, x, 5\n3: ret\n2:",
       }) {
    const std::string source = fmt::format("{}{}\nst out, x", kPointing, body);
    const int faults = check_against_source(source, 40);
    CHECK((faults > 0 && faults < 40));
    check_against_source(source, 10, SizeClass::Large);
  }
}

TEST_CASE("what bytecode cannot do is refused with its line") {
  const auto refusal = [](const char* body) {
    return test::message_of<ProgramError>(
        [&] { translate(assembler::assemble(fmt::format(".reg u64 p\n{}", body), "w.lasm")); });
  };
  test::check_has(refusal("nop\nalloc p, 4"),
                  "w.lasm:3:1: error: cannot seal this: a sealed program has no heap");
  test::check_has(refusal("call f\nhalt\nf: alloca p, p\nret"), "w.lasm:2:1: note: called from here");
  for (const char* turn :
       {"nop", "bz r1, 2f\ndealloca p\n2:", "mov p, 0\ndealloca p", "call f\ndealloca p"}) {
    const std::string loop =
        fmt::format("1: alloca p, 4\n{}\nadd r1, r1, 1\nblt r1, 3, 1b\nhalt\nf: mov p, 0\nret", turn);
    test::check_has(refusal(loop.c_str()), "lays out its memory beforehand");
  }
  CHECK(check_against_source(".reg u64 p\nhalt\nalloc p, 4", 1) == 0);
}

TEST_CASE("a result that has faulted holds neither its outputs nor its memory") {
  const isa::Object object = make_interpreter({{"out", Type::U8, isa::Storage::Output}}, {});
  for (const uint64_t line : {0, 7}) {
    vm::Memory inputs(object.variables.size());
    const auto place = [&](std::string_view name) {
      return std::ranges::find(object.variables, name, &isa::Variable::name) - object.variables.begin();
    };
    const auto fill = [&](std::string_view name, uint64_t value) {
      inputs[place(name)].assign(object.variables[place(name)].length, value);
    };
    fill(".memory", 5);
    fill(".stops_low", line);
    fill(".stops_high", 0x100);
    vm::Interpreter machine(object, inputs);
    machine.run();
    CHECK(machine.memory()[0] == isa::Elements{0});
    CHECK(machine.memory()[place(kSavedName)][3] == (line == 0 ? 5 : 0));
  }
}

}  // namespace lutra::sealed
