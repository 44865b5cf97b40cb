#pragma once

#include <memory>
#include <string>
#include <vector>

#include "files/contents.h"
#include "lutra/keys.h"
#include "runtime/keys.h"

namespace lutra::api {

/// A key that is ready for use cannot be turned back into its file, so the file is kept beside it.
struct StoredServerKey {
  runtime::ServerKey key;
  std::shared_ptr<const files::Contents> file;
};

/// Makes only `backend` ready, or all that the file has for `Backend::Auto`.
ServerKey read_server_key(std::shared_ptr<const files::Contents> file, Backend backend);

bool is_available(Backend backend);
/// Throws `Error` unless this release has the backend.
void require_available(Backend backend);

}  // namespace lutra::api
