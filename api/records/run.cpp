#include "api/records/run.h"

#include <algorithm>
#include <future>

#include "api/cluster/queues.h"
#include "api/fields.h"
#include "api/object_file.h"
#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::api {
namespace {

/// An evaluation checks its own public values, but one that starts hours into the run would refuse too late.
void check_later_publics(const isa::Object& object, Joiner& joiner, const MachineOptions& machine,
                         const std::stop_token& stop) {
  if (std::ranges::count(object.variables, isa::Storage::Public, &isa::Variable::storage) == 0) return;
  JoinedRecord first = joiner.next();
  // The first record's sources stand for all, since only they have a fold's state.
  vm::Job job = make_job(object, std::move(first.publics), std::move(first.layouts), machine);
  for (uint64_t record = 1; record < joiner.count(); ++record) {
    vm::Memory publics = joiner.next().publics;
    if (publics == job.publics) continue;
    job.publics = std::move(publics);
    vm::check(job, stop);
  }
  joiner.rewind();
}

/// Version 1 checkpoints took every element as two bytes, so none is taken as fewer.
std::vector<uint8_t> bytes_to_digest(const isa::Elements& elements, Type type) {
  const unsigned size = std::max(2U, bytes_per_element(type));
  std::vector<uint8_t> bytes;
  for (const uint64_t element : elements) {
    for (unsigned byte = 0; byte < size; ++byte) bytes.push_back(element >> 8 * byte);
  }
  return bytes;
}

files::Digest chain(const files::Digest& so_far, std::span<const uint8_t> more) {
  const std::array<files::Digest, 2> both = {so_far, files::digest_of(more)};
  return files::digest_of(files::bytes_of(both.data(), both.size()));
}

RunIdentity identify(const isa::Object& object, const std::vector<Ciphertext>& inputs, RecordStream& publics,
                     const MachineOptions& machine, bool fold) {
  RunIdentity identity = {
      .program = digest_of(object), .backend = machine.backend, .optimise = machine.optimise, .fold = fold};
  for (const Ciphertext& input : inputs) identity.inputs = chain(identity.inputs, input.file().digest());
  for (uint64_t left = publics.count(); left > 0; --left) {
    const vm::Memory given = publics_of(object, publics.next());
    for (size_t index = 0; index < given.size(); ++index) {
      if (!given[index].empty())
        identity.publics =
            chain(identity.publics, bytes_to_digest(given[index], object.variables[index].type));
    }
  }
  publics.rewind();
  return identity;
}

void run_alone(Runner& runner, Ledger& ledger) {
  try {
    runner.run(ledger, ledger.folded());
  } catch (const Stopped&) {
    ledger.save();
    throw;
  }
}

/// The other ranks are served from a thread of their own, so that none waits for this rank's group to end.
void run_as_first_rank(Runner& runner, Ledger& ledger, const Channel& channel, std::stop_source stop,
                       double save_seconds) {
  SharedQueue queue(ledger, channel, stop, save_seconds);
  std::future<void> served = std::async(std::launch::async, [&] {
    try {
      queue.serve();
    } catch (...) {
      stop.request_stop();
      throw;
    }
  });
  try {
    runner.run(queue, ledger.folded());
  } catch (const Stopped&) {
    stop.request_stop();
  } catch (...) {
    stop.request_stop();
    throw;
  }
  served.get();
  ledger.save();
  if (!ledger.is_complete()) throw Stopped("the run was stopped");
}

void run_as_later_rank(Runner& runner, const Channel& channel, const std::stop_token& stop) {
  RemoteQueue queue(channel, stop);
  try {
    runner.run(queue, nullptr);
  } catch (const Stopped&) {
    channel.send(0, {RankMessage::Type::Stopped});
    throw;
  }
}

}  // namespace

RunResult run_records(const Program& program, const runtime::ServerKey& key, const std::string& key_name,
                      const std::vector<Ciphertext>& inputs, RecordStream& publics, Destination& destination,
                      const MachineOptions& machine, const RunOptions& options) {
  const isa::Object& object = program.object();
  Joiner joiner(object, inputs, publics, options.fold, machine.warn);
  if (options.fold) require_state(object);
  check_later_publics(object, joiner, machine, options.stop);
  const bool is_first = options.cluster == nullptr || options.cluster->rank() == 0;
  const bool is_shared = options.cluster != nullptr && options.cluster->size() > 1 && !options.fold;
  if (!is_first && !is_shared) return {{}, joiner.count()};
  if (options.cluster != nullptr && options.fold && machine.warn) {
    machine.warn("warning: each record of a fold needs the one before it, so only rank 0 has work");
  }

  Checkpoint start = {
      .parameters = key.parameters(), .fields = fields_of(object, is_output), .records = joiner.count()};
  if (is_shared || !options.checkpoint.empty())
    start.identity = identify(object, inputs, publics, machine, options.fold);

  std::stop_source stop;
  const std::stop_callback pass_on(options.stop, [&] { stop.request_stop(); });
  RunOptions own = options;
  own.stop = stop.get_token();
  if (!is_shared) own.cluster = nullptr;
  // Work waits half an interval to reach the ledger, and the other half to be saved.
  if (is_shared) own.checkpoint_seconds /= 2;
  Runner runner(program, key, joiner, machine, own);

  if (!is_first) {
    run_as_later_rank(runner, Channel(*options.cluster, start, key.id()), own.stop);
    return {runner.report(), joiner.count()};
  }
  Ledger ledger(start, key.id(), key_name, destination, options, machine.warn, joiner.skipped());
  if (is_shared) {
    run_as_first_rank(runner, ledger, Channel(*options.cluster, start, key.id()), stop,
                      own.checkpoint_seconds);
  } else {
    run_alone(runner, ledger);
  }
  return {ledger.commit(), joiner.count()};
}

}  // namespace lutra::api
