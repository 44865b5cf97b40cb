#pragma once

#include <vector>

#include "files/reader.h"
#include "files/writer.h"

namespace lutra::runtime {

/// A reader of the key that `write(writer)` writes, for the tests and the benchmarks.
template <class Write>
files::Reader written(const Write& write) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::ServerKey, {});
  write(writer);
  writer.commit();
  return {std::move(bytes), "a trial key"};
}

}  // namespace lutra::runtime
