#pragma once

#include "tests/cli/shell.h"

namespace lutra::test {

/// A chain of dependent refreshes, long enough to be stopped part-way.
/// It has only one secret byte, so the optimiser makes it a table: `-O0` keeps its refreshes.
inline constexpr std::string_view kLong = R"(.input u8 a
.output u8 y
.public u16 turns
        ld   r0, a
        ld   r1, a
        ld   w1, turns
again:  mul  r0, r0, r1
        add  r0, r0, 7
        add  w0, w0, 1
        blt  w0, w1, again
        st   y, r0
)";

/// Gives the shell keys/, which all tests share, and programs/.
inline void link_keys_and_samples(const Shell& shell) {
  static const Shell keys;
  if (!keys.has("secret.key")) keys.ok("lutra keygen -o .");
  std::filesystem::create_directory_symlink(keys.folder(), shell.path("keys"));
  std::filesystem::create_directory_symlink(LUTRA_SOURCE_DIR "/programs", shell.path("programs"));
}

}  // namespace lutra::test
