#pragma once

#include "api/records/record_file.h"
#include "lutra/keys.h"
#include "lutra/reports.h"
#include "sealed/bytecode.h"

namespace lutra::api {

/// A sealed program's file, all of which has been checked.
struct SealedFile {
  explicit SealedFile(files::Reader source);

  files::Reader reader;
  runtime::lhe::Parameters parameters;
  SizeClass size_class = SizeClass::Tiny;
  sealed::Interface interface;
  runtime::lhe::Bundle image;
};

/// The bytes of the file for `bytecode`.
std::vector<uint8_t> write_sealed(const sealed::Bytecode& bytecode, const EncryptionKey& key);

/// Adds the class and the interface to `info`, and returns the parameters.
runtime::lhe::Parameters inspect_sealed(const files::Reader& reader, FileInfo& info);

}  // namespace lutra::api
