#include <benchmark/benchmark.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>

#include "runtime/amortized/noise.h"
#include "tests/amortized/trials/trials.h"

namespace lutra::runtime::amortized::trials {
namespace {

/// A random table of `bits` over `jobs` entered limbs, on `threads`, at the users' set.
void table(benchmark::State& state) {
  static const SecretKey kSecret = SecretKey::generate();
  static const ServerKey kServer = ServerKey::generate(kSecret, std::array{Backend::Amortized});
  const auto bits = static_cast<unsigned>(state.range(0));
  const int64_t count = state.range(1);
  std::mt19937_64 random(bits);
  const LimbTable table = random_table({bits}, {bits}, {}, random);
  Jobs jobs(kSecret);
  for (int64_t i = 0; i < count; ++i) jobs.enter(table, random() % (1U << bits));
  tbb::task_arena arena(static_cast<int>(state.range(2)));
  while (state.KeepRunning()) arena.execute([&] { kServer.get<Evaluator>().evaluate(jobs.jobs()); });
  if (jobs.check().wrong != 0) state.SkipWithError("wrong results");
  state.counters["per_message"] = {static_cast<double>(count), benchmark::Counter::kIsIterationInvariantRate |
                                                                   benchmark::Counter::kInvert};
}

BENCHMARK(table)
    ->ArgNames({"bits", "jobs", "threads"})
    ->ArgsProduct({{4}, {1, 16, 2048}, {1, 2}})
    ->Args({2, 4096, 1})
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

/// A row of the paper's Table 5, at the weights that its authors later raised it to. None of these is secure
/// enough to offer. They give no general keys, which take the ternary weights here, and values up to 4.
struct PaperRow {
  uint32_t batch;
  uint32_t binary_weight;
  uint32_t ternary_weight;
  double log2_sigma;
  uint32_t gap_bits;
  uint32_t degree;
};

BatchParameters paper_set(unsigned bits, KeyKind kind) {
  constexpr std::array<PaperRow, 4> kRows = {{{2048, 39, 35, -15, 7, 2048},
                                              {2048, 42, 38, -17, 7, 2048},
                                              {4096, 33, 30, -21, 9, 2048},
                                              {4096, 34, 32, -24, 9, 8192}}};
  const PaperRow& row = kRows.at(bits / 2 - 1);
  const bool large = row.degree > 2048;
  const Gadget gadget = Gadget::bits(large ? 22 : 23, 1);
  return {.output = {row.degree, large ? -51.0 : -50.0, gadget, gadget, gadget},
          .sparse = {kind, row.batch, kind == KeyKind::Binary ? row.binary_weight : row.ternary_weight,
                     row.gap_bits, row.log2_sigma, kind == KeyKind::General ? 4U : 1U},
          .reduction = Gadget::bits(1, static_cast<unsigned>(-row.log2_sigma) - 3)};
}

void table5(benchmark::State& state, KeyKind kind) {
  const auto bits = static_cast<unsigned>(state.range(0));
  const BatchParameters parameters = paper_set(bits, kind);
  const RotationNoise model = batch_noise(parameters);
  BatchResult result;
  while (state.KeepRunning()) {
    tbb::task_arena(1).execute([&] { result = run_batch(parameters, bits); });
    state.SetIterationTime(result.seconds);
  }
  if (result.wrong != 0) state.SkipWithError("wrong results");
  state.counters = {{"message_ms", 1e3 * result.seconds / parameters.sparse.degree},
                    {"key_MB", static_cast<double>(result.key_bytes) / 1e6},
                    {"log2_failure", model.log2_failure(bits, model.output)},
                    {"log2_output", std::log2(result.output_variance)},
                    {"output/model", result.output_variance / model.output},
                    {"switch/model", result.switch_variance / (model.key_switch + model.modulus_switch)}};
}

void once(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("bits")->Iterations(1)->UseManualTime()->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(table5, binary, KeyKind::Binary)->DenseRange(2, 8, 2)->Apply(once);
BENCHMARK_CAPTURE(table5, ternary, KeyKind::Ternary)->DenseRange(2, 8, 2)->Apply(once);
BENCHMARK_CAPTURE(table5, general, KeyKind::General)->DenseRange(2, 4, 2)->Apply(once);

}  // namespace
}  // namespace lutra::runtime::amortized::trials
