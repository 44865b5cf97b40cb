#include "files/contents.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>

#include "files/container.h"
#include "lutra/error.h"

namespace lutra::files {
namespace {

/// Up to this size a file keeps no descriptor, so that a run can join thousands.
constexpr uint64_t kSmallFileBytes = 1 << 20;

}  // namespace

Contents::Contents(std::string path)
    : name_(std::move(path)), file_(::open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) throw_system_error(name_, "cannot read");
  size_ = status.st_size;
  modified_ = status.st_mtim;
  if (!S_ISREG(status.st_mode) || size_ == 0) {
    read_pipe();
  } else if (size_ <= kSmallFileBytes) {
    owned_ = bytes();
  } else {
    return;
  }
  file_ = Descriptor();
}

Contents::Contents(std::vector<uint8_t> bytes, std::string name)
    : name_(std::move(name)), owned_(std::move(bytes)), size_(owned_.size()) {}

Contents::~Contents() {
  // It may have been a secret key.
  if (!owned_.empty()) sodium_memzero(owned_.data(), owned_.size());
}

void Contents::read_pipe() {
  constexpr size_t kMaxBytes = size_t{1} << 30;
  for (size_ = 0;;) {
    if (size_ == kMaxBytes) {
      throw FileError(fmt::format("{}: a pipe or device must hold under 1 GiB; use a regular file", name_));
    }
    if (size_ == owned_.size()) owned_.resize(size_ + kChunkBytes);
    const ssize_t got = ::read(file_.get(), owned_.data() + size_, owned_.size() - size_);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_system_error(name_, "cannot read");
    if (got > 0) size_ += got;
  }
  owned_.resize(size_);
}

void Contents::read(uint64_t offset, std::span<uint8_t> into) const {
  if (is_in_memory()) {
    std::copy_n(owned_.data() + offset, into.size(), into.data());
    return;
  }
  while (!into.empty()) {
    const ssize_t got = ::pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw_system_error(name_, "cannot read");
    into = into.subspan(got);
    offset += got;
  }
  // A write sets the time before it changes a byte, so this vouches for what has just been read.
  struct stat status = {};
  if (::fstat(file_.get(), &status) != 0) throw_system_error(name_, "cannot read");
  if (!into.empty() || static_cast<uint64_t>(status.st_size) != size_ ||
      status.st_mtim.tv_sec != modified_.tv_sec || status.st_mtim.tv_nsec != modified_.tv_nsec) {
    throw FileError(name_ + ": the file changed while it was in use");
  }
}

std::vector<uint8_t> Contents::bytes() const {
  std::vector<uint8_t> all(size_);
  read(0, all);
  return all;
}

std::string Contents::text() const {
  std::string all(size_, '\0');
  read(0, {reinterpret_cast<uint8_t*>(all.data()), all.size()});
  return all;
}

}  // namespace lutra::files
