#pragma once

#include <stop_token>

#include "api/values/stream.h"
#include "lutra/ciphertext.h"
#include "lutra/keys.h"

namespace lutra::api {

/// Encrypts what `records` gives of the secret inputs, into an input file.
void encrypt_records(const isa::Object& object, const EncryptionKey& key, RecordStream& records,
                     Destination& destination, const std::stop_token& stop);

}  // namespace lutra::api
