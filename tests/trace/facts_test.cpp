#include <doctest/doctest.h>

#include <random>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "tests/trace/tangled_program.h"
#include "tests/vm/support/harness.h"
#include "vm/interpreter.h"
#include "vm/trace/check.h"
#include "vm/trace/tracer.h"

namespace lutra::vm::testing {
namespace {

uint64_t edgy_value(std::mt19937_64& random, unsigned width) {
  const uint64_t all = isa::all_ones(width);
  const std::array<uint64_t, 7> choices = {random(),
                                           random() % 4,
                                           random() % 70,
                                           all - random() % 70,
                                           all / 2 + random() % 4 - 2,
                                           random() >> random() % 64,
                                           random() << random() % 64};
  return choices[random() % choices.size()] & all;
}

/// Some values, and the least facts that admit them all.
struct Sample {
  std::vector<uint64_t> values;
  Facts facts;

  Sample(std::mt19937_64& random, unsigned width) {
    for (size_t count = 1 + random() % 3; values.size() < count;) {
      const bool is_near = !values.empty() && random() % 2 == 0;
      values.push_back(is_near ? (values[0] + random() % 9) & isa::all_ones(width)
                               : edgy_value(random, width));
      facts = values.size() == 1 ? exactly(values[0], width) : join(facts, exactly(values.back(), width));
    }
    for (int tries = 0; tries < 8; ++tries) {
      const uint64_t between = ((values[0] ^ (random() >> random() % 64)) & ~facts.zeros) | facts.ones;
      if (admits(facts, between, width)) values.push_back(between);
    }
  }
};

/// Steps the interpreter and the tracer together, and holds what is known of each register against its value.
/// Returns how many of those that it checked were secrets with something known.
uint64_t check_facts(const isa::Object& object, std::mt19937_64& random) {
  Memory inputs(object.variables.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    for (uint32_t element = 0; element < variable.length && isa::is_secret_input(variable.storage); ++element)
      inputs[index].push_back(edgy_value(random, width_of(variable.type)));
  }
  const Job job = job_of_record(object, inputs, isa::kDefaultMaxSteps);
  Interpreter interpreter(object, inputs);
  Tracer tracer(job, false);
  tracer.follow(interpreter);
  uint64_t informative = 0;
  while (!interpreter.ended()) {
    REQUIRE(tracer.current().next == interpreter.position());
    for (const isa::Operand& source : object.code[interpreter.position()].sources) {
      const bool is_kept_only = object.code[interpreter.position()].op == isa::Op::Save;
      if (!source.is_register() || is_kept_only || isa::register_name(object, source).starts_with('p'))
        continue;
      const Facts facts = tracer.current().assumptions.facts_of(tracer.current().read(source), source.width);
      if (!admits(facts, interpreter.read(source), source.width))
        FAIL("line ", object.code[interpreter.position()].location.line, ": ",
             isa::register_name(object, source), " is ", interpreter.read(source));
      informative += !is_exact(facts) && facts != no_facts(source.width);
    }
    tracer.step(interpreter.step());
    while (!interpreter.ended() && !tracer.current().followed) tracer.step();
  }
  return informative;
}

void check_facts_of_programs(uint64_t first_seed, uint64_t count) {
  uint64_t informative = 0;
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const std::string source = tangled_program(seed, 40, seed % 2 == 0);
    INFO("seed ", seed, "\n", source);
    const isa::Object object = assembler::assemble(source, "trial.lasm");
    std::mt19937_64 random(seed);
    for (int run = 0; run < 6; ++run) informative += check_facts(object, random);
  }
  CHECK(informative > 30 * count);
}

void check_plans_of_programs(uint64_t first_seed, uint64_t count) {
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const std::string source = tangled_program(seed, 16, seed % 2 == 0);
    INFO("seed ", seed, "\n", source);
    Trial trial(source, seed);
    for (int run = 0; run < 3; ++run) {
      // A run that faults shows little, so one that does not is preferred.
      for (int tries = 0; tries == 0 || (tries < 20 * run && trial.interpret().fault != 0); ++tries)
        trial.draw_inputs();
      INFO("run ", run);
      REQUIRE(trial.run_clear(run == 0 ? 100'000 : 40, run == 2) == trial.interpret());
    }
  }
}

}  // namespace

TEST_CASE("each instruction's facts admit all that it can give") {
  std::mt19937_64 random(1);
  for (const isa::Signature& signature : isa::all_signatures(64)) {
    for (int round = 0; round < 150; ++round) {
      std::vector<Sample> operands;
      operands.reserve(signature.operands.size());
      for (const unsigned width : signature.operands) operands.emplace_back(random, std::max(width, 8U));
      const Facts facts = facts_after(signature, operands[0].facts, operands[1].facts, operands[2].facts);
      for (int draw = 0; draw < 12; ++draw) {
        isa::Arguments arguments;
        for (size_t place = 0; place < 3; ++place)
          arguments[place] = operands[place].values[random() % operands[place].values.size()];
        if (!admits(facts, isa::evaluate(signature, arguments), signature.width))
          FAIL(isa::name_of(signature), " of ", arguments[0], ", ", arguments[1], ", ", arguments[2]);
      }
    }
  }
}

TEST_CASE("a comparison's narrowing keeps every pair for which it holds") {
  std::mt19937_64 random(2);
  for (const isa::Signature& signature : isa::all_signatures(64)) {
    const unsigned width = signature.operands[0];
    for (int round = 0; round < 200 && isa::family_of(signature.op) == isa::Family::Comparison; ++round) {
      const Sample a(random, width), b(random, width);
      const auto narrowed = where_true(signature.op, width, a.facts, b.facts);
      for (const uint64_t x : a.values) {
        for (const uint64_t y : b.values) {
          const bool is_kept =
              narrowed && admits((*narrowed)[0], x, width) && admits((*narrowed)[1], y, width);
          if (isa::evaluate(signature, {x, y}) != 0 && !is_kept)
            FAIL(isa::name_of(signature), " of ", x, ", ", y);
        }
      }
    }
  }
}

TEST_CASE("facts are as narrow as they should be") {
  using enum isa::Op;
  const Facts byte = wrapped({0, 255}, 32);
  const auto after = [](isa::Op op, const Facts& a, const Facts& b) {
    return facts_after({op, 32, {32, 32}}, a, b, {});
  };
  CHECK(after(Add, byte, byte).highest == 510);
  CHECK(after(Sub, byte, byte).signed_lowest == -255);
  CHECK(after(Mul, byte, exactly(12, 32)).zeros == ~uint64_t{0xffc});
  CHECK(after(Mod, no_facts(32), exactly(10, 32)).highest == 9);
  CHECK(after(Sdiv, wrapped({-100, 50}, 32), exactly(7, 32)) == wrapped({-14, 7}, 32));
  CHECK(after(Lt, byte, exactly(256, 32)) == exactly(1, 32));
}

TEST_CASE("the facts hold at every step of random programs") { check_facts_of_programs(0, 300); }

TEST_CASE("plans that rest on facts give what the interpreter gives, across windows and snapshots") {
  check_plans_of_programs(0, 60);
}

TEST_SUITE("full") {
  TEST_CASE("the facts hold in many more programs") { check_facts_of_programs(300, 3000); }
  TEST_CASE("many more plans that rest on facts are right") { check_plans_of_programs(60, 600); }
}

}  // namespace lutra::vm::testing
