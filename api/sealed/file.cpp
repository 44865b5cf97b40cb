#include "api/sealed/file.h"

#include "api/fields.h"
#include "runtime/core/memory.h"
#include "runtime/keys.h"
#include "runtime/lhe/noise.h"
#include "sealed/image.h"
#include "sealed/interpreter.h"

namespace lutra {
namespace api {
namespace {

using runtime::lhe::Bundle;

/// The image is only ever read at secret places, so it needs none of the selectors that make up most of a
/// fresh ciphertext.
Bundle pages_alone(const Bundle& fresh) {
  runtime::Buffer<runtime::lhe::Leaf> pages(fresh.pages());
  for (size_t index = 0; index < fresh.pages(); ++index) fresh.page(index, pages[index]);
  return Bundle::of_pages({&pages[0], fresh.pages()}, fresh.bytes(), fresh.noise());
}

sealed::Interface read_interface(files::Reader& reader, SizeClass size_class) {
  sealed::Interface interface;
  uint64_t bytes = 0;
  for (const Field& field : read_fields(reader)) {
    reader.require(!sealed::is_own_name(field.name), "a name is malformed");
    const auto storage = reader.read_enum(isa::Storage::InOut, "a variable's role is unknown");
    reader.require(sealed::is_in_interface(storage), "a variable's role is unknown");
    interface.push_back({field.name, field.type, storage, field.is_array, field.length, {}, field.notation});
    bytes += isa::size_in_bytes(interface.back());
  }
  reader.require(bytes <= sealed::limits_of(size_class).cells(), "its variables do not fit its class");
  return interface;
}

}  // namespace

SealedFile::SealedFile(files::Reader source) : reader(std::move(source)) {
  reader.expect_kind({files::Kind::SealedProgram});
  parameters = runtime::lhe::read_parameters(reader);
  size_class = reader.read_enum(SizeClass::Huge, "its class is unknown");
  interface = read_interface(reader, size_class);
  image = Bundle::read(reader);
  reader.expect_end();
  reader.require(!image.fresh() && image.bytes() == sealed::Image(size_class).layout.bytes,
                 "its ciphertext does not fit its class");
  reader.require(image.noise() <= runtime::lhe::noise_model(parameters).limit, "a noise bound is too large");
}

std::vector<uint8_t> write_sealed(const sealed::Bytecode& bytecode, const EncryptionKey& key) {
  std::vector<Field> fields;
  for (const isa::Variable& variable : bytecode.interface) fields.push_back(field_of(variable));
  const std::vector<uint8_t> image = sealed::Image(bytecode.size_class).bytes_of(bytecode);
  std::vector<uint8_t> bytes;
  const auto write = [&](const auto& held) {
    files::Writer writer(bytes, files::Kind::SealedProgram, held.material().id());
    runtime::lhe::write_parameters(writer, held.material().parameters());
    writer.write<SizeClass>(bytecode.size_class);
    write_fields(writer, fields);
    for (const isa::Variable& variable : bytecode.interface) writer.write<isa::Storage>(variable.storage);
    pages_alone(Bundle::encrypt(held.material(), image)).write(writer);
    writer.commit();
  };
  std::visit(write, key);
  return bytes;
}

runtime::lhe::Parameters inspect_sealed(const files::Reader& reader, FileInfo& info) {
  const SealedFile file(reader);
  const isa::Object object = {.variables = file.interface};
  info.size_class = name_of(file.size_class);
  info.fields = {{"inputs", fields_of(object, is_secret_input)},
                 {"public", fields_of(object, is_public_input)},
                 {"outputs", fields_of(object, is_output)}};
  return file.parameters;
}

}  // namespace api

SealedProgram::SealedProgram(api::SealedFile file)
    : file_(std::make_shared<const api::SealedFile>(std::move(file))) {}

SealedProgram SealedProgram::load(const std::string& path) {
  return SealedProgram(api::SealedFile(files::Reader(path)));
}

SealedProgram SealedProgram::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  return SealedProgram(api::SealedFile(files::Reader(std::move(bytes), name)));
}

void SealedProgram::save(const std::string& path, bool force) const {
  files::write_text(path, file_->reader.contents().text(),
                    force ? files::Replace::Anything : files::Replace::AllButKeys);
}

std::vector<uint8_t> SealedProgram::to_bytes() const {
  const auto bytes = file_->reader.contents().bytes();
  return {bytes.begin(), bytes.end()};
}

SizeClass SealedProgram::size_class() const { return file_->size_class; }

Program SealedProgram::interface() const {
  return Program({.variables = file_->interface, .files = {{file_->reader.name(), ""}}});
}

}  // namespace lutra
