#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/debug/source_values.h"
#include "lutra/machine.h"

namespace lutra::api {

/// Steps a compiled program, and traces each line of its source with the variables that it changed.
class SourceTrace {
 public:
  /// The machine is at its start. All three must outlive this.
  SourceTrace(const isa::Object& object, vm::Interpreter& machine, const MessageSink& sink);

  void step();
  /// Traces the line in progress now, so that what it prints comes after it.
  void flush();

 private:
  void note(const std::string& name, const SourcePart& part, bool only_if_changed = false);
  void note_store(uint64_t address, unsigned bytes);

  const isa::Object& object_;
  vm::Interpreter& machine_;
  const MessageSink& sink_;
  SourceState state_;
  SourceValues values_;
  std::vector<std::vector<std::string_view>> lines_;          ///< By file.
  std::optional<std::pair<uint32_t, uint32_t>> line_;         ///< The file and line in progress.
  uint32_t earliest_ = 0;                                     ///< Of its instructions so far.
  bool is_traced_ = false;                                    ///< Whether it has been flushed.
  std::map<std::string, std::string> last_values_;            ///< By name.
  std::vector<std::pair<std::string, std::string>> changes_;  ///< Names, with their last values.
};

}  // namespace lutra::api
