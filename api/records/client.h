#pragma once

#include <span>
#include <stop_token>

#include "api/values/stream.h"
#include "lutra/ciphertext.h"
#include "lutra/keys.h"
#include "vm/job.h"

namespace lutra::api {

/// Encrypts what `records` gives of the secret inputs, into an input file.
void encrypt_records(const isa::Object& object, const EncryptionKey& key, RecordStream& records,
                     Destination& destination, const std::stop_token& stop);

/// What the clear bytes of a result's record say.
Outcome read_outcome(std::span<const uint8_t> record, const vm::Layout& layout,
                     std::span<const Field> fields);

}  // namespace lutra::api
