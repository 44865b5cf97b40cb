#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "lutra/error.h"
#include "tests/vm/support/harness.h"
#include "vm/run/bench.h"
#include "vm/run/page_sum.h"

namespace lutra::vm::testing {
namespace {

using runtime::lhe::Bundle;

const std::string kMixer =
    ".input u8 v[6]\n.output u8 out, seen[3]\n.func u8 f(u8 x, u8 y) = (x * y + x / 3 + 1) & 255\n"
    "1: ld r1, v[r0]\nlut r2, f, r2, r1\nbgt r2, 250, 2f\nand r3, r2, 3\nst seen[r3], r0\nadd r0, r0, 1\nblt "
    "r0, 6, 1b\n"
    "2: st out, r2";

}  // namespace

TEST_CASE("the results are the same on 1, 2 and 16 threads") {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 16);
  Trial trial(kMixer);
  server_key();
  for (const int threads : {1, 2, 16}) {
    trial.job.threads = threads;
    tbb::task_arena(threads).execute([&] { CHECK(trial.run_encrypted() == trial.interpret()); });
  }
}

TEST_CASE("records that share pages run together, each with its own result and fault") {
  Trial trial(
      ".input u8 a, b[40]\n.output u8 c, d[40]\nld r0, a\nassert r0\nld r1, b[3]\nmul r0, r0, r1\nmul r0, "
      "r0, r0\n"
      "st c, r0\nst d[39], r1");
  constexpr size_t kRecords = 9;
  const uint32_t size = trial.job.sources[0].bytes;
  std::vector<uint8_t> bytes(PageSum::bytes_of(kRecords, size));
  std::vector<Outcome> expected;
  for (size_t record = 0; record < kRecords; ++record, trial.draw_inputs()) {
    trial.set("a", {static_cast<uint16_t>(record % 4 * 37)});
    std::ranges::copy(trial.input_bytes(), &bytes[PageSum::start_of(record, size)]);
    expected.push_back(trial.interpret());
  }
  const Bundle inputs = Bundle::encrypt(secret_key(), bytes);
  std::vector<Record> batch;
  batch.reserve(kRecords);
  for (size_t record = 0; record < kRecords; ++record)
    batch.push_back({{&inputs, PageSum::start_of(record, size)}});
  Evaluation evaluation(trial.job, server_key());
  const Results results = evaluation.run(batch, {});
  bytes = results.bundle.decrypt(secret_key());
  for (size_t record = 0; record < kRecords; ++record) {
    CHECK(trial.read(results.layout, std::span(bytes).subspan(PageSum::start_of(
                                         record, results.layout.bytes))) == expected[record]);
  }
  CHECK(evaluation.report().total.blind_rotations == kRecords * trial.cost().total.blind_rotations);
}

TEST_CASE("a stopped run goes on from its snapshot") {
  const Trial trial(kMixer);
  const Bundle inputs = Bundle::encrypt(secret_key(), trial.input_bytes());
  const std::array batch = {Record{{&inputs}}};
  std::stop_source stopper;
  std::optional<Snapshot> saved;
  Control control{.stop = stopper.get_token(), .save_seconds = 0};
  control.save = [&](const Snapshot& snapshot) {
    saved = snapshot;
    stopper.request_stop();
  };
  CHECK_THROWS_AS(Evaluation(trial.job, server_key()).run(batch, control), Stopped);
  REQUIRE(saved);
  const Results results = Evaluation(trial.job, server_key()).run(batch, {.resume = &*saved});
  CHECK(trial.read(results.layout, results.bundle.decrypt(secret_key())) == trial.interpret());
  saved->steps += 1000;
  CHECK_THROWS_AS(Evaluation(trial.job, server_key()).run(batch, {.resume = &*saved}), FileError);
}

TEST_CASE("an input with more noise than a refresh can take is refused") {
  Trial trial(kMixer);
  trial.job.sources[0].noise = 2 * noise().limit;
  CHECK_THROWS_AS(Evaluation(trial.job, server_key()), FileError);
}

TEST_SUITE("full") {
  TEST_CASE("20,000 chained instructions run encrypted with no error") {
    // Each step is a bijection of the state, so that an error anywhere would show at the end.
    const Trial trial(
        ".state u8 x, y\n.func u8 f(u8 x) = (x * x * 38 + x * 5 + 1) & 255\nld r0, x\nld r1, y\n"
        "1: add r0, r0, r1\nlut r0, f, r0\nxor r1, r1, r0\nrol r1, r1, 3\nsub r1, r1, 77\n"
        "add w0, w0, 1\nblt w0, 4000, 1b\nst x, r0\nst y, r1");
    CHECK(trial.run_encrypted() == trial.interpret());
  }
}

}  // namespace lutra::vm::testing
