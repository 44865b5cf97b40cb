#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "cli/common.h"
#include "cli/console.h"
#include "cli/ranks.h"
#include "lutra/cluster.h"
#include "lutra/error.h"

namespace lutra::cli {
namespace {

/// Turns the first SIGINT, SIGTERM or SIGHUP into a request to stop; a second one ends the process as usual.
/// It must come before any other thread starts, because threads inherit the blocked signals.
std::stop_token stop_on_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup, a hang-up must stay ignored.
  struct sigaction hang_up = {};
  if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source source;
  std::thread([source, signals]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    source.request_stop();
    // Tools such as timeout(1) signal a process and then its group, which is one request and not two.
    const timespec pause = {.tv_nsec = 200'000'000};
    while (sigtimedwait(&signals, nullptr, &pause) > 0) continue;
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    for (;;) ::pause();
  }).detach();
  return source.get_token();
}

/// A path may hold an equals sign too.
bool is_assignment(const std::string& operand) {
  const size_t equals = operand.find('=');
  return equals != std::string::npos && operand.find('/') > equals && ::access(operand.c_str(), F_OK) != 0;
}

Status run_here(const Arguments& arguments) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  RunOptions options = arguments.run;
  protect_sources(arguments);
  const Machine machine(arguments.machine);
  const std::optional<SealedProgram> sealed = load_sealed(arguments);
  if (sealed && arguments.cycles.count == 0) {
    log_error("a sealed program needs --cycles; 'lutra sim --sealed' tells its author how many");
    return Status::Usage;
  }
  const Program program = sealed ? sealed->interface() : load_program(arguments);
  std::vector<std::string> assignments;
  std::vector<Ciphertext> inputs;
  for (const std::string& operand : arguments.operands) {
    if (is_assignment(operand)) {
      assignments.push_back(operand);
    } else {
      inputs.push_back(Ciphertext::load(operand));
    }
  }
  const Values values = read_values(arguments, assignments);
  ReportFile stats(arguments.stats, arguments.force);
  const std::chrono::duration<double> reading = Clock::now() - start;

  const ServerKey key = machine.load_server_key(arguments.key);
  Destination destination(arguments.output, arguments.force);
  try {
    ProgressBar bar;
    options.progress = bar.callback();
    Statistics statistics =
        sealed ? machine.run(*sealed, arguments.cycles, key, inputs, values, destination, options)
               : machine.run(program, key, inputs, values, destination, options);
    statistics.seconds += reading.count();
    stats.write(to_json(statistics) + "\n");
  } catch (const Stopped&) {
    if (options.cluster != nullptr && options.cluster->rank() > 0) return Status::Interrupted;
    log_message(fmt::format("Stopped. The run is saved in {}; the same command goes on from there.",
                            options.checkpoint));
    return Status::Interrupted;
  }
  return Status::Done;
}

}  // namespace

Status run_command(const Arguments& arguments) {
  Arguments stoppable = arguments;
  if (!arguments.run.checkpoint.empty()) stoppable.run.stop = stop_on_signal();
  return on_every_rank(stoppable, run_here);
}

}  // namespace lutra::cli
