#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "files/output.h"

namespace lutra::cli {

/// Also refuses an output that would take the place of a file that the program includes.
Program load_program(const Arguments& arguments);
void protect_included(const Arguments& arguments, const Program& program);
/// Nothing unless PROGRAM is a sealed file.
std::optional<SealedProgram> load_sealed(const Arguments& arguments);
/// `assignments`, and the tables of --inputs and --columns.
Values read_values(const Arguments& arguments, const std::vector<std::string>& assignments);

struct Operands {
  std::vector<Ciphertext> inputs;
  Values values;
};

/// The path in an operand, without the values that it picks.
std::string file_of(const std::string& operand);

/// For a command that takes encrypted files as well as values.
Operands read_operands(const Arguments& arguments);

/// Refuses an output that would take the place of the program, of clear values, of parameters or of another
/// output.
void protect_sources(const Arguments& arguments);

/// The path of an input, for which "-" is standard input.
std::string input_path(const std::string& name);

/// A report such as --stats. Its path is tried at once, before the work, and it appears only at `write`.
class ReportFile {
 public:
  /// Does nothing if `path` is empty.
  ReportFile(const std::string& path, bool force);
  void write(std::string_view text);

 private:
  std::optional<files::OutputFile> file_;
};

/// Prints outcomes in the format that was asked for, and their faults on standard error.
class OutcomePrinter {
 public:
  explicit OutcomePrinter(const Arguments& arguments, std::optional<Beside> beside = std::nullopt);

  void operator()(const Outcome& outcome);
  Status status() const { return status_; }

 private:
  std::optional<Beside> beside_;
  Format format_;
  Status status_ = Status::Done;
};

/// Its name, its security and its failure probability.
std::string summary_of(const ParameterSet& parameters);

}  // namespace lutra::cli
