#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lutra/backend.h"

namespace lutra::runtime {
struct LimbTable;
class TableQuotes;
}  // namespace lutra::runtime

namespace lutra::vm {

/// The quotes of each table backend: the registry's, unless others have been set.
class Catalogue {
 public:
  /// Throws `Error` if there is no such table backend.
  const runtime::TableQuotes& operator[](Backend backend) const;
  void set(Backend backend, const runtime::TableQuotes& quotes);

  bool operator==(const Catalogue&) const = default;

 private:
  std::array<const runtime::TableQuotes*, kBackendNames.size()> quotes_ = {};
};

/// What `auto` goes by.
struct Dispatch {
  Catalogue catalogue;
  std::vector<Backend> candidates;  ///< The table backends whose keys are at hand.
  uint64_t records = 1;             ///< How many are expected to share each plan.

  bool operator==(const Dispatch&) const = default;
};

constexpr bool is_table_backend(Backend backend) { return backend > Backend::Lhe; }

}  // namespace lutra::vm
