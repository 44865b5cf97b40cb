#pragma once

#include <cstdint>
#include <string_view>

namespace lutra::isa {

/// How many arguments `libm` gives the function of that name, such as "exp"; 0 if it has none such.
unsigned libm_arity(std::string_view name);

/// The host's own result, on the bits of floats if `width` is 32 and of doubles if it is 64.
uint64_t call_libm(std::string_view name, unsigned width, uint64_t a, uint64_t b);

}  // namespace lutra::isa
