#include "assembler/source_set.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "assembler/diagnostics.h"
#include "assembler/expansion.h"
#include "lutra/error.h"

namespace lutra::assembler {
namespace {

const std::map<std::string_view, std::string_view>& bundled_files() {
  static const std::map<std::string_view, std::string_view> files = {
#include "bundled_files.inc"
  };
  return files;
}

}  // namespace

std::string read_source(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::string chunk(size_t{1} << 16, '\0');
  while (file && bytes.size() <= isa::kMaxSourceBytes) {
    file.read(chunk.data(), std::ssize(chunk));
    bytes.append(chunk, 0, file.gcount());
  }
  if (!file && !file.eof()) {
    throw FileError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  return bytes;
}

const Source& SourceSet::add_main(std::string_view name, std::string_view bytes) {
  return add(std::string(name), std::filesystem::path(name).parent_path(), bytes, nullptr);
}

const Source& SourceSet::add(const std::string& name, std::optional<std::filesystem::path> folder,
                             std::string_view bytes, const Expansion* inclusion) {
  Source& source =
      sources_.emplace_back(Source{name, std::move(folder), static_cast<uint32_t>(sources_.size())});
  if (bytes.size() > isa::kMaxSourceBytes) throw too_much_source({&source, 0, 0, inclusion});
  scan(source, bytes, inclusion);
  return source;
}

const Source& SourceSet::include(const std::string& name, const Expansion& inclusion) {
  const Source*& known = by_request_[{inclusion.origin.source->index, name}];
  if (known == nullptr) known = &search(name, inclusion);
  return *known;
}

const Source& SourceSet::search(const std::string& name, const Expansion& inclusion) {
  std::vector<std::filesystem::path> folders = include_folders_;
  if (const auto& own = inclusion.origin.source->folder) folders.insert(folders.begin(), *own);
  for (const std::filesystem::path& folder : folders) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / name, ignored)) return load(folder / name, inclusion);
  }
  Suggestion suggestion(name);
  for (const auto& [bundled_name, text] : bundled_files()) {
    suggestion.consider(bundled_name);
    if (bundled_name != name) continue;
    const Source*& known = bundled_[bundled_name];
    if (known == nullptr) known = &add("<bundled>/" + name, std::nullopt, text, &inclusion);
    return *known;
  }
  throw fatal_error(
      inclusion.origin,
      fmt::format("cannot find {} beside this file, in an -I folder or in the bundled library{}",
                  in_quotes(name), suggestion.text()));
}

const Source& SourceSet::load(const std::filesystem::path& path, const Expansion& inclusion) {
  try {
    const Source*& known = by_path_[std::filesystem::canonical(path)];
    if (known == nullptr) known = &add(path.string(), path.parent_path(), read_source(path), &inclusion);
    return *known;
  } catch (const std::runtime_error& error) {
    throw fatal_error(inclusion.origin, error.what());
  }
}

void SourceSet::read_once(const Source& source) {
  if (!read_once_.insert(&source).second || source.index != 0) return;
  std::error_code error;  // The main text need not be a file.
  const std::filesystem::path path = std::filesystem::canonical(source.name, error);
  if (!error) by_path_[path] = &source;
}

std::vector<isa::SourceFile> SourceSet::files() const {
  std::vector<isa::SourceFile> files;
  files.reserve(sources_.size());
  for (const Source& source : sources_) files.push_back({source.name, source.text});
  return files;
}

}  // namespace lutra::assembler
