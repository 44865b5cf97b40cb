#pragma once

#include <functional>
#include <string>

#include "files/descriptor.h"

namespace lutra::files {

/// Makes commands that read a file or a folder, and then replace what they read, take turns.
class Lock {
 public:
  /// Returns once it holds whatever then has the name `path`, or at once if nothing has. While another
  /// process holds that, `waiting` is called many times a second, and may throw.
  Lock(const std::string& path, const std::function<void()>& waiting);

 private:
  Descriptor file_;
};

}  // namespace lutra::files
