#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "cli/common.h"
#include "cli/console.h"
#include "cli/ranks.h"
#include "files/lock.h"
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

/// Runs that replace one of their inputs take turns, so that each starts from the last one's result.
std::optional<files::Lock> wait_for_turn(const Arguments& arguments) {
  const auto is_replaced = [&](const std::string& input) {
    return files::is_same_file(arguments.output, input_path(file_of(input)));
  };
  const bool writes = arguments.run.cluster == nullptr || arguments.run.cluster->rank() == 0;
  if (!writes || std::ranges::none_of(arguments.operands, is_replaced)) return std::nullopt;
  bool has_said = false;
  return files::Lock(arguments.output, [&] {
    if (arguments.run.stop.stop_requested()) throw Stopped("the run was stopped");
    if (!std::exchange(has_said, true))
      log_message(arguments.output + ": waiting for another run that replaces it");
  });
}

Status run_here(const Arguments& arguments) {
  std::optional<files::Lock> turn;
  try {
    turn = wait_for_turn(arguments);
  } catch (const Stopped&) {
    return Status::Interrupted;
  }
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
  const auto [inputs, values] = read_operands(arguments);
  ReportFile stats(arguments.stats, arguments.force);
  const std::chrono::duration<double> reading = Clock::now() - start;

  const ServerKey key = machine.load_server_key(arguments.key);
  Destination destination(arguments.output, arguments.force);
  Statistics statistics;
  try {
    ProgressBar bar;
    options.progress = bar.callback();
    statistics = sealed ? machine.run(*sealed, arguments.cycles, key, inputs, values, destination, options)
                        : machine.run(program, key, inputs, values, destination, options);
  } catch (const Stopped&) {
    if (options.cluster != nullptr && options.cluster->rank() > 0) return Status::Interrupted;
    log_message(fmt::format("Stopped. The run is saved in {}; the same command goes on from there.",
                            options.checkpoint));
    return Status::Interrupted;
  }
  statistics.seconds += reading.count();
  try {
    stats.write(to_json(statistics) + "\n");
  } catch (const FileError& error) {
    throw LateError(
        fmt::format("{}; the result is in {}, so do not run it again", error.what(), arguments.output));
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
