#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "assembler/source.h"
#include "isa/object.h"

namespace lutra::assembler {

/// A file's bytes, or just enough of them to pass the limit on source. Throws `FileError`.
std::string read_source(const std::filesystem::path& path);

/// The files of one program. Each is read and scanned once, however often it is included.
class SourceSet {
 public:
  explicit SourceSet(std::vector<std::filesystem::path> include_folders)
      : include_folders_(std::move(include_folders)) {}

  const Source& add_main(std::string_view name, std::string_view bytes);

  /// The file that `.include "name"` means, where `inclusion` says.
  const Source& include(const std::string& name, const Expansion& inclusion);

  /// Marks a file that later inclusions pass over.
  void read_once(const Source& source);
  bool is_read_once(const Source& source) const { return read_once_.contains(&source); }

  std::vector<isa::SourceFile> files() const;

 private:
  const Source& add(const std::string& name, std::optional<std::filesystem::path> folder,
                    std::string_view bytes, const Expansion* inclusion);
  const Source& search(const std::string& name, const Expansion& inclusion);
  const Source& load(const std::filesystem::path& path, const Expansion& inclusion);

  std::vector<std::filesystem::path> include_folders_;
  std::deque<Source> sources_;
  std::map<std::filesystem::path, const Source*> by_path_;
  std::map<std::string_view, const Source*> bundled_;
  std::set<const Source*> read_once_;
  std::map<std::pair<uint32_t, std::string>, const Source*> by_request_;
};

}  // namespace lutra::assembler
