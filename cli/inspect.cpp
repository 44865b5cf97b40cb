#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status inspect_command(const Arguments& arguments) {
  const FileInfo info = inspect(input_path(arguments.file));
  if (arguments.json) {
    print(to_json(info) + "\n");
    return Status::Done;
  }
  const auto row = [](std::string_view name, const auto& value) {
    print(fmt::format("{:<18}{}\n", fmt::format("{}:", name), value));
  };
  row("kind", info.kind);
  row("format version", info.version);
  row("bytes", info.bytes);
  if (!info.key_identity.empty()) row("key identity", info.key_identity);
  for (const ParameterSet& parameters : info.parameters) row("parameters", summary_of(parameters));
  if (!info.size_class.empty()) row("class", info.size_class);
  for (const Backend backend : info.backends) row("backend", name_of(backend));
  for (const auto& [name, count] : info.counts) row(name, count);
  for (const auto& [role, fields] : info.fields) {
    std::string list;
    for (const Field& field : fields) list += (list.empty() ? "" : ", ") + to_string(field);
    if (!list.empty()) row(role, list);
  }
  return Status::Done;
}

}  // namespace lutra::cli
