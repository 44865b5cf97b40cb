#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "files/contents.h"
#include "lutra/keys.h"
#include "lutra/values.h"
#include "runtime/keys.h"

namespace lutra::api {

/// A key that is ready for use cannot be turned back into its file, so the file is kept beside it.
struct StoredServerKey {
  /// The key with the table backends that runs have needed so far.
  struct Loaded {
    std::mutex mutex;
    std::optional<runtime::ServerKey> key;
  };

  runtime::ServerKey key;  ///< Has `lhe` alone.
  std::shared_ptr<const files::Contents> file;
  std::vector<Backend> backends;  ///< Those of the file.
  std::unique_ptr<Loaded> loaded = std::make_unique<Loaded>();
};

ServerKey read_server_key(std::shared_ptr<const files::Contents> file);

PublicKey make_public_key(const runtime::SecretKey& secret);
ServerKey make_server_key(const runtime::SecretKey& secret, const std::vector<Backend>& backends,
                          const Quorum* quorum = nullptr);

/// Refuses backends that this release lacks, and warns of those that assume more.
void check_new_backends(const std::vector<Backend>& backends, const MessageSink& warn);

bool is_available(Backend backend);
/// Throws `Error` unless this release has the backend.
void require_available(Backend backend);

}  // namespace lutra::api
