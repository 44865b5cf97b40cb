#include "lutra/machine.h"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>

#include "api/backends.h"
#include "api/fields.h"
#include "api/keys.h"
#include "api/parameters.h"
#include "api/records/client.h"
#include "api/records/run.h"
#include "lutra/error.h"
#include "vm/run/bench.h"
#include "vm/run/needs.h"
#include "vm/trace/check.h"

namespace lutra {
namespace {

using api::Need;

Statistics statistics_of(const vm::Report& report, const isa::Object& object, uint64_t records,
                         unsigned threads) {
  Statistics statistics = {.seconds = report.total.seconds,
                           .planning_seconds = report.planning_seconds,
                           .records = records,
                           .threads = threads,
                           .blind_rotations = report.total.blind_rotations,
                           .cmuxes = report.total.cmuxes,
                           .log2_failure = report.log2_failure,
                           .backends = report.nodes,
                           .conversions = report.conversions};
  const std::vector<std::string_view> source = api::split_lines(object.files.front().text);
  for (const auto& [line, work] : report.lines) {
    const std::string_view text = line >= 1 && line <= source.size() ? api::trim(source[line - 1]) : "";
    statistics.lines.push_back({line, std::string(text), work.blind_rotations, work.cmuxes, work.seconds});
  }
  return statistics;
}

Statistics run_timed(const Program& program, const runtime::ServerKey& key, const std::string& key_name,
                     const std::vector<Ciphertext>& inputs, api::RecordStream& publics,
                     Destination& destination, const MachineOptions& machine, const RunOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const api::RunResult result =
      api::run_records(program.object(), key, key_name, inputs, publics, destination, machine, options);
  Statistics statistics = statistics_of(result.report, program.object(), result.records, machine.threads);
  statistics.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return statistics;
}

/// Somewhere for ciphertexts that are soon thrown away: many records go to a file, so that memory stays flat.
Destination scratch_for(uint64_t records) {
  if (records <= api::kMaxBatchRecords) return {};
  std::random_device random;
  return Destination(std::filesystem::temp_directory_path() /
                     fmt::format("lutra-{:08x}{:08x}", random(), random()));
}

Ciphertext take_scratch(const Destination& scratch) {
  Ciphertext ciphertext = scratch.ciphertext();
  // The mapping outlives the name.
  if (scratch.path()) ::unlink(scratch.path()->c_str());
  return ciphertext;
}

}  // namespace

struct Machine::Arena {
  explicit Arena(int threads) : arena(threads) {
    // TBB starts no more threads than there are cores unless it is told to.
    if (threads > tbb::info::default_concurrency()) {
      allowance.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
  }

  std::optional<tbb::global_control> allowance;
  tbb::task_arena arena;
};

Machine::Machine(MachineOptions options) : options_(std::move(options)) {
  constexpr unsigned kMaxThreads = 4096;
  if (options_.threads > kMaxThreads) throw Error(fmt::format("the limit on threads is {}", kMaxThreads));
  if (options_.threads == 0) options_.threads = tbb::info::default_concurrency();
  api::require_available(options_.backend);
  arena_ = std::make_shared<Arena>(options_.threads);
}

void Machine::execute(const std::function<void()>& work) const { arena_->arena.execute(work); }

Statistics Machine::run(const Program& program, const ServerKey& key, const std::vector<Ciphertext>& inputs,
                        const Values& public_values, Destination& destination,
                        const RunOptions& options) const {
  const runtime::ServerKey& server = key.material().key;
  for (const Ciphertext& input : inputs)
    input.file().expect_key(server.id(), server.parameters(), key.name());
  api::RecordStream publics(program.object(), public_values, {Need::Refused, Need::Required}, options_.warn);
  return in_arena([&] {
    uint64_t records = publics.count();
    for (const Ciphertext& input : inputs) records = std::max(records, input.records());
    const std::vector<Backend> backends =
        api::backends_for(program.object(), publics, options.fold ? 1 : records,
                          api::backends_in(key.material()), server.parameters(), options_);
    return run_timed(program, api::with_backends(key.material(), backends), key.name(), inputs, publics,
                     destination, options_, options);
  });
}

Statistics Machine::try_out(const Program& program, const Values& values, const OutcomeSink& sink,
                            const RunOptions& options) const {
  const isa::Object& object = program.object();
  if (options.fold) api::require_state(object);
  api::RecordStream records(object, values, {.fold = options.fold}, options_.warn);
  // A refusal should not wait for keys.
  vm::check(object, api::publics_of(object, records.next()), options_.max_steps);
  records.rewind();

  RunOptions once = options;
  once.checkpoint.clear();
  once.cluster = nullptr;
  const SecretKey secret(std::make_shared<const runtime::SecretKey>(
                             runtime::SecretKey::generate(api::chosen_parameters(options_))),
                         "the secret key");
  Destination inputs = scratch_for(records.count());
  Destination result = scratch_for(records.count());
  Statistics statistics = in_arena([&] {
    const std::vector<Backend> backends =
        api::backends_for(object, records, records.count(), {}, secret.material().parameters(), options_);
    vm::require_memory(backends);
    const auto server = runtime::ServerKey::generate(secret.material(), backends);
    api::encrypt_records(object, secret, records, inputs, options.stop);
    return run_timed(program, server, secret.name(), {take_scratch(inputs)}, records, result, options_, once);
  });
  decrypt(secret, take_scratch(result), sink);
  return statistics;
}

Statistics Machine::cost(const Program& program, const Values& values, std::ostream* dot) const {
  const isa::Object& object = program.object();
  api::RecordStream records(object, values, {Need::Optional, Need::Required}, options_.warn);
  std::map<vm::Memory, uint64_t> times;
  const vm::Memory first = api::publics_of(object, records.next());
  times[first] = 1;
  for (uint64_t left = records.count() - 1; left > 0; --left)
    ++times[api::publics_of(object, records.next())];

  const runtime::lhe::Parameters parameters = api::chosen_parameters(options_);
  vm::Report report;
  execute([&] {
    for (const auto& [publics, count] : times) {
      vm::Job job = api::make_job(object, publics, {vm::fresh_layout(object)}, options_);
      job.dispatch.records = count;
      job.for_throughput = records.count() > 1;
      report.add(vm::estimate(job, parameters, publics == first ? dot : nullptr));
    }
  });
  return statistics_of(report, object, records.count(), options_.threads);
}

std::vector<std::string> Machine::benchmark_names() { return vm::benchmark_names(); }

void Machine::bench(const std::vector<std::string>& names,
                    const std::function<void(const Latency&)>& sink) const {
  const std::vector<std::string> all = benchmark_names();
  for (const std::string& name : names) {
    if (std::ranges::count(all, name) > 0) continue;
    throw Error(fmt::format("unknown benchmark {}; there are {}", api::quote(name), fmt::join(all, " ")));
  }
  const Backend backend = options_.backend == Backend::Auto ? Backend::Lhe : options_.backend;
  vm::require_memory(std::array{backend});
  const auto secret = runtime::SecretKey::generate(api::chosen_parameters(options_));
  const auto server = in_arena([&] { return runtime::ServerKey::generate(secret, std::array{backend}); });
  for (const std::string& name : names.empty() ? all : names) {
    const vm::Latency latency =
        in_arena([&] { return vm::measure_instruction(name, backend, options_.threads, secret, server); });
    sink({name, latency.backend, options_.threads, latency.ms, latency.cold_ms});
  }
}

}  // namespace lutra
