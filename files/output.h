#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/contents.h"
#include "files/descriptor.h"

namespace lutra::files {

/// What an output may take the place of.
enum class Replace : uint8_t { Nothing, AllButKeys, Anything };

/// A file that appears whole at `commit` or not at all. Until then it has no name (or, where the file
/// system cannot do that, a hidden one). It keeps the permissions of a file that it replaces. Every failure
/// is a `FileError`, and only a `LateError` leaves anything changed.
class OutputFile {
 public:
  /// Refuses at once what `commit` would refuse. A `secret` file can be read only by its owner.
  explicit OutputFile(std::string path, Replace replace = Replace::AllButKeys, bool secret = false);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write_at(uint64_t offset, std::span<const uint8_t> bytes);
  void read_at(uint64_t offset, std::span<uint8_t> bytes) const;
  void copy(const Contents& contents);
  void commit();
  /// Commits files that are of use only with each other. However it is cut short, those that remain are all
  /// old or all new, and the first of them is the last to go and the first to come. The paths in `outdated`
  /// go with the old files, and nothing takes their place.
  static void commit_together(const std::vector<OutputFile*>& files,
                              const std::vector<std::string>& outdated = {});

 private:
  void check_target() const;
  void open_draft(const std::string& folder, unsigned mode);
  void try_device() const;
  void prepare() const;
  void keep_permissions() const;
  bool remove_target() const;
  void give_name();
  bool sync_folder() const;
  void confirm() const;
  void copy_to_device() const;

  std::string path_;    ///< As given, for messages.
  std::string target_;  ///< With links followed.
  std::string hidden_;  ///< The draft's name while it has one.
  Replace replace_;
  bool is_secret_;
  bool is_device_ = false;  ///< A device or pipe, which is written into and never replaced.
  uint64_t size_ = 0;
  Descriptor draft_;
};

/// Whether two paths lead to one regular file, or would once it is written.
bool is_same_file(const std::string& first, const std::string& second);

/// Removes the drafts of secret and trustees' keys that killed commands left in a folder, where drafts need
/// names.
void remove_secret_drafts(const std::string& folder);

/// Writes a whole text file through `OutputFile`.
void write_text(const std::string& path, std::string_view text, Replace replace = Replace::AllButKeys);

}  // namespace lutra::files
