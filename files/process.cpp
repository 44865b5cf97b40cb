#include "files/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "files/descriptor.h"
#include "lutra/error.h"

namespace lutra::files {
namespace {

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  throw FileError(fmt::format("cannot run {}: {}", program, std::strerror(error)));
}

/// A file in memory never fills up as a pipe does, and leaves nothing behind. Its number is above the
/// standard streams', even when one of those is closed.
Descriptor stream_in_memory(const std::string& program, std::string_view text) {
  const Descriptor made(::memfd_create("stream", MFD_CLOEXEC));
  Descriptor stream(made ? ::fcntl(made.get(), F_DUPFD_CLOEXEC, 3) : -1);
  if (!stream) fail_to_run(program, errno);
  for (size_t done = 0; done < text.size();) {
    const ssize_t count = ::pwrite(stream.get(), text.data() + done, text.size() - done, done);
    if (count < 0) fail_to_run(program, errno);
    done += count;
  }
  return stream;
}

std::string text_of_stream(const Descriptor& stream) {
  std::string text;
  std::array<char, 1 << 16> piece;
  for (ssize_t count = 0; (count = ::pread(stream.get(), piece.data(), piece.size(), text.size())) > 0;) {
    text.append(piece.data(), count);
  }
  return text;
}

}  // namespace

Finished run_process(const std::vector<std::string>& command, std::string_view input) {
  const std::string& program = command.at(0);
  const std::array streams = {stream_in_memory(program, input), stream_in_memory(program, {}),
                              stream_in_memory(program, {})};
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int k = 0; k < 3; ++k) ::posix_spawn_file_actions_adddup2(&actions, streams[k].get(), k);
  // The caller may keep signals for a thread of its own.
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, program.c_str(), &actions, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_run(program, error);

  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_to_run(program, errno);
  }
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .output = text_of_stream(streams[1]),
          .errors = text_of_stream(streams[2])};
}

}  // namespace lutra::files
