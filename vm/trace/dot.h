#pragma once

#include <iosfwd>

#include "vm/job.h"

namespace lutra::vm {

/// Draws the job's graph of secret operations in Graphviz's language. A long run's is cut short.
void write_dot(const Job& job, std::ostream& out);

}  // namespace lutra::vm
