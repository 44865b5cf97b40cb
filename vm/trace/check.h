#pragma once

#include <cstdint>
#include <stop_token>

#include "vm/bounds.h"
#include "vm/job.h"

namespace lutra::vm {

/// Follows every path of the job's first record with no keys, and returns the most instructions that a run
/// executes over all of them. Throws `ProgramError` for a program that is refused, and `Stopped`.
uint64_t check(const Job& job, const std::stop_token& stop = {});
/// Likewise, with every input given.
uint64_t check(const isa::Object& object, const Memory& publics, uint64_t max_steps,
               const std::stop_token& stop = {});

/// A job that is like a record in the clear in all that the tracer sees.
Job job_of_record(const isa::Object& object, const Memory& inputs, uint64_t max_steps);

/// `check` for a record in the clear, of which only the public values and which `.inout`s are given count.
/// Returns the bounds to interpret it with.
Bounds check_record(const isa::Object& object, const Memory& inputs, uint64_t max_steps,
                    const std::stop_token& stop = {});

/// The bounds of a job. Only a program with a default bound is checked for them.
Bounds bounds_of(const Job& job);

}  // namespace lutra::vm
