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

/// For each instruction and width of its first operand, the signature whose widths are most alike.
std::vector<std::pair<std::string, isa::Signature>> benchmarks() {
  std::vector<std::pair<std::string, isa::Signature>> named;
  const auto mixed = [](const isa::Signature& signature) {
    return std::ranges::count_if(signature.operands,
                                 [&](uint8_t width) { return width != 0 && width != signature.width; });
  };
  for (const isa::Signature& signature : isa::all_signatures()) {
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
  uint16_t random_word(unsigned width) { return random_() & ((1U << width) - 1); }

  Value compute(Graph& graph, const std::array<Value, 3>& operands) const {
    graph.set_origin(1, backend_);
    return table_ ? graph.look_up(table_, signature_, operands[0])
                  : graph.apply(signature_, operands[0], operands[1], operands[2]);
  }

  std::array<Value, 3> read_operands(Graph& graph) const {
    std::array<Value, 3> operands = {};
    const Value page = graph.add({Node::Kind::Source, {.width = 0}, {}, 0, 0, 6});
    for (uint32_t place = 0; place < 3 && signature_.operands[place] != 0; ++place)
      operands[place] = graph.element(page, 2 * place, signature_.operands[place]);
    return operands;
  }

  /// Runs a window that reads the operands, and returns them as the next one, `graph`, finds them.
  std::array<Value, 3> prepare_operands(Graph& graph) {
    Window before;
    std::array<Value, 3> operands = read_operands(before.graph);
    for (uint32_t place = 0; place < 3 && signature_.operands[place] != 0; ++place) {
      before.live.push_back(operands[place]);
      operands[place] = graph.add({Node::Kind::Carried, {.width = signature_.operands[place]}, {}, place});
    }
    run(before);
    return operands;
  }

  void run(const Window& window, const Executor::Sink& sink = {}) {
    executor_.run(Stage(plan_window(window, options_, carry_), options_.noise, options_.threads), lane_,
                  sink);
  }

  double sample(bool ready) {
    std::array<Value, 3> clear = {};
    std::vector<uint8_t> bytes;
    for (size_t place = 0; place < 3; ++place) {
      // Shift counts are mostly within the width, so that the check means something.
      const bool count = place == 1 && signature_.op >= Op::Shl && signature_.op <= Op::Ror;
      clear[place] = random_word(count ? 4 : signature_.operands[place]);
      bytes.insert(bytes.end(),
                   {static_cast<uint8_t>(clear[place]), static_cast<uint8_t>(clear[place] >> 8)});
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

    Graph none;
    if (decrypt_result() != compute(none, clear)) throw std::logic_error("a benchmark gave a wrong result");
    return seconds;
  }

  /// From its selectors if it has them, so that they are what is checked.
  uint16_t decrypt_result() {
    Window after;
    const uint8_t width = signature_.width;
    const Value all_ones = (1U << width) - 1;
    Value result = after.graph.add({Node::Kind::Carried, {.width = width}});
    if (options_.ready) result = after.graph.apply(Op::Xor, width, result, all_ones);
    after.pages = {after.graph.add({Node::Kind::Patch, {.width = 0}, {0, 0, width, result}, 0, 0, 2})};
    PageSum pages(1, 2);
    run(after, pages.sink());
    const std::vector<uint8_t> bytes = pages.bundle(options_.noise.limit / 2).decrypt(secret_);
    return ((bytes[0] | bytes[1] << 8) ^ (options_.ready ? all_ones : 0)) & all_ones;
  }

  isa::Signature signature_;
  Backend backend_;
  const runtime::SecretKey& secret_;
  Executor executor_;
  std::vector<Executor::Lane> lane_;
  PlanOptions options_;
  Carry carry_;
  TableValues table_;
  std::mt19937 random_{std::random_device()()};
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
