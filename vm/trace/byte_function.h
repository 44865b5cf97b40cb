#pragma once

#include <array>
#include <bitset>
#include <memory>

#include "isa/meaning.h"
#include "vm/trace/datum.h"

namespace lutra::vm {

/// Some of a byte's values.
using ByteSet = std::bitset<256>;

/// A secret's value at each value of the one secret byte that it depends on. Facts cannot say that a
/// character is a letter; this can, and so shows that a scan which has found no letter will not find one at
/// the same place.
struct ByteFunction {
  Datum byte;
  std::array<uint64_t, 256> values;
};

/// If it is such a secret, or itself a secret byte; otherwise null.
std::shared_ptr<const ByteFunction> byte_function_of(const Datum& datum);
/// The same for an instruction's result.
std::shared_ptr<const ByteFunction> byte_function_of(const isa::Signature& signature,
                                                     const std::array<Datum, 3>& operands);

}  // namespace lutra::vm
