#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <ostream>

#include "api/debug/breakpoints.h"
#include "api/debug/target.h"

namespace lutra::api {

/// The debugger's commands. Each takes the text after its name, and throws `Error` for a mistake.
class Session {
 public:
  using Text = std::string_view;

  Session(const Program& program, const Values& values, std::ostream& out, const MachineOptions& options);

  void interrupt() noexcept { interrupted_ = true; }

  // Moving: moves.cpp.
  void run(Text);
  void start(Text);
  void resume(Text count);
  void step(Text count);
  void next(Text count);
  void step_instruction(Text count);
  void next_instruction(Text count);
  void finish(Text);
  void until(Text place);

  // Stopping: moves.cpp.
  void set_break(Text place) { add_breakpoint(place, false); }
  void set_temporary_break(Text place) { add_breakpoint(place, true); }
  void watch(Text expression);
  void condition(Text arguments);
  void ignore(Text arguments);
  void remove(Text numbers);
  void clear(Text place);
  void enable(Text numbers);
  void disable(Text numbers);

  // Looking: views.cpp.
  void print(Text expression);
  void display(Text expression);
  void undisplay(Text numbers);
  void info(Text topic);
  void list(Text place);
  void disassemble(Text);
  void backtrace(Text);
  void frame(Text number);
  void up(Text count);
  void down(Text count);

 private:
  struct Display {
    std::string expression;
    char format = 0;
  };

  /// Runs at least one instruction, and then until `arrived`. Returns false if something else stopped it,
  /// which has then been reported.
  bool advance(const std::function<bool()>& arrived);
  /// Calls in progress, and then the inlined calls within the last.
  using Depth = std::pair<size_t, size_t>;
  Depth depth() const;
  bool is_in_view() const;
  void restart();
  void repeat(Text count, bool over_calls, bool by_lines);
  void require_running() const;
  void add_breakpoint(Text arguments, bool is_temporary);
  std::vector<uint64_t> chosen_breakpoints(Text numbers) const;

  void show_frame(size_t number);
  void show_source_variables(bool are_global, bool only_secrets);
  void show_stop();
  void show_end();
  void show_display(uint64_t number, const Display& display);
  void show_registers(bool only_secrets);
  void show_variables(bool only_secrets);
  std::string source_line(uint32_t file, uint32_t line) const;
  std::string shown(const Display& display) const;

  Target target_;
  Breakpoints breakpoints_;
  std::ostream& out_;
  std::atomic<bool> interrupted_ = false;
  std::map<uint64_t, Display> displays_;
  uint64_t next_display_ = 1;
  std::optional<std::pair<uint32_t, uint32_t>> listed_;  ///< The file and line where `list` goes on.
};

/// Splits off the first word of `text`, which keeps the rest.
std::string_view take_word(std::string_view& text);
/// One positive whole number, or 1 if there is none.
uint64_t one_count(std::string_view text);
/// Positive whole numbers between blanks.
std::vector<uint64_t> parse_counts(std::string_view text);

}  // namespace lutra::api
