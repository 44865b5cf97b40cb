#pragma once

#include "api/records/runner.h"

namespace lutra::api {

struct RunResult {
  vm::Report report;
  uint64_t records = 0;
};

/// One encrypted run, alone or as one rank of `options.cluster`. `inputs` are under `key`. Every other
/// refusal that needs no encrypted work comes first.
RunResult run_records(const Program& program, const runtime::ServerKey& key, const std::string& key_name,
                      const std::vector<Ciphertext>& inputs, RecordStream& publics, Destination& destination,
                      const MachineOptions& machine, const RunOptions& options);

}  // namespace lutra::api
