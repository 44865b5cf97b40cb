// The sorted bootstrap against the unsorted extended one. Times include the key switch, and results are
// checked. usage: bench_sorted

#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdio>
#include <random>

#include "bench/tree_bml/harness.h"
#include "runtime/sorted/backend.h"
#include "runtime/sorted/extended_rotation.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::sorted {
namespace {

struct Method {
  const char* name;
  bool sorts;
  bool has_companions;
  unsigned narrowing;  ///< Divides eta.
};

// At half the extension a plain switch has slightly too much noise for 2^-128, which favours the baseline.
constexpr std::array<Method, 5> kMethods = {{{"unsorted", false, false, 1},
                                             {"sorted", true, false, 1},
                                             {"unsorted, half eta", false, false, 2},
                                             {"sorted, half eta", true, false, 2},
                                             {"sorted, companions", true, true, 1}}};

class Bench {
 public:
  /// One bootstrap of a random table. Adds to `cmuxes` how many it took.
  double time(const Method& method, unsigned bits, size_t& cmuxes) {
    std::vector<double> entries(size_t{1} << bits);
    for (double& entry : entries)
      entry = static_cast<double>(generator_() % entries.size()) * scale_for(bits);
    const size_t index = generator_() % entries.size();
    const NoisyLwe input = {
        bench::encrypt(key_, static_cast<double>(index) * scale_for(bits), std::log2(bits * kEntryNoise) / 2),
        bits * kEntryNoise};
    Lwe result;
    const double milliseconds = bench::milliseconds_of([&] {
      const Turns turns = method.has_companions ? evaluator_.switch_indexes({&input, 1}, bits).front()
                                                : switch_plainly(input.lwe, bits, method.narrowing);
      result = method.sorts ? evaluator_.look_up(turns, entries).lwe : look_up_unsorted(turns, entries);
      cmuxes += method.sorts ? cmuxes_of(turns) : turns.extension * turns.masks.size();
    });
    bench::expect(key_, result, static_cast<int>(entries[index] / scale_for(bits)), scale_for(bits));
    return milliseconds;
  }

 private:
  Turns switch_plainly(Lwe index, unsigned bits, unsigned narrowing) const {
    index.back() += scale_for(bits) / 2;
    return companion_switch(evaluator_.key().to_small_key({&index, 1}).front(), kWideRing.degree,
                            extension_for(bits) / narrowing, 0);
  }

  Lwe look_up_unsorted(const Turns& turns, std::span<const double> entries) const {
    ExtendedAccumulator accumulator(evaluator_.key().rotation(), turns, entries);
    for (size_t bit = 0; bit < turns.masks.size(); ++bit) accumulator.step(bit, turns.masks[bit], 1);
    Lwe lwe(kWideRing.dimension() + 1);
    extract(kWideRing, accumulator.first().data(), 0, lwe.data());
    return lwe;
  }

  Evaluator fresh_evaluator() const {
    files::Reader reader = written([&](files::Writer& writer) {
      BootstrapKey::write(writer, default_parameters(), key_, small_key(secret_));
    });
    return Evaluator(reader);
  }

  const SecretKey secret_ = SecretKey::generate();
  const GlweKey key_ = wide_ring_key(secret_);
  const Evaluator evaluator_ = fresh_evaluator();
  std::mt19937 generator_{1};
};

/// The methods take turns, so that a change in the machine's speed meets them all.
void print_rows(Bench& bench, std::span<const Method> methods, unsigned bits) {
  constexpr size_t kRuns = 5;
  std::vector<std::array<std::vector<double>, 2>> times(methods.size());
  std::vector<size_t> cmuxes(methods.size());
  for (const int cores : {1, 2}) {
    tbb::task_arena(cores).execute([&] {
      for (size_t run = 0; run < kRuns * methods.size(); ++run) {
        const size_t i = run % methods.size();
        times[i][cores - 1].push_back(bench.time(methods[i], bits, cmuxes[i]));
      }
    });
  }
  for (size_t i = 0; i < methods.size(); ++i) {
    fmt::print("{:20}{:5}{:5}{:12.1f}{:12.1f}{:8}\n", methods[i].name, bits,
               extension_for(bits) / methods[i].narrowing, bench::median(times[i][0]),
               bench::median(times[i][1]), cmuxes[i] / (2 * kRuns));
  }
}

}  // namespace
}  // namespace lutra::runtime::sorted

int main() try {
  using namespace lutra::runtime::sorted;
  Bench bench;
  fmt::print("{:20}{:>5}{:>5}{:>12}{:>12}{:>8}\n", "", "bits", "eta", "1 core, ms", "2 cores, ms", "CMuxes");
  print_rows(bench, kMethods, kMaxBits);
  for (unsigned bits = kMaxBits - 1; bits >= 4; --bits) print_rows(bench, std::span(kMethods).last(1), bits);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
