#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "cli/arguments.h"
#include "cli/console.h"
#include "lutra/error.h"

namespace lutra::cli {
namespace {

Status execute(int count, const char* const* words) {
  try {
    const Arguments arguments = parse_arguments(count, words);
    const Status status = arguments.command != nullptr ? arguments.command(arguments) : arguments.status;
    flush_output();
    return status;
  } catch (const ProgramError& error) {
    // It has its own form, which editors know: file:line:column.
    log_message(error.what());
  } catch (const LateError& error) {
    log_error(error.what());
    return Status::FailedLate;
  } catch (const std::bad_alloc&) {
    log_error("out of memory");
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return Status::Failed;
}

}  // namespace
}  // namespace lutra::cli

int main(int count, char** words) {
  // A closed pipe or a limit on file size then fails a write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The number of a closed stream would go to the next file opened, and messages with it.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  return static_cast<int>(lutra::cli::execute(count, words));
}
