#include "vm/backends/dispatch.h"

#include <fmt/core.h>

#include "lutra/error.h"
#include "runtime/registry.h"

namespace lutra::vm {

Catalogue::Catalogue() {
  for (size_t index = 0; index < quotes_.size(); ++index)
    quotes_[index] = runtime::quotes_of(static_cast<Backend>(index));
}

const runtime::TableQuotes& Catalogue::operator[](Backend backend) const {
  if (const runtime::TableQuotes* quotes = quotes_.at(static_cast<size_t>(backend))) return *quotes;
  throw Error(fmt::format("this release has no backend {}", name_of(backend)));
}

void Catalogue::set(Backend backend, const runtime::TableQuotes& quotes) {
  quotes_.at(static_cast<size_t>(backend)) = &quotes;
}

}  // namespace lutra::vm
