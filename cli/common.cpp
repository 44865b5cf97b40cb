#include "cli/common.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "api/compile.h"
#include "api/fields.h"
#include "cli/console.h"
#include "files/container.h"
#include "isa/object.h"
#include "lutra/error.h"

namespace lutra::cli {
namespace {

void refuse_if_taken(const std::string& output, const std::string& taken) {
  if (output.empty() || taken.empty()) return;
  if (files::is_same_file(output, taken) || (output == "/dev/stdout" && output == taken))
    throw FileError(
        fmt::format("{}: this command already uses that file, so it cannot be an output", output));
}

/// A path may hold an equals sign too.
bool is_assignment(const std::string& operand) {
  const size_t equals = operand.find('=');
  return equals != std::string::npos && operand.find('/') > equals && ::access(operand.c_str(), F_OK) != 0;
}

/// The part after the colon of `FILE:total,payer=payee`.
std::vector<Pick> picks_in(std::string_view text) {
  std::vector<Pick> picks;
  for (size_t start = 0; start <= text.size();) {
    const std::string item(api::trim(text.substr(start, text.find(',', start) - start)));
    const size_t equals = item.find('=');
    if (item.empty() || equals == 0 || item.ends_with('='))
      throw ValueError(
          fmt::format("expected NAME or NEW=OLD after the file's colon, but got {}", api::quote(item)));
    picks.push_back(equals == std::string::npos ? Pick{item}
                                                : Pick{std::string(api::trim(item.substr(equals + 1))),
                                                       std::string(api::trim(item.substr(0, equals)))});
    start = std::min(text.find(',', start), text.size()) + 1;
  }
  return picks;
}

}  // namespace

// A path may hold a colon too, and so may a value after its equals sign.
std::string file_of(const std::string& operand) {
  const size_t colon = operand.rfind(':');
  if (colon == std::string::npos || ::access(operand.c_str(), F_OK) == 0) return operand;
  const std::string path = operand.substr(0, colon);
  return is_assignment(path) || operand.find('/', colon) != std::string::npos ? operand : path;
}

std::string input_path(const std::string& name) { return name == "-" ? "/dev/stdin" : name; }

Program load_program(const Arguments& arguments) {
  Program program = Program::load(arguments.program, arguments.assembly);
  // An object's sources are not read, and their names may mean other files here.
  if (!files::peek_kind(arguments.program)) protect_included(arguments, program);
  return program;
}

void protect_included(const Arguments& arguments, const Program& program) {
  for (const isa::SourceFile& source : program.object().files) {
    for (const std::string& output :
         {arguments.output, arguments.stats, arguments.dot, arguments.run.checkpoint})
      refuse_if_taken(output, source.name);
  }
}

std::optional<SealedProgram> load_sealed(const Arguments& arguments) {
  if (arguments.cycles.count > 0 &&
      (arguments.program.ends_with(".lasm") || api::is_c_source(arguments.program)))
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
  for (const std::string& path : arguments.value_files) values.add_file(input_path(path));
  for (const std::string& path : arguments.column_files) values.add_columns(input_path(path));
  Values missing;
  for (const std::string& assignment : arguments.missing) missing.parse(assignment);
  TableOptions options = arguments.table;
  options.missing = missing.entries();
  values.set_table_options(std::move(options));
  return values;
}

Operands read_operands(const Arguments& arguments) {
  std::vector<std::string> assignments;
  std::vector<Ciphertext> inputs;
  for (const std::string& operand : arguments.operands) {
    const std::string file = file_of(operand);
    if (is_assignment(file)) {
      assignments.push_back(operand);
    } else {
      const Ciphertext whole = Ciphertext::load(input_path(file));
      inputs.push_back(file == operand ? whole : whole.pick(picks_in(operand.substr(file.size() + 1))));
    }
  }
  return {std::move(inputs), read_values(arguments, assignments)};
}

void protect_sources(const Arguments& arguments) {
  std::vector<std::string> taken = arguments.value_files;
  taken.insert(taken.end(), arguments.column_files.begin(), arguments.column_files.end());
  taken.push_back(arguments.program);
  taken.push_back(arguments.file);
  taken.push_back(arguments.machine.parameters_file);
  for (const std::string& output :
       {arguments.output, arguments.stats, arguments.dot, arguments.run.checkpoint}) {
    for (const std::string& other : taken) refuse_if_taken(output, other);
    if (output.empty()) continue;
    taken.push_back(output);
    // A result may replace the state that it was computed from, but no report may.
    if (output == arguments.output)
      std::ranges::transform(arguments.operands, std::back_inserter(taken), file_of);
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

OutcomePrinter::OutcomePrinter(const Arguments& arguments, std::optional<Beside> beside)
    : beside_(std::move(beside)),
      format_(arguments.json  ? Format::Json
              : arguments.csv ? Format::Csv
                              : Format::Text) {}

void OutcomePrinter::operator()(const Outcome& outcome) {
  print(beside_ ? beside_->row_of(outcome) : to_string(outcome, format_));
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
