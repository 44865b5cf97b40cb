// libFuzzer's entry. One program serves every target, which LUTRA_FUZZ_TARGET names, so there is one link.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using lutra::fuzz::Target;
  static const Target target = [] {
    const char* name = std::getenv("LUTRA_FUZZ_TARGET");
    const auto all = lutra::fuzz::targets();
    const auto found = std::ranges::find(all, name != nullptr ? name : "", &Target::name);
    if (found != all.end()) return *found;
    std::fputs("LUTRA_FUZZ_TARGET must name a target of tests/fuzz/targets/targets.cpp\n", stderr);
    std::_Exit(2);
  }();
  lutra::fuzz::feed(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
