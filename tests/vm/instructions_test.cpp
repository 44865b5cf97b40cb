#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "isa/instructions.h"
#include "tests/vm/support/harness.h"
#include "tests/vm/support/random_program.h"

namespace lutra::vm::testing {
namespace {

struct Case {
  isa::Signature signature;
  unsigned widest = 0;
  bool all_secret = false;

  /// Thousands of CMuxes and dozens of refreshes.
  bool is_heavy() const {
    const isa::Family family = isa::family_of(signature.op);
    return widest > 16 && (family == isa::Family::Product || family == isa::Family::Quotient);
  }
};

/// Calls `check` on each instruction at each mix of widths, and of public and secret operands.
void for_each_instruction(const std::function<void(Trial&, const Case&)>& check) {
  uint64_t number = 0;
  for (const isa::Signature& signature : isa::all_signatures(64)) {
    const unsigned mixes = 1U << (3 - std::ranges::count(signature.operands, 0));
    const unsigned widest = std::max(signature.width, std::ranges::max(signature.operands));
    for (unsigned secrets = 0; secrets < mixes; ++secrets) {
      const std::string source = instruction_program(signature, secrets);
      INFO(source);
      Trial trial(source, ++number);
      check(trial, {signature, widest, secrets + 1 == mixes});
    }
  }
}

/// Edges are common among the drawn inputs.
void check_in_the_clear(Trial& trial, int rounds) {
  for (int round = 0; round < rounds; ++round, trial.draw_inputs())
    REQUIRE(trial.run_clear() == trial.interpret());
}

}  // namespace

TEST_CASE("every instruction's plan gives its meaning, at every width") {
  for_each_instruction([](Trial& trial, const Case& each) {
    check_in_the_clear(trial, each.widest <= 16 ? 12 : each.is_heavy() ? 2 : 4);
  });
}

TEST_CASE("every instruction's plan gives its meaning without the optimiser") {
  for_each_instruction([](Trial& trial, const Case& each) {
    trial.job.optimise = false;
    if (each.widest <= 16 || (each.all_secret && !each.is_heavy())) check_in_the_clear(trial, 1);
  });
}

TEST_CASE("every narrow instruction runs encrypted, in every mix of public and secret operands") {
  for_each_instruction([](Trial& trial, const Case& each) {
    if (each.widest <= 16) CHECK(trial.run_encrypted() == trial.interpret());
  });
}

TEST_CASE("a sample of the wide instructions runs encrypted") {
  using enum isa::Op;
  for (const isa::Signature& signature : std::vector<isa::Signature>{{Add, 64, {64, 64}},
                                                                     {Mul, 32, {32, 32}},
                                                                     {Smulm, 32, {32, 32}},
                                                                     {Mod, 32, {32, 32}},
                                                                     {Smin, 64, {64, 64}},
                                                                     {Slt, 8, {64, 64}},
                                                                     {Sar, 64, {64, 8}},
                                                                     {Clz, 64, {64}},
                                                                     {Saddsat, 32, {32, 32}}}) {
    INFO(isa::name_of(signature));
    const Trial trial(instruction_program(signature, 7));
    CHECK(trial.run_encrypted() == trial.interpret());
  }
}

TEST_SUITE("full") {
  TEST_CASE("every wide instruction's plan gives its meaning on more values, and without the optimiser") {
    for_each_instruction([](Trial& trial, const Case& each) {
      if (each.widest <= 16) return;
      check_in_the_clear(trial, each.is_heavy() ? 6 : 16);
      trial.job.optimise = false;
      if (each.all_secret && each.widest <= 32) check_in_the_clear(trial, 1);
    });
  }

  TEST_CASE(
      "every instruction runs encrypted on refreshed operands, and the narrow ones without the optimiser") {
    for_each_instruction([](Trial& trial, const Case& each) {
      if (each.widest > 16 && !each.all_secret) return;
      trial.job.sources[0].fresh = false;
      CHECK(trial.run_encrypted() == trial.interpret());
      trial.job.optimise = false;
      if (each.all_secret && each.widest <= 16) CHECK(trial.run_encrypted() == trial.interpret());
    });
  }
}

}  // namespace lutra::vm::testing
