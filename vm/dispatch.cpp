#include "vm/dispatch.h"

#include <fmt/core.h>

#include "lutra/error.h"
#include "runtime/registry.h"

namespace lutra::vm {

const runtime::TableQuotes& Catalogue::operator[](Backend backend) const {
  if (const runtime::TableQuotes* quotes = quotes_.at(static_cast<size_t>(backend))) return *quotes;
  if (const runtime::TableQuotes* quotes = runtime::quotes_of(backend)) return *quotes;
  throw Error(fmt::format("this release has no backend {}", name_of(backend)));
}

void Catalogue::set(Backend backend, const runtime::TableQuotes& quotes) {
  quotes_.at(static_cast<size_t>(backend)) = &quotes;
}

}  // namespace lutra::vm
