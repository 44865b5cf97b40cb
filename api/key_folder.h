#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "files/lock.h"

namespace lutra::api {

/// A folder of keys, made if need be, which no other process writes keys in while this exists.
struct KeyFolder {
  explicit KeyFolder(const std::filesystem::path& folder);

  std::string secret_key;
  std::string public_key;
  std::string server_key;
  std::optional<files::Lock> lock;
};

}  // namespace lutra::api
