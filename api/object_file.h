#pragma once

#include "files/reader.h"
#include "files/writer.h"
#include "isa/object.h"

namespace lutra::api {

void write_object(files::Writer& writer, const isa::Object& object);

/// Takes the whole payload, and refuses an object that the assembler could not have made.
isa::Object read_object(files::Reader& reader);

/// Alike for programs that run alike, wherever their source lay and whatever its comments say. For a program
/// that version 1 could hold, it is what it was then, since checkpoints keep it.
files::Digest digest_of(const isa::Object& object);

void write_notation(files::Writer& writer, const Notation& notation);
/// The caller checks it with `isa::fault_in`.
Notation read_notation(files::Reader& reader);

}  // namespace lutra::api
