#include "cli/common.h"

namespace lutra::cli {

Status combine_command(const Arguments& arguments) {
  const Release release = Release::load(input_path(arguments.file));
  std::vector<Part> parts;
  parts.reserve(arguments.operands.size());
  for (const std::string& path : arguments.operands) parts.push_back(Part::load(input_path(path)));
  std::optional<Beside> beside;
  if (!arguments.beside.empty()) beside.emplace(input_path(arguments.beside), release);
  OutcomePrinter printer(arguments, std::move(beside));
  Machine(arguments.machine).combine(release, parts, std::ref(printer));
  return printer.status();
}

}  // namespace lutra::cli
