#pragma once

#include <memory>
#include <span>

#include "runtime/keys.h"

namespace lutra::runtime {

/// How a backend makes and loads its section of the server key. The section's bytes are its own affair, and
/// should start with its parameters. A new backend adds one line to the list in registry.cpp.
struct BackendEntry {
  Backend backend;
  void (*write_key)(const SecretKey& secret, files::Writer& writer);

  /// Reads exactly what `write_key` wrote. `parameters` are those of `lhe`, and have been checked.
  std::shared_ptr<const BackendKey> (*read_key)(files::Reader& reader, const lhe::Parameters& parameters);
};

/// `lhe` comes first.
std::span<const BackendEntry> registered_backends();

}  // namespace lutra::runtime
