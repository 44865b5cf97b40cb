#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lutra/backend.h"
#include "lutra/ciphertext.h"
#include "lutra/keys.h"
#include "lutra/program.h"
#include "lutra/reports.h"
#include "lutra/sealed.h"
#include "lutra/trustees.h"
#include "lutra/values.h"

namespace lutra {

class Cluster;

struct MachineOptions {
  unsigned threads = 0;  ///< 0 for every core that the process may use.
  Backend backend = Backend::Auto;
  bool optimise = true;
  uint64_t max_steps = 10'000'000;  ///< Instructions executed for a record, over all its paths.
  MessageSink warn;
  /// The JSON of a `ParameterSet`, for the keys that this machine makes and for `cost`; empty for the
  /// default.
  std::string parameters_file;
};

struct SimulateOptions {
  bool fold = false;  ///< As for a run.
  MessageSink trace;  ///< Takes a line for each instruction executed, or each line of a C program.
  std::stop_token stop;
  MessageSink print;  ///< Takes what `printf` writes, with its own newlines.
};

struct EncryptOptions {
  bool partial = false;  ///< Inputs may be left out, for other files to give.
  std::stop_token stop;
};

struct CostOptions {
  bool fold = false;  ///< As for a run.
  /// Encrypted inputs or results, as for a run; only their shapes and noise are read. Stored state costs more
  /// than a fresh input. Secret inputs that none of them gives are taken to be fresh.
  std::vector<Ciphertext> inputs;
  std::ostream* dot = nullptr;  ///< Takes the first record's graph in Graphviz's language.
  std::stop_token stop;
};

struct RunOptions {
  bool fold = false;  ///< Feeds each record's `.state` to the next, and keeps only the last result.
  /// A file that the run goes on from if it exists, is saved to as it goes, and removes once it is done.
  std::string checkpoint;
  double checkpoint_seconds = 60;
  std::stop_token stop;  ///< Saves the checkpoint, if there is one, and throws `Stopped`.
  /// Takes the fraction done. It may be called from any of the machine's threads, one at a time.
  std::function<void(double)> progress;
  /// Shares out the records. Every rank makes the same call, and only rank 0 writes the result and the
  /// checkpoint and has the whole run's statistics. If the call throws on any rank, the others must be ended.
  Cluster* cluster = nullptr;
};

/// One of several runs that go together.
struct Request {
  std::vector<Ciphertext> inputs;
  Values public_values;
};

struct SharedRun {
  std::vector<Ciphertext> results;  ///< One for each request, which holds nothing of the others.
  Statistics statistics;            ///< Of them all.
};

/// Does all of Lutra's work, on threads of its own. Several calls may share a machine at once.
/// What a user can put right is thrown as an `Error`, before any encrypted work starts.
///
///     Machine machine;
///     const Program program = Program::load("max.lasm");
///     const Keys keys = machine.generate_keys();
///     Destination inputs, result;
///     machine.encrypt(program, keys.secret_key, Values().set("v", {1, 2, 3}), inputs);
///     machine.run(program, keys.server_key, {inputs.ciphertext()}, {}, result);
///     machine.decrypt(keys.secret_key, result.ciphertext(), [](const Outcome& outcome) { ... });
class Machine {
 public:
  explicit Machine(MachineOptions options = {});

  /// As given, but with the number of threads in use.
  const MachineOptions& options() const { return options_; }

  /// Runs in the clear, and refuses what an encrypted run would refuse.
  std::vector<BoundedLoop> simulate(const Program& program, const Values& values, const OutcomeSink& sink,
                                    const SimulateOptions& options = {}) const;
  /// Predicts a run on freshly encrypted inputs, with no keys; only public values are needed. `dot` takes
  /// the first record's graph in Graphviz's language.
  Statistics cost(const Program& program, const Values& values = {}, std::ostream* dot = nullptr) const;
  /// The same for stored inputs or a fold.
  Statistics cost(const Program& program, const Values& values, const CostOptions& options) const;

  /// `lhe` is always among the backends.
  Keys generate_keys(const std::vector<Backend>& backends = {}) const;
  /// Writes secret.key, public.key and server.key. If the folder has a secret key and `backends` are
  /// named, they are added to it, and what it encrypted stays valid. `force` starts anew instead.
  void write_keys(const std::string& folder, const std::vector<Backend>& backends = {},
                  bool force = false) const;
  /// `ServerKey::load`, on this machine's threads.
  ServerKey load_server_key(const std::string& path) const;

  /// Passes over public values.
  void encrypt(const Program& program, const EncryptionKey& key, const Values& values,
               Destination& destination, const EncryptOptions& options = {}) const;
  /// Joins `inputs` by position, where one of a single record applies to all, and evaluates each record.
  Statistics run(const Program& program, const ServerKey& key, const std::vector<Ciphertext>& inputs,
                 const Values& public_values, Destination& destination, const RunOptions& options = {}) const;
  /// Runs several requests at about the cost of one that had all their records. If any is refused, all are.
  SharedRun run_together(const Program& program, const ServerKey& key, const std::vector<Request>& requests,
                         const std::stop_token& stop = {}) const;
  void decrypt(const SecretKey& key, const Ciphertext& result, const OutcomeSink& sink) const;
  /// Makes throw-away keys, encrypts, runs and decrypts. The statistics are the run's; there is no
  /// checkpoint.
  Statistics try_out(const Program& program, const Values& values, const OutcomeSink& sink,
                     const RunOptions& options = {}) const;

  /// A dealer's keys: there is no secret key, and only a quorum of trustees can open a result.
  TrusteeKeys generate_trustee_keys(const Quorum& quorum, const std::vector<Backend>& backends = {}) const;
  /// Writes public.key, server.key and trustee-1.key on. `force` also removes the folder's earlier keys.
  void write_trustee_keys(const std::string& folder, const Quorum& quorum,
                          const std::vector<Backend>& backends = {}, bool force = false) const;
  /// Bootstraps the chosen outputs and the faults into the form that trustees can open.
  Release release(const ServerKey& key, const Ciphertext& result, const ReleaseOptions& options = {}) const;
  /// The same into a file, as it goes. Only `force` lets it replace a key.
  void write_release(const std::string& path, const ServerKey& key, const Ciphertext& result,
                     const ReleaseOptions& options = {}, bool force = false) const;
  /// The same release always gives the same part.
  Part approve(const TrusteeKey& key, const Release& release) const;
  /// As `decrypt`, from the parts of any quorum. Throws `FileError`, before any outcome, if they are too few,
  /// repeated, of another release or in contradiction.
  void combine(const Release& release, const std::vector<Part>& parts, const OutcomeSink& sink) const;

  /// Encrypts a program, in the smallest class that it fits from `least` on.
  SealedProgram seal(const Program& program, const EncryptionKey& key,
                     SizeClass least = SizeClass::Tiny) const;
  /// Runs that many cycles. Given only an earlier result of `program`, it goes on from there. A record that
  /// has not finished decrypts to a fault at line 0.
  Statistics run(const SealedProgram& program, const Cycles& cycles, const ServerKey& key,
                 const std::vector<Ciphertext>& inputs, const Values& public_values, Destination& destination,
                 const RunOptions& options = {}) const;
  /// Runs the program's bytecode in the clear, and counts its cycles.
  SealedSimulation simulate_sealed(const Program& program, const Values& values, const OutcomeSink& sink,
                                   const SimulateOptions& options = {},
                                   SizeClass least = SizeClass::Tiny) const;

  /// Times instructions such as "add8", or all of `benchmark_names()` if none is named.
  void bench(const std::vector<std::string>& names, const std::function<void(const Latency&)>& sink) const;
  static std::vector<std::string> benchmark_names();

 private:
  struct Arena;

  void execute(const std::function<void()>& work) const;

  template <class Work>
  std::invoke_result_t<Work> in_arena(const Work& work) const {
    std::optional<std::invoke_result_t<Work>> result;
    execute([&] { result.emplace(work()); });
    return std::move(*result);
  }

  MachineOptions options_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace lutra
