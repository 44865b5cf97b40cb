#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "isa/object.h"

/// The words in which the interpreter and the tracer refuse a program.
namespace lutra::vm {

/// An error at an instruction, with a note for each of the `calls` that led there.
std::string refusal_at(const isa::Object& object, uint32_t instruction, std::span<const uint32_t> calls,
                       std::string_view message);

/// "the limit of N executed instructions", and how to raise it.
std::string step_limit(uint64_t max_steps);
std::string too_many_calls();
std::string too_much_data();

}  // namespace lutra::vm
