#include "files/lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <thread>

#include "files/container.h"

namespace lutra::files {

Lock::Lock(const std::string& path, const std::function<void()>& waiting) {
  constexpr std::chrono::milliseconds kPause{20};
  for (;;) {
    // NFS locks only what is open for writing.
    file_ = Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file_) file_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) return;
    while (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
      // Some file systems have no locks, and must still be usable.
      if (errno == ENOSYS || errno == EOPNOTSUPP || errno == ENOLCK || errno == EBADF) return;
      if (errno != EWOULDBLOCK && errno != EINTR) throw_system_error(path, "cannot lock");
      waiting();
      std::this_thread::sleep_for(kPause);
    }
    // The last holder may have given the name to a new file.
    struct stat held = {};
    struct stat named = {};
    if (::fstat(file_.get(), &held) != 0) throw_system_error(path, "cannot lock");
    if (::stat(path.c_str(), &named) == 0 && held.st_dev == named.st_dev && held.st_ino == named.st_ino)
      return;
  }
}

}  // namespace lutra::files
