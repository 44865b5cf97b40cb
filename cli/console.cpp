#include "cli/console.h"

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "files/container.h"

namespace lutra::cli {
namespace {

bool has_terminal() { return ::isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb"; }

spdlog::logger make_logger(const char* pattern) {
  using spdlog::color_mode;
  spdlog::logger logger("lutra", std::make_shared<spdlog::sinks::stderr_color_sink_mt>(
                                     has_colour() ? color_mode::always : color_mode::never));
  logger.set_pattern(pattern);
  return logger;
}

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    files::throw_system_error("standard output", "cannot write");
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0) files::throw_system_error("standard output", "cannot write");
}

void log_message(std::string_view message) {
  static spdlog::logger logger = make_logger("%v");
  logger.log(spdlog::level::info, spdlog::string_view_t(message));
}

void log_error(std::string_view message) {
  static spdlog::logger logger = make_logger("%n: %^%l:%$ %v");
  logger.log(spdlog::level::err, spdlog::string_view_t(message));
}

bool has_colour() { return has_terminal() && environment("NO_COLOR").empty(); }

std::string format_duration(double seconds) {
  if (seconds < 1) return fmt::format("{:.1f} ms", 1000 * seconds);
  if (seconds < 60) return fmt::format("{:.2f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::function<void(double)> ProgressBar::callback() {
  if (!has_terminal()) return {};
  return [this](double fraction) { update(std::clamp(fraction, 0.0, 1.0)); };
}

void ProgressBar::update(double fraction) {
  constexpr auto kInterval = std::chrono::milliseconds(200);
  constexpr size_t kWidth = 30;
  const Clock::time_point now = Clock::now();
  if (!first_fraction_) {
    first_fraction_ = fraction;
    started_ = drawn_ = now;
  }
  if (now - drawn_ < kInterval || fraction <= *first_fraction_) return;
  drawn_ = now;
  const double spent = std::chrono::duration<double>(now - started_).count();
  const double left = std::ceil(spent * (1 - fraction) / (fraction - *first_fraction_));
  const std::string bar = fmt::format(
      "\r[{:<{}}] {:3.0f}%, {} left\033[K", std::string(static_cast<size_t>(fraction * kWidth), '#'), kWidth,
      std::floor(100 * fraction), left < 60 ? fmt::format("{} s", left) : format_duration(left));
  std::fputs(bar.c_str(), stderr);
  is_shown_ = true;
}

void ProgressBar::erase() {
  if (is_shown_) std::fputs("\r\033[K", stderr);
  is_shown_ = false;
}

}  // namespace lutra::cli
