#include "api/key_folder.h"

#include <fmt/core.h>

#include "files/output.h"
#include "lutra/error.h"

namespace lutra::api {

KeyFolder::KeyFolder(const std::filesystem::path& folder)
    : secret_key(folder / "secret.key"),
      public_key(folder / "public.key"),
      server_key(folder / "server.key") {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw FileError(fmt::format("{}: cannot make the folder: {}", folder.string(), error.message()));
  lock.emplace(folder, [] {});
  files::remove_secret_drafts(folder);
}

}  // namespace lutra::api
