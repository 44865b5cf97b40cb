#include "api/backends.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/reader.h"
#include "runtime/registry.h"
#include "vm/run/needs.h"

namespace lutra::api {

std::vector<Backend> backends_for(const isa::Object& object, RecordStream& values, uint64_t records,
                                  const std::vector<Backend>& candidates,
                                  const runtime::lhe::Parameters& parameters, const MachineOptions& machine,
                                  const std::stop_token& stop) {
  vm::Job job = make_job(object, publics_of(object, values.next()), {vm::fresh_layout(object)}, machine);
  values.rewind();
  job.dispatch.candidates = candidates;
  job.dispatch.records = records;
  vm::Needs needs = vm::needs_of(job, parameters, stop);
  // Other public values may lead to instructions that the first record's do not.
  if (values.count() > 1 &&
      std::ranges::count(object.variables, isa::Storage::Public, &isa::Variable::storage) > 0) {
    for (const Backend backend : vm::named_backends(job)) {
      if (std::ranges::count(needs.backends, backend) == 0) needs.backends.push_back(backend);
    }
  }
  if (machine.warn && std::ranges::count(needs.backends, Backend::Laurent) > 0) {
    machine.warn(fmt::format(
        "laurent: this run will take about {:.0f} s, after its keys are ready, and {:.1f} GB of memory",
        needs.seconds, vm::memory_of(needs.backends) / 1e9));
  }
  return needs.backends;
}

std::vector<ParameterSet> describe_table_backends() {
  constexpr int kSecurityBits = 128;  // No set below it may be registered.
  std::vector<ParameterSet> sets;
  for (const runtime::BackendEntry& entry : runtime::registered_backends()) {
    if (!entry.quotes) continue;
    const runtime::TableLimits limits = entry.quotes().limits();
    sets.push_back({.name = fmt::format("{}-{}", name_of(entry.backend), kSecurityBits),
                    .backend = entry.backend,
                    .security_bits = kSecurityBits,
                    .log2_failure = limits.log2_failure,
                    .values = {{"table_bits", limits.input_bits},
                               {"batch", limits.batch},
                               {"key_megabytes", std::round(limits.key_bytes / 1e6)},
                               {"memory_megabytes", std::round(limits.memory_bytes / 1e6)}}});
  }
  return sets;
}

std::vector<Backend> backends_in(const StoredServerKey& stored) {
  std::vector<Backend> backends;
  for (const Backend backend : stored.backends) {
    if (vm::is_table_backend(backend) && is_available(backend)) backends.push_back(backend);
  }
  return backends;
}

runtime::ServerKey with_backends(const StoredServerKey& stored, const std::vector<Backend>& backends) {
  if (backends.empty()) return stored.key;
  const std::scoped_lock lock(stored.loaded->mutex);
  std::optional<runtime::ServerKey>& key = stored.loaded->key;
  if (!key) key = stored.key;
  std::vector<Backend> missing = backends;
  std::erase_if(missing, [&](Backend backend) { return key->has(backend); });
  if (missing.empty()) return *key;
  // A key that the file lacks is the mistake to name first, which reading does.
  const auto is_stored = [&](Backend backend) { return std::ranges::count(stored.backends, backend) > 0; };
  if (std::ranges::all_of(missing, is_stored)) vm::require_memory(missing);
  files::Reader reader(stored.file, {files::Kind::ServerKey});
  key = runtime::ServerKey::read(reader, missing, &*key);
  return *key;
}

}  // namespace lutra::api
