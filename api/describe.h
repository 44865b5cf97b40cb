#pragma once

#include <string>

#include "lutra/values.h"
#include "vm/interpreter.h"

/// What the interpreter does, in words.
namespace lutra::api {

/// The type that a register's bits are shown as.
Type type_of(const isa::Object& object, const isa::Operand& reg);
/// Bits as a value of that type is printed.
std::string value_text(Type type, uint64_t bits);
/// Such as "0x200000004 <total+4>".
std::string address_text(const isa::Object& object, uint64_t address);

Fault describe_fault(const isa::Object& object, const vm::Interpreter::Fault& fault);

/// What an instruction that has just run did, such as "r0 = 5". `index` is the one that it had beforehand.
std::string describe_effect(const isa::Object& object, const isa::Instruction& instruction,
                            const vm::Interpreter& after, int64_t index, bool taken);

std::string describe_out_of_range(const isa::Object& object, const isa::Instruction& access, int64_t index);
std::string describe_wrap(const isa::Object& object, const isa::Instruction& instruction);

}  // namespace lutra::api
