#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// Results go to standard output, and everything else to standard error.
namespace lutra::cli {

/// Empty if the variable is not set.
std::string_view environment(const char* name);

/// Both throw `FileError` once standard output is full or closed.
void print(std::string_view text);
void flush_output();

/// A line or several, as they are.
void log_message(std::string_view message);
void log_error(std::string_view message);

/// Whether standard error is a terminal and NO_COLOR is not set.
bool has_colour();

/// Such as "12.3 ms" or "2 h 05 min".
std::string format_duration(double seconds);

/// Shows a bar with the time left, on a terminal, once work has gone on for a moment.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// For `RunOptions::progress`; empty if there is no terminal.
  std::function<void(double)> callback();
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  void update(double fraction);

  std::optional<double> first_fraction_;  ///< A resumed run does not start from 0.
  Clock::time_point started_;
  Clock::time_point drawn_;
  bool is_shown_ = false;
};

}  // namespace lutra::cli
