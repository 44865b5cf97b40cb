#pragma once

#include <optional>

#include "api/records/join.h"

/// A sealed program's result holds the interpreter's own outputs too. One of them says whether the program
/// has faulted or is still running, and counts as a fault wherever the result is read.
namespace lutra::api {

bool is_status(const Field& field);

/// Takes the interpreter's outputs out of a decrypted outcome, and turns the status into its fault.
void apply_status(Outcome& outcome);

/// A layout of nothing but a record's status, as its fault; unless it has none, or the program takes it.
std::optional<vm::Layout> status_as_fault(std::span<const Field> fields, const FieldMap& map,
                                          const vm::Layout& layout);

}  // namespace lutra::api
