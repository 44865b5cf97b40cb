#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include "tests/files/support.h"

namespace lutra::test {

struct Reply {
  int status = 0;
  std::string out;
  std::string err;
};

/// A scratch folder in which scripts run, with `lutra` on their path.
class Shell : public Scratch {
 public:
  Reply operator()(std::string_view script) const {
    const std::string file = streams_.write(
        "script", fmt::format("PATH='{}':$PATH\ncd '{}'\n{}\n", LUTRA_COMMAND_DIR, folder(), script));
    const std::string command = fmt::format("bash '{0}' </dev/null >'{0}.out' 2>'{0}.err'", file);
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), streams_.read("script.out"), streams_.read("script.err")};
  }

  /// Every command must succeed. Returns what they print.
  std::string ok(std::string_view script) const {
    const Reply reply = (*this)(fmt::format("set -e\n{}", script));
    CHECK_MESSAGE(reply.status == 0, script, "\n", reply.err);
    return reply.out;
  }

  /// The script must end with `status`, complain of `cause`, print no result and leave no new file.
  void refuses(std::string_view script, std::string_view cause, int status = 1) const {
    INFO(script);
    const std::set<std::string> before = names();
    const Reply reply = (*this)(script);
    CHECK(reply.status == status);
    check_has(reply.err, cause);
    CHECK(reply.out.empty());
    CHECK(names() == before);
  }

 private:
  Scratch streams_;
};

}  // namespace lutra::test
