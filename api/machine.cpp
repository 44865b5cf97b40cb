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
#include "api/statistics.h"
#include "lutra/error.h"
#include "vm/run/bench.h"
#include "vm/run/needs.h"
#include "vm/trace/check.h"

namespace lutra {
namespace {

using api::Need;

constexpr unsigned kMaxThreads = 4096;

Statistics run_timed(const Program& program, const runtime::ServerKey& key, const std::string& key_name,
                     const std::vector<Ciphertext>& inputs, api::RecordStream& publics,
                     Destination& destination, const MachineOptions& machine, const RunOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const api::RunResult result =
      api::run_records(program, key, key_name, inputs, publics, destination, machine, options);
  Statistics statistics =
      api::statistics_of(result.report, program.object(), result.records, machine.threads);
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
    // TBB starts no more threads than there are cores unless it is told to. It obeys the lowest of the limits
    // in force, so every machine sets the same one, and its arena does the limiting.
    if (threads > tbb::info::default_concurrency()) {
      allowance.emplace(tbb::global_control::max_allowed_parallelism, kMaxThreads);
    }
  }

  std::optional<tbb::global_control> allowance;
  tbb::task_arena arena;
};

Machine::Machine(MachineOptions options) : options_(std::move(options)) {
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
                          api::backends_in(key.material()), server.parameters(), options_, options.stop);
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
  vm::check(object, api::publics_of(object, records.next()), options_.max_steps, options.stop);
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
    const std::vector<Backend> backends = api::backends_for(
        object, records, records.count(), {}, secret.material().parameters(), options_, options.stop);
    vm::require_memory(backends);
    const auto server = runtime::ServerKey::generate(secret.material(), backends);
    api::encrypt_records(object, secret, records, inputs, options.stop);
    return run_timed(program, server, secret.name(), {take_scratch(inputs)}, records, result, options_, once);
  });
  decrypt(secret, take_scratch(result), sink);
  return statistics;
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
