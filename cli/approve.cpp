#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {
namespace {

std::string opening_of(const Release& release, const Part& part) {
  std::string names;
  for (const Field& field : release.outputs()) names += (names.empty() ? "" : ", ") + to_string(field);
  return fmt::format("Trustee {} opens {}any fault, in {} record{}.", part.trustee(),
                     names.empty() ? "" : names + " and ", release.records(),
                     release.records() == 1 ? "" : "s");
}

}  // namespace

Status approve_command(const Arguments& arguments) {
  protect_sources(arguments);
  const TrusteeKey key = TrusteeKey::load(arguments.key);
  const Release release = Release::load(input_path(arguments.file));
  const Part part = Machine(arguments.machine).approve(key, release);
  if (arguments.output == "/dev/stdout") {
    log_message(opening_of(release, part));
  } else {
    print(opening_of(release, part) + "\n");
    flush_output();
  }
  part.save(arguments.output, arguments.force);
  return Status::Done;
}

}  // namespace lutra::cli
