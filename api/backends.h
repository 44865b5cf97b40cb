#pragma once

#include "api/keys.h"
#include "api/records/grouper.h"

namespace lutra::api {

/// The table backends that a run of `records` will use, of those that it names or that `auto` picks among
/// `candidates`. It refuses a run that the machine lacks the memory for, and announces one on `laurent`.
std::vector<Backend> backends_for(const isa::Object& object, RecordStream& values, uint64_t records,
                                  const std::vector<Backend>& candidates,
                                  const runtime::lhe::Parameters& parameters, const MachineOptions& machine,
                                  const std::stop_token& stop);

/// The one parameter set of each.
std::vector<ParameterSet> describe_table_backends();

/// The table backends that the key's file has.
std::vector<Backend> backends_in(const StoredServerKey& stored);

/// The key with `backends` ready too. They are read from its file when first needed, and then kept.
runtime::ServerKey with_backends(const StoredServerKey& stored, const std::vector<Backend>& backends);

}  // namespace lutra::api
