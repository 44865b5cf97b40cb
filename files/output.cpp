#include "files/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <random>
#include <ranges>
#include <vector>

#include "files/container.h"
#include "lutra/error.h"

namespace lutra::files {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDraftPrefix = ".lutra-";

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string hidden_name(const std::string& folder) {
  std::random_device random;
  return fmt::format("{}/{}{:08x}{:08x}", folder, kDraftPrefix, random(), random());
}

/// Renames, failing with EEXIST if the name is taken. Network file systems have only the second way.
bool rename_exclusively(const char* from, const char* to) {
  return ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
         (errno != EEXIST && ::link(from, to) == 0 && ::unlink(from) == 0);
}

Descriptor open_device(const std::string& path) {
  // A socket cannot be opened again by name.
  if (path == "/dev/stdout") return Descriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  return Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
}

}  // namespace

OutputFile::OutputFile(std::string path, Replace replace, bool secret)
    : path_(std::move(path)), replace_(replace), is_secret_(secret) {
  if (path_.empty()) throw FileError("the name of an output file is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) throw FileError(fmt::format("{}: cannot write: it is a folder", path_));
  // Such a name may lead to a regular file that the shell has opened, and that must stay in its place.
  const bool is_stream = path_ == "/dev/stdout" || path_ == "/dev/stderr" || path_.starts_with("/dev/fd/");
  is_device_ = is_stream || fs::is_other(status);
  target_ = fs::weakly_canonical(path_, error).string();
  if (error || is_device_) target_ = path_;
  check_target();
  if (fs::is_character_file(status)) try_device();
  open_draft(is_device_ ? fs::temp_directory_path(error).string() : folder_of(target_),
             secret || is_device_ ? 0600 : 0666);
  keep_permissions();
}

OutputFile::~OutputFile() {
  if (!hidden_.empty()) ::unlink(hidden_.c_str());
}

void OutputFile::check_target() const {
  if (replace_ == Replace::Anything || !is_regular_file(target_)) return;
  if (const auto kind = peek_kind(target_); kind && is_key(*kind)) {
    throw FileError(
        fmt::format("{}: already exists and is {}; --force overwrites it", path_, info_of(*kind)->phrase));
  }
  // A key that cannot be read is still a key.
  if (replace_ == Replace::Nothing || ::access(target_.c_str(), R_OK) != 0) {
    throw FileError(fmt::format("{}: already exists; --force overwrites it", path_));
  }
}

void OutputFile::open_draft(const std::string& folder, unsigned mode) {
  // An unnamed file is later linked through /proc.
  if (::access("/proc/self/fd", X_OK) == 0) {
    draft_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
    if (draft_) return;
  }
  std::string name = hidden_name(folder);
  draft_ = Descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
  if (!draft_) throw_system_error(path_, "cannot write");
  hidden_ = std::move(name);
}

void OutputFile::write_at(uint64_t offset, std::span<const uint8_t> bytes) {
  size_ = std::max<uint64_t>(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const ssize_t done = ::pwrite(draft_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) throw_system_error(path_, "cannot write");
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void OutputFile::read_at(uint64_t offset, std::span<uint8_t> bytes) const {
  const ssize_t done = ::pread(draft_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (done != std::ssize(bytes)) throw_system_error(path_, "cannot read back");
}

void OutputFile::copy(const Contents& contents) {
  std::vector<uint8_t> buffer;
  for (uint64_t offset = 0; offset < contents.size(); offset += buffer.size()) {
    buffer.resize(std::min<uint64_t>(kChunkBytes, contents.size() - offset));
    contents.read(offset, buffer);
    write_at(offset, buffer);
  }
}

void OutputFile::commit() {
  // A rename needs a hidden name, under which a kill would leave the secret.
  if (is_secret_) return commit_together({this});
  prepare();
  give_name();
  confirm();
}

void OutputFile::commit_together(const std::vector<OutputFile*>& files,
                                 const std::vector<std::string>& outdated) {
  for (const OutputFile* file : files) file->prepare();
  bool is_changed = false;
  try {
    for (OutputFile* file : std::views::reverse(files)) is_changed = file->remove_target() || is_changed;
    for (const std::string& path : outdated) {
      if (::unlink(path.c_str()) != 0) throw_system_error(path, "cannot remove");
      is_changed = true;
    }
    // After a power cut too, no old file may stand beside a new one.
    if (is_changed) std::ranges::for_each(files, &OutputFile::confirm);
    for (OutputFile* file : files) {
      file->give_name();
      is_changed = true;
    }
  } catch (const FileError& error) {
    if (is_changed) throw LateError(error.what());
    throw;
  }
  std::ranges::for_each(files, &OutputFile::confirm);
}

void OutputFile::try_device() const {
  // A device that takes nothing refuses even this.
  const Descriptor device = open_device(target_);
  if (!device || ::write(device.get(), "", 0) != 0) throw_system_error(path_, "cannot write");
}

/// Does all that is likely to fail, while nothing has changed.
void OutputFile::prepare() const {
  if (is_device_) return;
  keep_permissions();
  if (::fsync(draft_.get()) != 0 || !sync_folder()) throw_system_error(path_, "cannot write");
  check_target();
}

void OutputFile::keep_permissions() const {
  struct stat old = {};
  if (is_device_ || is_secret_ || ::stat(target_.c_str(), &old) != 0) return;
  const bool keeps_group = ::fchown(draft_.get(), old.st_uid, old.st_gid) == 0 ||
                           ::fchown(draft_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  // Beside an access list, the mode's group bits are only a mask.
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  if (const ssize_t size = ::getxattr(target_.c_str(), kAccessList, list.data(), list.size()); size > 0) {
    ::fsetxattr(draft_.get(), kAccessList, list.data(), size, 0);
  } else {
    ::fremovexattr(draft_.get(), kAccessList);
  }
  // Where this fails, as on FAT, the file system gives every file the same mode.
  ::fchmod(draft_.get(), old.st_mode & (keeps_group ? 0777 : 0707));
}

bool OutputFile::remove_target() const {
  if (is_device_ || replace_ == Replace::Nothing) return false;
  if (::unlink(target_.c_str()) == 0) return true;
  if (errno != ENOENT) throw_system_error(path_, "cannot write");
  return false;
}

bool OutputFile::sync_folder() const {
  const Descriptor folder(::open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // One may write in a folder that one cannot open, and some file systems have no folders to flush.
  if (!folder) return ::syncfs(draft_.get()) == 0;
  return ::fsync(folder.get()) == 0 || errno == EINVAL;
}

void OutputFile::confirm() const {
  if (is_device_ || sync_folder()) return;
  throw LateError(fmt::format("{}: has changed, but the disk did not confirm it: {}", path_,
                              std::generic_category().message(errno)));
}

void OutputFile::give_name() {
  if (is_device_) return copy_to_device();
  if (hidden_.empty()) {
    const std::string draft = fmt::format("/proc/self/fd/{}", draft_.get());
    const auto link_as = [&](const std::string& name) {
      return ::linkat(AT_FDCWD, draft.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(target_)) return;
    if (errno != EEXIST || replace_ == Replace::Nothing) throw_system_error(path_, "cannot write");
    // Only a rename can replace a file, and it needs a name to start from.
    std::string name = hidden_name(folder_of(target_));
    if (!link_as(name)) throw_system_error(path_, "cannot write");
    hidden_ = std::move(name);
  }
  const bool renamed = replace_ == Replace::Nothing ? rename_exclusively(hidden_.c_str(), target_.c_str())
                                                    : ::rename(hidden_.c_str(), target_.c_str()) == 0;
  if (!renamed) throw_system_error(path_, "cannot write");
  hidden_.clear();
}

void OutputFile::copy_to_device() const {
  const Descriptor device = open_device(target_);
  if (!device) throw_system_error(path_, "cannot write");
  std::vector<uint8_t> buffer;
  for (uint64_t offset = 0; offset < size_;) {
    buffer.resize(std::min<uint64_t>(kChunkBytes, size_ - offset));
    read_at(offset, buffer);
    const ssize_t done = ::write(device.get(), buffer.data(), buffer.size());
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) throw_system_error(path_, "cannot write");
    offset += done;
  }
}

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code error;
  const auto resolve = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  return !fs::is_other(fs::status(first, error)) && resolve(first) == resolve(second) && !error;
}

void remove_secret_drafts(const std::string& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with(kDraftPrefix)) continue;
    if (const auto kind = peek_kind(entry.path()); kind && is_secret(*kind))
      fs::remove(entry.path(), ignored);
  }
}

void write_text(const std::string& path, std::string_view text, Replace replace) {
  OutputFile file(path, replace);
  file.write_at(0, bytes_of(text.data(), text.size()));
  file.commit();
}

}  // namespace lutra::files
