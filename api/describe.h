#pragma once

#include <string>

#include "lutra/values.h"
#include "vm/interpreter.h"

/// What the interpreter does, in words.
namespace lutra::api {

/// "r3" or "w0".
std::string register_name(const isa::Operand& operand);

Fault describe_fault(const isa::Object& object, const vm::Interpreter::Fault& fault);

/// What an instruction that has just run did, such as "r0 = 5". `index` is the one that it had beforehand.
std::string describe_effect(const isa::Object& object, const isa::Instruction& instruction,
                            const vm::Interpreter& after, int64_t index, bool taken);

std::string describe_out_of_range(const isa::Object& object, const isa::Instruction& access, int64_t index);

}  // namespace lutra::api
