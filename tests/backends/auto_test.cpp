// What `auto` chooses, at prices that the tests set.
#include "lutra/error.h"
#include "tests/backends/support.h"
#include "vm/plan/stage.h"
#include "vm/run/needs.h"

namespace lutra::vm::testing {
namespace {

/// A quarter of a millisecond a table when it is full, which is far below a refresh.
const FlatQuotes kCheapBatches(1000, 0.25);

void offer_cheap_batches(Trial& trial, uint64_t records) {
  trial.job.dispatch.catalogue.set(Backend::Amortized, kCheapBatches);
  trial.job.dispatch.candidates = {Backend::Amortized};
  trial.job.dispatch.records = records;
}

std::vector<Backend> needed_by(const Trial& trial) {
  return needs_of(trial.job, runtime::lhe::default_parameters()).backends;
}

/// Each table's index takes in a new secret, so that `lhe` cannot make one table of them all.
const std::string kKeyedChain = R"(
.input u8 x, keys[30]
.output u8 y
.func u8 f(u8 v) = (0x21748fe3da09b65c >> 4 * (v & 15)) & 15
  ld r0, x
  and r0, r0, 15
1:
  ld r2, keys[r1]
  and r2, r2, 15
  xor r0, r0, r2
  lut r0, f, r0
  add r1, r1, 1
  blt r1, 30, 1b
  st y, r0
)";

const std::string kProduct = R"(
.input u16 a, b
.output u16 c
  ld w0, a
  ld w1, b
  mul w0, w0, w1
  st c, w0
)";

}  // namespace

TEST_CASE("auto takes a batch backend only with its key, and with enough records to pay for its passes") {
  Trial trial(kKeyedChain);
  for (const uint64_t records : {1, 20, 1000}) {
    offer_cheap_batches(trial, records);
    CHECK(needed_by(trial) == (records == 1000 ? std::vector{Backend::Amortized} : std::vector<Backend>{}));
    CHECK(trial.run_clear() == trial.interpret());
  }
  trial.job.dispatch.candidates.clear();
  CHECK(needed_by(trial).empty());
}

TEST_CASE("auto gives each part of a program to the backend that is quicker at it") {
  Trial trial(kKeyedChain + kProduct);
  offer_cheap_batches(trial, 1000);
  const Report mixed = trial.cost();
  CHECK(mixed.nodes.at(Backend::Lhe) == 1000);
  CHECK(mixed.nodes.at(Backend::Amortized) >= 30 * 1000);
  CHECK(trial.run_clear() == trial.interpret());
  for (const Backend backend : {Backend::Lhe, Backend::Amortized}) {
    trial.job.backend = backend;
    CHECK(mixed.total.seconds < trial.cost().total.seconds);
  }
}

TEST_CASE("auto leaves a pinned region where it is") {
  Trial trial(".backend lhe\n" + kKeyedChain + ".backend sorted\n" + kProduct);
  offer_cheap_batches(trial, 1000);
  CHECK(needed_by(trial) == std::vector{Backend::Sorted});
}

TEST_CASE("by the real quotes, auto is within a tenth of the best single backend") {
  for (const std::string& source : {chain_of_nibble_tables(1), kKeyedChain, kProduct}) {
    for (const uint64_t records : {1, 2048}) {
      Trial trial(source);
      trial.job.dispatch.candidates = general_backends();
      trial.job.dispatch.records = records;
      const auto seconds_on = [&](Backend backend) {
        trial.job.backend = backend;
        return Stage(plan_of(trial), noise(), trial.job.threads).cost(records).total.seconds;
      };
      const double chosen = seconds_on(Backend::Auto);
      CHECK(chosen <= 1.1 * seconds_on(Backend::Lhe));
      for (const Backend backend : general_backends()) CHECK(chosen <= 1.1 * seconds_on(backend));
    }
  }
}

TEST_CASE("a backend that needs more memory than there is is refused") {
  const std::vector backends = {Backend::Laurent};
  const uint64_t bytes = Catalogue()[Backend::Laurent].limits().memory_bytes;
  CHECK_NOTHROW(require_memory(backends, bytes));
  CHECK_THROWS_WITH_AS(require_memory(backends, bytes - 1), doctest::Contains("running on laurent takes"),
                       Error);
  CHECK(available_memory() > uint64_t{1} << 20);
  CHECK(available_memory() < uint64_t{1} << 50);
}

}  // namespace lutra::vm::testing
