#pragma once

#include "files/reader.h"
#include "files/writer.h"
#include "isa/object.h"

namespace lutra::api {

void write_object(files::Writer& writer, const isa::Object& object);

/// Takes the whole payload, and refuses an object that the assembler could not have made.
isa::Object read_object(files::Reader& reader);

/// Alike for programs that run alike, wherever their source lay and whatever its comments say.
files::Digest digest_of(const isa::Object& object);

}  // namespace lutra::api
