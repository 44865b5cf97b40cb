#include "files/contents.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>
#include <sys/mman.h>

#include "files/container.h"
#include "files/descriptor.h"
#include "lutra/error.h"

namespace lutra::files {

Contents::Contents(std::string path) : name_(std::move(path)) {
  const Descriptor file(::open(name_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file || ::fstat(file.get(), &status) != 0) throw_system_error(name_, "cannot read");
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    void* mapping = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (mapping == MAP_FAILED) throw_system_error(name_, "cannot read");
    mapping_ = mapping;
    bytes_ = {static_cast<const uint8_t*>(mapping), static_cast<size_t>(status.st_size)};
  } else {
    read_to_end(file.get());
    bytes_ = owned_;
  }
}

Contents::Contents(std::vector<uint8_t> bytes, std::string name)
    : name_(std::move(name)), owned_(std::move(bytes)), bytes_(owned_) {}

Contents::~Contents() {
  if (mapping_ != nullptr) ::munmap(mapping_, bytes_.size());
  // It may have been a secret key.
  if (!owned_.empty()) sodium_memzero(owned_.data(), owned_.size());
}

void Contents::read_to_end(int descriptor) {
  constexpr size_t kMaxBytes = size_t{1} << 30;
  size_t used = 0;
  for (;;) {
    if (used == kMaxBytes) {
      throw FileError(fmt::format("{}: a pipe or device must hold under 1 GiB; use a regular file", name_));
    }
    if (used == owned_.size()) owned_.resize(used + kChunkBytes);
    const ssize_t got = ::read(descriptor, owned_.data() + used, owned_.size() - used);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_system_error(name_, "cannot read");
    if (got > 0) used += got;
  }
  owned_.resize(used);
}

void Contents::release(std::span<const uint8_t> part) const {
  if (mapping_ == nullptr) return;
  static const size_t page = ::sysconf(_SC_PAGESIZE);
  const size_t offset = part.data() - bytes_.data();
  ::madvise(static_cast<uint8_t*>(mapping_) + offset / page * page, offset % page + part.size(),
            MADV_DONTNEED);
}

}  // namespace lutra::files
