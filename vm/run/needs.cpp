#include "vm/run/needs.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "lutra/error.h"
#include "runtime/crossing.h"
#include "vm/backends/choose.h"
#include "vm/run/estimate.h"

namespace lutra::vm {
namespace {

/// The number after `label` in a file of the kernel's, or its first if there is no label.
std::optional<uint64_t> figure_in(const char* path, std::string_view label = {}) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) continue;
  uint64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

}  // namespace

std::vector<Backend> named_backends(const Job& job) {
  std::vector<Backend> backends;
  for (const isa::Instruction& instruction : job.object->code) {
    const Backend backend = job.backend == Backend::Auto ? instruction.backend : job.backend;
    if (is_table_backend(backend) && std::ranges::count(backends, backend) == 0) backends.push_back(backend);
  }
  return backends;
}

Needs needs_of(const Job& job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop) {
  if (named_backends(job).empty() && (job.backend != Backend::Auto || contenders(job.dispatch).empty()))
    return {};
  if (runtime::entry_noise(parameters) > runtime::kEntryNoise) {
    if (named_backends(job).empty()) return {};
    throw Error("these lhe parameters are too noisy to pass values to another backend; use the default ones");
  }
  const Report report = estimate(job, parameters, stop);
  Needs needs;
  for (const auto& [backend, nodes] : report.nodes) {
    if (is_table_backend(backend)) needs.backends.push_back(backend);
  }
  if (!needs.backends.empty()) needs.seconds = report.total.seconds;
  return needs;
}

uint64_t memory_of(std::span<const Backend> backends) {
  uint64_t bytes = 0;
  for (const Backend backend : backends)
    bytes += is_table_backend(backend) ? Catalogue()[backend].limits().memory_bytes : 0;
  return bytes;
}

uint64_t available_memory() {
  constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();
  const std::optional<uint64_t> kibibytes = figure_in("/proc/meminfo", "MemAvailable:");
  const uint64_t limit = figure_in("/sys/fs/cgroup/memory.max").value_or(kUnlimited);
  const uint64_t used = figure_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
  return std::min(kibibytes ? *kibibytes << 10 : kUnlimited, limit - std::min(limit, used));
}

void require_memory(std::span<const Backend> backends, uint64_t available) {
  const uint64_t bytes = memory_of(backends);
  if (bytes <= available) return;
  std::vector<std::string_view> names;
  std::ranges::transform(backends, std::back_inserter(names),
                         [](Backend backend) { return name_of(backend); });
  throw Error(fmt::format("running on {} takes {:.1f} GB of memory, and only {:.1f} GB is free",
                          fmt::join(names, " and "), bytes / 1e9, available / 1e9));
}

}  // namespace lutra::vm
