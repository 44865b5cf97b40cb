#pragma once

#include <vector>

#include "vm/graph.h"

namespace lutra::vm {

/// How the nodes that a window needs use one.
struct Usage {
  uint32_t users = 0;
  uint32_t sums = 0;         ///< The users that can take it as terms: sums, and shifts to the right.
  uint32_t selections = 0;   ///< Those that may select it.
  uint32_t steered = 0;      ///< The selections whose condition it is.
  uint32_t stores = 0;       ///< Those that put it in a page, or cut it short for that.
  unsigned low_bits = 0;     ///< No result depends on any higher bit.
  bool bits_read = false;    ///< Something computes on it directly.
  bool bits_wanted = false;  ///< Something computes on it, or on a selection of it.
  bool squared = false;
  bool xored = false;    ///< With another secret.
  bool lasting = false;  ///< A page that is worked on further, and not just written out.
};

/// By node. With `ready`, the bits of the live words are wanted.
std::vector<Usage> find_usage(const Window& window, bool ready = false);

}  // namespace lutra::vm
