// What `auto` chooses, at prices that the tests set.
#include "lutra/error.h"
#include "tests/backends/support.h"
#include "vm/plan/stage.h"
#include "vm/run/needs.h"

namespace lutra::vm::testing {
namespace {

/// A millisecond a table when it is full, which is far below a refresh.
const FlatQuotes kCheapBatches(1000, 1);

void offer_cheap_batches(Trial& trial, uint64_t records) {
  trial.job.dispatch.catalogue.set(Backend::Amortized, kCheapBatches);
  trial.job.dispatch.candidates = {Backend::Amortized};
  trial.job.dispatch.records = records;
}

std::vector<Backend> needed_by(const Trial& trial) {
  return needs_of(trial.job, runtime::lhe::default_parameters()).backends;
}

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
  Trial trial(chain_of_nibble_tables(30));
  for (const uint64_t records : {1, 20, 1000}) {
    offer_cheap_batches(trial, records);
    CHECK(needed_by(trial) == (records == 1000 ? std::vector{Backend::Amortized} : std::vector<Backend>{}));
    CHECK(trial.run_clear() == trial.interpret());
  }
  trial.job.dispatch.candidates.clear();
  CHECK(needed_by(trial).empty());
}

TEST_CASE("auto gives each part of a program to the backend that is quicker at it") {
  Trial trial(chain_of_nibble_tables(30) + kProduct);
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
  Trial trial(".backend lhe\n" + chain_of_nibble_tables(30) + ".backend sorted\n" + kProduct);
  offer_cheap_batches(trial, 1000);
  CHECK(needed_by(trial) == std::vector{Backend::Sorted});
}

TEST_CASE("by the real quotes, auto is within a tenth of the best single backend") {
  for (const std::string& source : {chain_of_nibble_tables(1), chain_of_nibble_tables(40), kProduct}) {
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
