#include "vm/run/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "isa/instructions.h"
#include "lutra/error.h"
#include "vm/backends/choose.h"
#include "vm/plan/stage.h"
#include "vm/run/executor.h"
#include "vm/run/page_sum.h"
#include "vm/stopwatch.h"

namespace lutra::vm {
namespace {

using isa::Op;
using runtime::lhe::Bundle;

/// Samples are taken for about this long, within these counts; but none starts after `kMostSeconds`.
constexpr double kSampleSeconds = 0.5, kMostSeconds = 20;
constexpr size_t kFewestSamples = 3, kMostSamples = 15;
/// The room for each operand, and for the result.
constexpr uint32_t kWordBytes = 8;

/// For each instruction and width of its first operand, the signature whose widths are most alike.
std::vector<std::pair<std::string, isa::Signature>> benchmarks() {
  std::vector<std::pair<std::string, isa::Signature>> named;
  const auto mixed = [](const isa::Signature& signature) {
    return std::ranges::count_if(signature.operands,
                                 [&](uint8_t width) { return width != 0 && width != signature.width; });
  };
  for (const isa::Signature& signature : isa::all_signatures(64)) {
    // The count of a fixed-point product is public, and costs nothing.
    if (signature.op == Op::Qmul && signature.operands[2] != 0) continue;
    const std::string name = isa::name_of({signature.op, signature.operands[0]});
    const auto known = std::ranges::find(named, name, [](const auto& entry) { return entry.first; });
    if (known == named.end()) {
      named.emplace_back(name, signature);
    } else if (mixed(signature) < mixed(known->second)) {
      known->second = signature;
    }
  }
  named.insert(named.end(), {{"lut8", {Op::Lut, 8, {8}}}, {"lut16", {Op::Lut, 16, {16}}}});
  return named;
}

/// One instruction, run as three windows: the operands are prepared, it is timed, and its result is packed.
class Experiment {
 public:
  Experiment(const isa::Signature& signature, Backend backend, unsigned threads,
             const runtime::SecretKey& secret, const runtime::ServerKey& server)
      : signature_(signature), backend_(backend), secret_(secret), executor_(server) {
    options_ = {.noise = runtime::lhe::noise_model(server.parameters()), .threads = threads};
    if (signature.op != Op::Lut) return;
    isa::Elements values(size_t{1} << signature.width);
    std::ranges::generate(values, [&] { return random_word(signature.width); });
    table_ = std::make_shared<const isa::Elements>(std::move(values));
  }

  /// The one that evaluates the instruction: `lhe` if the one asked for does not take it.
  Backend settle_backend() {
    Window window;
    window.live = {compute(window.graph, read_operands(window.graph))};
    options_.sources = {{}};
    Carry carry;
    if (!plan_window(window, options_, carry).nodes.contains(Backend::Lhe)) return backend_;
    return backend_ = Backend::Lhe;
  }

  double median_ms(bool ready) {
    std::vector<double> samples;
    const Stopwatch all;
    do {
      samples.push_back(1000 * sample(ready));
    } while (all.seconds() < (samples.size() < kFewestSamples ? kMostSeconds : kSampleSeconds) &&
             samples.size() < kMostSamples);
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

 private:
  uint64_t random_word(unsigned width) { return random_() & isa::all_ones(width); }

  Value compute(Graph& graph, const std::array<Value, 3>& operands) const {
    graph.set_origin(1, backend_);
    return table_ ? graph.look_up(table_, signature_, operands[0])
                  : graph.apply(signature_, operands[0], operands[1], operands[2]);
  }

  std::array<Value, 3> read_operands(Graph& graph) const {
    std::array<Value, 3> operands = {};
    const Value page = graph.source(0, 0, 3 * kWordBytes);
    for (uint32_t place = 0; place < 3 && signature_.operands[place] != 0; ++place)
      operands[place] = graph.element(page, kWordBytes * place, signature_.operands[place]);
    return operands;
  }

  /// Runs a window that reads the operands, and returns them as the next one, `graph`, finds them.
  std::array<Value, 3> prepare_operands(Graph& graph) {
    Window before;
    std::array<Value, 3> operands = read_operands(before.graph);
    for (uint32_t place = 0; place < 3 && signature_.operands[place] != 0; ++place) {
      before.live.push_back(operands[place]);
      operands[place] = graph.carried(place, signature_.operands[place]);
    }
    run(before);
    return operands;
  }

  void run(const Window& window, const Executor::Sink& sink = {}) {
    executor_.run(Stage(plan_window(window, options_, carry_), options_.noise, options_.threads), lane_,
                  sink);
  }

  double sample(bool ready) {
    isa::Arguments clear = {};
    std::vector<uint8_t> bytes;
    for (size_t place = 0; place < 3; ++place) {
      // Shift counts are mostly within the width, so that the check means something.
      const bool count = place == 1 && isa::family_of(signature_.op) == isa::Family::Shift;
      clear[place] = count ? random_() % (2 * signature_.width) : random_word(signature_.operands[place]);
      for (unsigned byte = 0; byte < kWordBytes; ++byte) bytes.push_back(clear[place] >> 8 * byte);
    }
    const Bundle inputs = Bundle::encrypt(secret_, bytes);
    lane_ = {{{{&inputs}}}};
    carry_ = {};
    options_.sources = {{.fresh = ready, .noise = inputs.noise()}};
    // A table backend's bootstrap is its refresh, and a fresh input is as ready for it as a limb.
    const bool on_tables = is_table_backend(backend_);
    options_.ready = ready && !on_tables;

    Window timed;
    const std::array<Value, 3> operands =
        on_tables ? read_operands(timed.graph) : prepare_operands(timed.graph);
    const Stopwatch stopwatch;
    timed.live = {compute(timed.graph, operands)};
    run(timed);
    const double seconds = stopwatch.seconds();

    if (decrypt_result() != (table_ ? (*table_)[clear[0]] : isa::evaluate(signature_, clear)))
      throw std::logic_error("a benchmark gave a wrong result");
    return seconds;
  }

  /// From its selectors if it has them, so that they are what is checked.
  uint64_t decrypt_result() {
    Window after;
    const uint8_t width = signature_.width;
    const uint64_t flipped = options_.ready ? isa::all_ones(width) : 0;
    Value result = after.graph.carried(0, width);
    if (options_.ready) result = after.graph.apply(Op::Xor, width, result, after.graph.constant(flipped));
    after.pages = {after.graph.patch(0, kWordBytes, std::array{Graph::Placed{0, width, result}})};
    PageSum pages(1, kWordBytes);
    run(after, pages.sink());
    const std::vector<uint8_t> bytes = pages.bundle(options_.noise.limit / 2).decrypt(secret_);
    uint64_t word = 0;
    for (unsigned byte = 0; byte < width / 8U; ++byte) word |= uint64_t{bytes[byte]} << 8 * byte;
    return word ^ flipped;
  }

  isa::Signature signature_;
  Backend backend_;
  const runtime::SecretKey& secret_;
  Executor executor_;
  std::vector<Executor::Lane> lane_;
  PlanOptions options_;
  Carry carry_;
  TableValues table_;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace

std::vector<std::string> benchmark_names() {
  std::vector<std::string> names;
  for (const auto& [name, signature] : benchmarks()) names.push_back(name);
  return names;
}

Latency measure_instruction(std::string_view name, Backend backend, unsigned threads,
                            const runtime::SecretKey& secret, const runtime::ServerKey& server) {
  for (const auto& [known, signature] : benchmarks()) {
    if (known != name) continue;
    Experiment experiment(signature, backend, threads, secret, server);
    const Backend used = experiment.settle_backend();
    const double ms = experiment.median_ms(true);
    return {ms, experiment.median_ms(false), used};
  }
  throw ValueError(
      fmt::format("there is no benchmark '{}'; the names are a mnemonic and a width, such as add8", name));
}

}  // namespace lutra::vm
