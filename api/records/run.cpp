#include "api/records/run.h"

#include <future>

#include "api/cluster/dealers.h"
#include "api/fields.h"
#include "api/object_file.h"
#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::api {
namespace {

/// An evaluation checks its own public values, but one that starts hours into the run would refuse too late.
void check_later_publics(const isa::Object& object, RecordStream& publics, uint64_t max_steps) {
  vm::Memory previous;
  for (uint64_t record = 0; record < publics.count(); ++record) {
    vm::Memory current = publics_of(object, publics.next());
    if (record > 0 && current != previous) vm::check(object, current, max_steps);
    previous = std::move(current);
  }
  publics.rewind();
}

files::Digest chain(const files::Digest& so_far, std::span<const uint8_t> more) {
  const std::array<files::Digest, 2> both = {so_far, files::digest_of(more)};
  return files::digest_of(files::bytes_of(both.data(), both.size()));
}

RunIdentity identify(const isa::Object& object, const std::vector<Ciphertext>& inputs, RecordStream& publics,
                     const MachineOptions& machine, bool fold) {
  RunIdentity identity = {
      .program = digest_of(object), .backend = machine.backend, .optimise = machine.optimise, .fold = fold};
  for (const Ciphertext& input : inputs)
    identity.inputs = chain(identity.inputs, input.file().reader().checksum());
  for (uint64_t left = publics.count(); left > 0; --left) {
    for (const isa::Elements& given : publics_of(object, publics.next())) {
      const std::vector<uint16_t> elements(given.begin(), given.end());
      if (!elements.empty())
        identity.publics = chain(identity.publics, files::bytes_of(elements.data(), elements.size()));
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
  SharedDealer dealer(ledger, channel, stop, save_seconds);
  std::future<void> served = std::async(std::launch::async, [&] {
    try {
      dealer.serve();
    } catch (...) {
      stop.request_stop();
      throw;
    }
  });
  try {
    runner.run(dealer, ledger.folded());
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
  RemoteDealer dealer(channel, stop);
  try {
    runner.run(dealer, nullptr);
  } catch (const Stopped&) {
    channel.send(0, {RankMessage::Type::Stopped});
    throw;
  }
}

}  // namespace

RunResult run_records(const isa::Object& object, const runtime::ServerKey& key, const std::string& key_name,
                      const std::vector<Ciphertext>& inputs, RecordStream& publics, Destination& destination,
                      const MachineOptions& machine, const RunOptions& options) {
  Joiner joiner(object, inputs, publics, options.fold, machine.warn);
  if (options.fold) require_state(object);
  check_later_publics(object, publics, machine.max_steps);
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
  Runner runner(object, key, joiner, machine, own);

  if (!is_first) {
    run_as_later_rank(runner, Channel(*options.cluster, start, key.id()), own.stop);
    return {runner.report(), joiner.count()};
  }
  Ledger ledger(start, key.id(), key_name, destination, options, machine.warn);
  if (is_shared) {
    run_as_first_rank(runner, ledger, Channel(*options.cluster, start, key.id()), stop,
                      own.checkpoint_seconds);
  } else {
    run_alone(runner, ledger);
  }
  return {ledger.commit(), joiner.count()};
}

}  // namespace lutra::api
