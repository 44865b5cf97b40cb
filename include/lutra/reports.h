#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lutra/backend.h"
#include "lutra/values.h"

namespace lutra {

/// The work that one line of the main source file causes.
struct LineCost {
  uint32_t line = 0;
  std::string source;
  uint64_t blind_rotations = 0;
  uint64_t cmuxes = 0;
  double seconds = 0;
  /// From `cost`, for the few dearest lines: where the time goes, and what would be cheaper. Otherwise empty.
  std::string cause;
  std::string advice;
};

/// What a run took or would take, over all its records.
struct Statistics {
  double seconds = 0;           ///< Everything but loading the key.
  double planning_seconds = 0;  ///< On tracing and optimising, some of it while earlier plans ran.
  uint64_t records = 0;
  unsigned threads = 0;
  uint64_t blind_rotations = 0;
  uint64_t cmuxes = 0;
  double log2_failure = 0;               ///< Bounds the chance that anything in the run comes out wrong.
  std::map<Backend, uint64_t> backends;  ///< Graph nodes evaluated.
  uint64_t conversions = 0;  ///< The blind rotations that only bring values into a backend other than `lhe`.
  std::vector<LineCost> lines;
};

/// An instruction with a `.bound`, as a simulation found it.
struct BoundedLoop {
  std::string file;
  uint32_t line = 0;
  uint32_t bound = 0;
  uint32_t highest = 0;  ///< The most times in a row that control came back, in any record.
};

/// The median time of one instruction on secret operands.
struct Latency {
  std::string name;
  Backend backend = Backend::Lhe;
  unsigned threads = 0;
  double ms = 0;       ///< From ready operands to a ready result: the refresh is included.
  double cold_ms = 0;  ///< From unrefreshed operands to the unrefreshed result.
};

struct ParameterSet {
  std::string name;
  Backend backend = Backend::Lhe;
  double security_bits = 0;
  double log2_failure = 0;  ///< Of one refresh, at the most noise that the planner allows.
  std::vector<std::pair<std::string, double>> values;
};

/// Every parameter set that this release has.
std::vector<ParameterSet> parameter_sets();

/// The parameters of `lhe` with 128-bit security whose refresh is predicted to be quickest, among those that
/// fail with probability 2^`log2_failure` at most after `depth` CMuxes. A depth of 0 is the default set's.
/// Throws `Error` if there are none. `MachineOptions::parameters_file` takes the set's JSON.
ParameterSet search_parameters(double log2_failure = -128, unsigned depth = 0);

/// What is public about a file.
struct FileInfo {
  std::string kind;
  unsigned version = 0;
  uint64_t bytes = 0;
  std::string key_identity;  ///< Empty for an object.
  std::string size_class;    ///< Of a sealed program.
  std::vector<ParameterSet> parameters;
  std::vector<Backend> backends;                         ///< Those that a server key has.
  std::vector<std::pair<std::string, uint64_t>> counts;  ///< Such as "records" or "instructions".
  /// By role: "inputs", "public" or "outputs".
  std::vector<std::pair<std::string, std::vector<Field>>> fields;
};

/// Checks a file of any kind and describes it. Throws `FileError`.
FileInfo inspect(const std::string& path);

/// Each of these is one object on one line, with no newline.
std::string to_json(const Statistics& statistics);
std::string to_json(const Latency& latency);
std::string to_json(const ParameterSet& parameters);
std::string to_json(const FileInfo& info);

/// The release, such as "0.1.0".
std::string_view version();

}  // namespace lutra
