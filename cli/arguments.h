#pragma once

#include <string>
#include <vector>

#include "lutra/machine.h"

namespace lutra::cli {

enum class Status : uint8_t {
  Done = 0,
  Failed = 1,
  Usage = 2,
  Faulted = 3,
  FailedLate = 4,
  Interrupted = 130
};

struct Arguments;
using Command = Status (*)(const Arguments&);

/// What `--help` says of a command, for the manual page and for completion.
struct CommandHelp {
  struct Option {
    std::vector<std::string> spellings;  ///< None for an operand.
    std::string value;
    std::string help;
  };
  std::string name, summary, example;
  std::vector<Option> options;
};

/// The command line. Each command takes some of these; parse.cpp says which.
struct Arguments {
  Command command = nullptr;  ///< Null if parsing has done all there is to do, as for --help.
  Status status = Status::Done;

  std::string program;
  AssemblyOptions assembly;
  std::vector<std::string>
      operands;  ///< Values; for `run` also files, for `cc` sources, and for `bench` names.
  std::vector<std::string> value_files;
  std::vector<std::string> column_files;
  std::vector<std::string> missing;
  TableOptions table;  ///< Without `missing`.
  std::string beside;
  std::string file;
  std::string key;
  std::string output;
  std::string stats;
  std::string dot;
  std::vector<Backend> backends;
  Quorum quorum;
  MachineOptions machine;
  RunOptions run;
  double log2_failure = -128;
  unsigned depth = 0;
  bool search = false;
  Cycles cycles;
  SizeClass size_class = SizeClass::Tiny;
  bool sealed = false;
  std::vector<CommandHelp> help;  ///< Only for `generate`.
  bool json = false;
  bool csv = false;
  bool force = false;
  bool partial = false;
  bool listing = false;
  bool interface = false;
  bool emits_assembly = false;
  bool trace = false;
  bool verbose = false;
};

Arguments parse_arguments(int count, const char* const* words);

Status approve_command(const Arguments& arguments);
Status asm_command(const Arguments& arguments);
Status bench_command(const Arguments& arguments);
Status cc_command(const Arguments& arguments);
Status combine_command(const Arguments& arguments);
Status cost_command(const Arguments& arguments);
Status debug_command(const Arguments& arguments);
Status decrypt_command(const Arguments& arguments);
Status encrypt_command(const Arguments& arguments);
Status generate_command(const Arguments& arguments);
Status inspect_command(const Arguments& arguments);
Status keygen_command(const Arguments& arguments);
Status params_command(const Arguments& arguments);
Status release_command(const Arguments& arguments);
Status run_command(const Arguments& arguments);
Status seal_command(const Arguments& arguments);
Status sim_command(const Arguments& arguments);
Status try_command(const Arguments& arguments);

}  // namespace lutra::cli
