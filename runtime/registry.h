#pragma once

#include <memory>
#include <span>

#include "runtime/table_backend.h"

namespace lutra::runtime {

/// How a backend makes and loads its section of the server key. The section's bytes are its own affair, and
/// should start with its parameters. A new backend adds one line to the list in registry.cpp.
struct BackendEntry {
  Backend backend;
  void (*write_key)(const SecretKey& secret, files::Writer& writer);

  /// Reads exactly what `write_key` wrote. `parameters` are those of `lhe`, and have been checked.
  std::shared_ptr<const BackendKey> (*read_key)(files::Reader& reader, const lhe::Parameters& parameters);

  /// Null only for `lhe`. The others' `read_key` returns a TableBackend.
  const TableQuotes& (*quotes)() = nullptr;
};

/// `lhe` comes first.
std::span<const BackendEntry> registered_backends();

/// Null for `lhe`, for Backend::Auto and for a backend that is not registered.
const TableQuotes* quotes_of(Backend backend);

}  // namespace lutra::runtime
