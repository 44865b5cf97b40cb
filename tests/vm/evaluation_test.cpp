#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>

#include "lutra/error.h"
#include "runtime/core/glwe.h"
#include "tests/vm/support/harness.h"
#include "vm/run/page_sum.h"
#include "vm/run/window_stream.h"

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
  const Results results = trial.evaluate(server_key(), batch);
  bytes = results.bundle.decrypt(secret_key());
  for (size_t record = 0; record < kRecords; ++record) {
    CHECK(trial.read(results.layout, std::span(bytes).subspan(PageSum::start_of(
                                         record, results.layout.bytes))) == expected[record]);
  }
  CHECK(results.report.total.blind_rotations == kRecords * trial.cost().total.blind_rotations);
}

TEST_CASE("a page that 256 equal records share has the noise of one") {
  Trial trial(
      ".input u8 c, x, y\n.output u8 out\nld r0, c\nld r1, x\nld r2, y\ncsel r1, r0, r1, r2\nst out, r1");
  trial.set("c", {255});
  const Bundle inputs = Bundle::encrypt(secret_key(), trial.input_bytes());
  const Results results = trial.evaluate(server_key(), std::vector(256, Record{{&inputs}}));
  const auto page = std::make_unique<runtime::lhe::Leaf>();
  results.bundle.page(0, *page);
  double variance = 0;
  for (const double phase : secret_key().ring_key().phase(page->coefficients))
    variance += std::pow(phase - std::round(8 * phase) / 8, 2) / kDegree;
  CHECK(variance < results.bundle.noise());
  CHECK(variance > 0.8 * noise().rounding);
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
  CHECK_THROWS_AS(trial.evaluate(server_key(), batch, control), Stopped);
  REQUIRE(saved);
  const Results results = trial.evaluate(server_key(), batch, {.resume = &*saved});
  CHECK(trial.read(results.layout, results.bundle.decrypt(secret_key())) == trial.interpret());
  saved->steps += 1000;
  CHECK_THROWS_AS(trial.evaluate(server_key(), batch, {.resume = &*saved}), FileError);
}

TEST_CASE("an input with more noise than a refresh can take is refused") {
  Trial trial(kMixer);
  trial.job.sources[0].noise = 2 * noise().limit;
  CHECK_THROWS_AS(CompiledJob(trial.job, server_key().parameters()), FileError);
}

TEST_CASE("a plan that passes the limit on noise is refused") {
  const Trial trial(kMixer);
  const Plan plan = Plans(trial.job, noise()).next();
  CHECK(Stage(plan, noise(), 1).cost().log2_failure < -120);
  Plan noisy = plan;
  const auto refresh = std::ranges::find_if(noisy.steps, &Step::is<step::Refresh>);
  REQUIRE(refresh != noisy.steps.end());
  std::get<step::Refresh>(refresh->operation).noise = static_cast<float>(1.001 * noise().limit);
  CHECK_THROWS_WITH_AS(Stage(noisy, noise(), 1), doctest::Contains("needs the noise of"), Error);
  noisy = plan;
  noisy.page_noise = noise().limit;
  CHECK_THROWS_AS(Stage(noisy, noise(), 1), Error);
}

TEST_CASE("the executor counts what it does, and not what was priced") {
  const Trial trial(kMixer);
  const Stage stage(Plans(trial.job, noise()).next(), noise(), 2);
  Plan plan = stage.rounds().front().plan;
  const Step cmux = *std::ranges::find_if(plan.steps, &Step::is<step::Cmux>);
  const std::vector<Turned> operands(plan.operands_of(cmux).begin(), plan.operands_of(cmux).end());
  plan.add(step::Cmux{}, operands, 999);
  plan.pages.clear();
  const Bundle inputs = Bundle::encrypt(secret_key(), trial.input_bytes());
  Executor executor(server_key());
  std::vector lanes(2, Executor::Lane{{{&inputs}}});
  Report done = executor.run(plan, Dependencies(plan), lanes);
  Report priced = stage.cost(2);
  CHECK(done.total.cmuxes == priced.total.cmuxes + 2);
  CHECK(done.lines[999].cmuxes == 2);
  for (const auto& [line, work] : priced.lines)
    CHECK(done.lines[line].blind_rotations == work.blind_rotations);
}

TEST_CASE("a job's windows are planned once, and shared by later passes") {
  const Trial trial(kMixer);
  PlanCache cache;
  const auto windows_of = [&](const Job& job) {
    const std::shared_ptr<CompiledJob> compiled = cache.compile(job, runtime::lhe::default_parameters());
    WindowStream stream(*compiled, {.weight = 16}, {});
    std::vector<std::shared_ptr<const PlannedWindow>> windows;
    while (!windows.emplace_back(stream.next())->layout) continue;
    return windows;
  };
  const auto first = windows_of(trial.job);
  REQUIRE(first.size() > 1);
  CHECK(windows_of(trial.job) == first);
  Job stored = trial.job;
  stored.sources[0].fresh = false;
  CHECK(windows_of(stored).front() != first.front());
  CHECK(windows_of(trial.job) == first);
}

TEST_CASE("checking and planning stop when asked to") {
  const Trial trial(kMixer);
  std::stop_source stopper;
  CompiledJob compiled(trial.job, runtime::lhe::default_parameters(), stopper.get_token());
  WindowStream stream(compiled, {.weight = 16}, stopper.get_token());
  stopper.request_stop();
  CHECK_THROWS_AS(stream.next(), Stopped);
  const Trial endless(".reg u32 i\n1: add i, i, 1\nblt i, 4000000, 1b");
  CHECK_THROWS_AS(CompiledJob(endless.job, runtime::lhe::default_parameters(), stopper.get_token()), Stopped);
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
