#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "runtime/lhe/parameters.h"
#include "vm/job.h"

namespace lutra::vm {

/// What a job takes beyond `lhe`, found with no keys.
struct Needs {
  std::vector<Backend> backends;  ///< The table backends that its plans use.
  double seconds = 0;             ///< Predicted, for all the records; 0 if it uses none.
};

/// The table backends that the job forces, or else that its program pins.
std::vector<Backend> named_backends(const Job& job);

/// Plans nothing unless the job names a table backend or `auto` has a contender.
/// Throws `Error` if it names one that keys of these `parameters` cannot pass values to.
Needs needs_of(const Job& job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop = {});

/// The bytes that the keys and the work of the table backends among `backends` take.
uint64_t memory_of(std::span<const Backend> backends);

/// What this process can still get: the least of the system's available memory and its control group's.
uint64_t available_memory();

/// Throws `Error` if the keys and working memory of `backends` need more than `available` bytes.
void require_memory(std::span<const Backend> backends, uint64_t available = available_memory());

}  // namespace lutra::vm
