#pragma once

namespace lutra::assembler {

/// The fuzzer meets the limits on work sooner, or it would spend its time on the way to them.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr unsigned kFuzzingDivisor = 128;
#else
inline constexpr unsigned kFuzzingDivisor = 1;
#endif

}  // namespace lutra::assembler
