#include "runtime/registry.h"

#include "runtime/lhe/prepared_keys.h"

namespace lutra::runtime {

std::span<const BackendEntry> registered_backends() {
  static constexpr BackendEntry kEntries[] = {
      {Backend::Lhe, lhe::write_key, lhe::read_key},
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
