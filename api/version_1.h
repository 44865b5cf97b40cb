#pragma once

#include <cstdint>
#include <vector>

#include "files/container.h"

namespace lutra::api {

/// Makes a whole container say that it is of version 1, and returns its new checksum. Checkpoints hold the
/// checksums of files that exist only in memory, which must therefore stay as they were.
files::Digest stamp_as_version_1(std::vector<uint8_t>& container);

}  // namespace lutra::api
