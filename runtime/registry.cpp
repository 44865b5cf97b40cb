#include "runtime/registry.h"

#include "runtime/amortized/backend.h"
#include "runtime/laurent/backend.h"
#include "runtime/lhe/prepared_keys.h"
#include "runtime/sorted/backend.h"
#include "runtime/tree_bml/backend.h"

namespace lutra::runtime {

std::span<const BackendEntry> registered_backends() {
  static constexpr BackendEntry kEntries[] = {
      {Backend::Lhe, lhe::write_key, lhe::read_key},
      {Backend::TreeBml, tree_bml::write_key, tree_bml::read_key, tree_bml::quotes},
      {Backend::Sorted, sorted::write_key, sorted::read_key, sorted::quotes},
      {Backend::Amortized, amortized::write_key, amortized::read_key, amortized::quotes},
      {Backend::Laurent, laurent::write_key, laurent::read_key, laurent::quotes},
  };
  return kEntries;
}

const TableQuotes* quotes_of(Backend backend) {
  for (const BackendEntry& entry : registered_backends()) {
    if (entry.backend == backend && entry.quotes) return &entry.quotes();
  }
  return nullptr;
}

}  // namespace lutra::runtime
