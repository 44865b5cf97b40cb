#include "cli/common.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "files/container.h"
#include "lutra/error.h"

namespace lutra::cli {

Program load_program(const Arguments& arguments) {
  return Program::load(arguments.program, arguments.assembly);
}

std::optional<SealedProgram> load_sealed(const Arguments& arguments) {
  if (arguments.cycles.count > 0 && arguments.program.ends_with(".lasm"))
    throw ProgramError(arguments.program + ": --cycles goes with a sealed program, and this is source");
  // With --cycles it can be nothing else, so a file with a damaged start is not taken for source.
  if (files::peek_kind(arguments.program) != files::Kind::SealedProgram && arguments.cycles.count == 0)
    return std::nullopt;
  if (!arguments.assembly.defines.empty())
    throw ProgramError(arguments.program + ": -D goes with source; seal the program again with -D");
  return SealedProgram::load(arguments.program);
}

Values read_values(const Arguments& arguments, const std::vector<std::string>& assignments) {
  Values values;
  for (const std::string& assignment : assignments) values.parse(assignment);
  for (const std::string& path : arguments.value_files) values.add_file(path == "-" ? "/dev/stdin" : path);
  return values;
}

void protect_sources(const Arguments& arguments) {
  std::vector<std::string> taken = arguments.value_files;
  taken.push_back(arguments.program);
  for (const std::string& output :
       {arguments.output, arguments.stats, arguments.dot, arguments.run.checkpoint}) {
    if (output.empty()) continue;
    for (const std::string& other : taken) {
      if (files::is_same_file(output, other)) {
        throw FileError(
            fmt::format("{}: this command already uses that file, so it cannot be an output", output));
      }
    }
    taken.push_back(output);
    // A result may replace the state that it was computed from, but no report may.
    if (output == arguments.output)
      taken.insert(taken.end(), arguments.operands.begin(), arguments.operands.end());
  }
}

ReportFile::ReportFile(const std::string& path, bool force) {
  if (!path.empty()) file_.emplace(path, force ? files::Replace::Anything : files::Replace::AllButKeys);
}

void ReportFile::write(std::string_view text) {
  if (!file_) return;
  // It may be standard output itself.
  flush_output();
  file_->write_at(0, files::bytes_of(text.data(), text.size()));
  file_->commit();
}

OutcomePrinter::OutcomePrinter(const Arguments& arguments)
    : format_(arguments.json  ? Format::Json
              : arguments.csv ? Format::Csv
                              : Format::Text) {}

void OutcomePrinter::operator()(const Outcome& outcome) {
  print(to_string(outcome, format_));
  if (!outcome.fault) return;
  status_ = Status::Faulted;
  flush_output();
  const std::string& message = outcome.fault->message;
  log_message(outcome.records == 1 ? message : fmt::format("record {}: {}", outcome.record + 1, message));
}

std::string summary_of(const ParameterSet& parameters) {
  return fmt::format("{}: {}-bit security, failure probability 2^{:.1f} for each refresh", parameters.name,
                     parameters.security_bits, parameters.log2_failure);
}

}  // namespace lutra::cli
