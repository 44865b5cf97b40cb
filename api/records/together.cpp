// Several runs of one program under one key, whose records share plans and passes over the key.
#include <algorithm>
#include <deque>

#include "api/backends.h"
#include "api/fields.h"
#include "api/keys.h"
#include "api/records/runner.h"
#include "api/statistics.h"
#include "lutra/error.h"
#include "vm/stopwatch.h"

namespace lutra {
namespace {

/// A request on its way from its inputs to its result.
struct Passenger {
  Passenger(const isa::Object& object, const Request& request, const MachineOptions& machine)
      : publics(object, request.public_values, {api::Need::Refused, api::Need::Required}, machine.warn),
        joiner(object, request.inputs, publics, false, machine.warn) {}

  uint64_t left() const { return grouper->count() - grouper->position(); }

  api::RecordStream publics;
  api::Joiner joiner;
  std::optional<api::Grouper> grouper;
  Destination result;
  std::optional<api::RecordWriter> writer;
};

/// The records that run next, side by side.
struct SharedGroup {
  std::vector<vm::Record> lanes;
  std::vector<uint32_t> sizes;  ///< Of each passenger's part.
  std::vector<Passenger*> passengers;
  std::vector<api::EncryptedRecord> parts;  ///< What the lanes point into.
};

vm::Job shared_job(Passenger& passenger) {
  vm::Job job = passenger.grouper->peek_job();
  job.for_throughput = true;
  return job;
}

/// Up to `most` records, from those passengers whose next ones are of `job`.
SharedGroup gather(std::deque<Passenger>& passengers, const vm::Job& job, uint64_t most) {
  SharedGroup shared;
  for (Passenger& passenger : passengers) {
    const uint64_t room = std::min(passenger.left(), most - shared.lanes.size());
    if (room == 0 || shared_job(passenger) != job) continue;
    const api::RecordGroup group = passenger.grouper->take(room);
    shared.lanes.insert(shared.lanes.end(), group.lanes.begin(), group.lanes.end());
    shared.parts.insert(shared.parts.end(), group.parts.begin(), group.parts.end());
    shared.sizes.push_back(group.records);
    shared.passengers.push_back(&passenger);
  }
  return shared;
}

vm::Report carry(std::deque<Passenger>& passengers, const Program& program, const runtime::ServerKey& key,
                 const vm::Control& control) {
  vm::Executor executor(key);
  vm::Report report;
  for (Passenger& first : passengers) {
    while (first.left() > 0) {
      if (control.stop.stop_requested()) throw Stopped("the run was stopped");
      const vm::Job job = shared_job(first);
      const auto compiled = program.plans().compile(job, key.parameters(), control.stop);
      const uint64_t best = vm::group_size(*compiled, api::kGroupSeconds, control.stop).best;
      const SharedGroup group = gather(passengers, job, std::min(best, first.grouper->most_records()));
      std::vector<vm::Results> results =
          vm::evaluate_apart(*compiled, executor, group.lanes, group.sizes, control);
      for (size_t part = 0; part < results.size(); ++part) {
        report.add(results[part].report);
        group.passengers[part]->writer->write(
            {group.sizes[part], api::as_stored(results[part].layout), std::move(results[part].bundle)});
      }
      program.plans().trim();
    }
  }
  return report;
}

}  // namespace

SharedRun Machine::run_together(const Program& program, const ServerKey& key,
                                const std::vector<Request>& requests, const std::stop_token& stop) const {
  const vm::Stopwatch stopwatch;
  const isa::Object& object = program.object();
  const runtime::ServerKey& server = key.material().key;
  std::deque<Passenger> passengers;
  uint64_t records = 0;
  for (const Request& request : requests) {
    for (const Ciphertext& input : request.inputs)
      input.file().expect_key(server.id(), server.parameters(), key.name());
    records += passengers.emplace_back(object, request, options_).joiner.count();
  }

  const vm::Report report = in_arena([&] {
    std::vector<Backend> backends;
    for (Passenger& passenger : passengers) {
      for (const Backend backend :
           api::backends_for(object, passenger.publics, records, api::backends_in(key.material()),
                             server.parameters(), options_, stop)) {
        if (std::ranges::count(backends, backend) == 0) backends.push_back(backend);
      }
    }
    const runtime::ServerKey ready = api::with_backends(key.material(), backends);
    const api::Grouper::Options grouping{.dispatch = api::dispatch_for(ready, records, {})};
    for (Passenger& passenger : passengers) {
      passenger.grouper.emplace(object, passenger.joiner, options_, grouping);
      passenger.writer.emplace(
          passenger.result,
          api::RecordHeader{files::Kind::Result, server.id(), server.parameters(), program.outputs(),
                            passenger.joiner.count(), passenger.joiner.skipped()});
    }
    return carry(passengers, program, ready, {.stop = stop});
  });

  SharedRun run{.statistics = api::statistics_of(report, object, records, options_.threads)};
  for (Passenger& passenger : passengers) {
    passenger.writer->commit();
    run.results.push_back(passenger.result.ciphertext());
  }
  run.statistics.seconds = stopwatch.seconds();
  return run;
}

}  // namespace lutra
