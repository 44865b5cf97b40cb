#include <doctest/doctest.h>

#include <algorithm>

#include "isa/instructions.h"
#include "tests/vm/support/harness.h"
#include "tests/vm/support/random_program.h"

namespace lutra::vm::testing {
namespace {

/// Calls `check` on each instruction at each mix of widths, and of public and secret operands.
void for_each_instruction(const std::function<void(Trial&, bool all_secret)>& check) {
  uint64_t seed = 0;
  for (const isa::Signature& signature : isa::all_signatures()) {
    const unsigned mixes = 1U << (3 - std::ranges::count(signature.operands, 0));
    for (unsigned secrets = 0; secrets < mixes; ++secrets) {
      const std::string source = instruction_program(signature, secrets);
      INFO(source);
      Trial trial(source, ++seed);
      check(trial, secrets + 1 == mixes);
    }
  }
}

}  // namespace

TEST_CASE("every instruction's plan gives its meaning, with the optimiser and without") {
  for_each_instruction([](Trial& trial, bool) {
    for (int round = 0; round < 13; ++round, trial.draw_inputs()) {
      trial.job.optimise = round > 0;
      REQUIRE(trial.run_clear() == trial.interpret());
    }
  });
}

TEST_CASE("every instruction runs encrypted, in every mix of public and secret operands") {
  for_each_instruction([](Trial& trial, bool) { CHECK(trial.run_encrypted() == trial.interpret()); });
}

TEST_SUITE("full") {
  TEST_CASE("every instruction runs encrypted on refreshed operands, with the optimiser and without") {
    for_each_instruction([](Trial& trial, bool all_secret) {
      trial.job.sources[0].fresh = false;
      CHECK(trial.run_encrypted() == trial.interpret());
      trial.job.optimise = false;
      if (all_secret) CHECK(trial.run_encrypted() == trial.interpret());
    });
  }
}

}  // namespace lutra::vm::testing
