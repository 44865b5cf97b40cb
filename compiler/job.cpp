#include "compiler/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

#include "compiler/command.h"
#include "files/descriptor.h"
#include "isa/object.h"
#include "lutra/error.h"

namespace lutra::compiler {
namespace {

std::string read_source(const std::string& path, const std::string& name) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char piece[1 << 16]; text.size() <= kMaxFileBytes && file.read(piece, sizeof piece).gcount() > 0;) {
    text.append(piece, file.gcount());
  }
  if (!file.is_open() || file.bad())
    throw FileError(fmt::format("{}: cannot read: {}", name, std::strerror(errno)));
  if (text.size() > kMaxFileBytes) {
    throw ProgramError(fmt::format("{}: a source file may have at most {} MiB", name, kMaxFileBytes >> 20));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || text.find('\0') != std::string::npos) {
    throw ProgramError(name + ": this is UTF-16, or not text at all; save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  // Lines are counted by their line feeds from here on.
  for (size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r' && text[k + 1] != '\n') text[k] = '\n';
  }
  return text;
}

std::optional<uint32_t> whole_number(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Job::Job(const std::vector<std::string>& words)
    : resources(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/lutra") {
  const auto end_of_options = std::ranges::find(words, "--");
  if (words.end() - end_of_options < 2) throw ProgramError("this program works for `lutra cc`; use that");
  sources.assign(end_of_options + 1, words.end());
  bool is_text = false;
  for (auto word = words.begin(); word != end_of_options; ++word) {
    *word == "--text" ? void(is_text = true) : take_option(*word);
  }
  for (const std::string& name : sources) {
    if (!name.ends_with(".c") && !is_cpp_name(name)) {
      throw ProgramError(name + ": only C and C++ can be compiled, and the name must end in .c, .cc or .cpp");
    }
    texts_[name] = read_source(is_text ? "/proc/self/fd/0" : name, name);
  }
}

void Job::take_option(std::string_view word) {
  const std::string_view value = word.substr(word.find('=') + 1);
  if (word.size() > 2 && (word.starts_with("-D") || word.starts_with("-I"))) {
    preprocessor_flags.emplace_back(word);
  } else if (word.starts_with("--entry=")) {
    entry = value;
  } else if (word.starts_with("--size=")) {
    take_size(value);
  } else if (word.starts_with("--public=")) {
    public_inputs.emplace(value);
  } else if (word.starts_with("--bound=") && whole_number(value)) {
    bound = whole_number(value);
  } else if (word == "--colour") {
    colour = true;
  } else if (word == "--quiet") {
    is_quiet = true;
  } else {
    fail(fmt::format("the option '{}' is incomplete or unknown", word));
  }
}

void Job::take_size(std::string_view assignment) {
  const size_t sign = assignment.find('=');
  const auto size = whole_number(assignment.substr(sign + 1));
  if (sign == std::string_view::npos || !size || *size == 0 || *size > isa::kMaxArrayLength) {
    fail(fmt::format("--size {}: write NAME=N, with N from 1 to {}", assignment, isa::kMaxArrayLength));
  }
  sizes[std::string(assignment.substr(0, sign))] = *size;
}

const std::string& Job::text_of(const std::string& file) const {
  const auto [found, is_new] = texts_.try_emplace(file);
  if (is_new && files::is_regular_file(file)) {
    try {
      found->second = read_source(file, file);
    } catch (const Error&) {
      found->second.clear();
    }
  }
  return found->second;
}

bool Job::is_library(std::string_view file) const {
  if (std::ranges::count(sources, file) > 0) return false;
  const std::string path = std::filesystem::path(file).lexically_normal();
  const std::string folders[] = {"/usr/include/", "/usr/local/include/", "/usr/lib/", "/include/",
                                 "/lib/",         resources / ""};
  return std::ranges::any_of(folders, [&](const std::string& folder) { return path.starts_with(folder); });
}

void Job::fail(const Position& position, std::string_view message) const {
  isa::Object object;
  object.files.push_back({position.file, text_of(position.file)});
  throw ProgramError(isa::annotate(object, {0, position.line, position.column}, "error", message));
}

void Job::fail(std::string_view message) const {
  throw ProgramError(fmt::format("{}: error: {}", sources[0], message));
}

}  // namespace lutra::compiler
