#include "lutra/program.h"

#include "api/compile.h"
#include "api/fields.h"
#include "api/object_file.h"
#include "assembler/assembler.h"
#include "isa/listing.h"
#include "lutra/error.h"
#include "vm/run/compiled_job.h"

namespace lutra {
namespace {

void refuse_options_of_c(const std::string& name, const AssemblyOptions& options) {
  const char* given = !options.entry.empty()           ? "--entry"
                      : !options.sizes.empty()         ? "--size"
                      : !options.public_inputs.empty() ? "--public"
                      : options.bound                  ? "--bound"
                                                       : nullptr;
  if (given != nullptr) throw ProgramError(name + ": " + given + " goes with C or C++ source");
}

assembler::Options for_assembler(const AssemblyOptions& options) {
  return {.defines = options.defines,
          .include_folders = {options.include_folders.begin(), options.include_folders.end()},
          .colour = options.colour};
}

}  // namespace

Program::Program(isa::Object object)
    : object_(std::make_shared<const isa::Object>(std::move(object))),
      plans_(std::make_shared<vm::PlanCache>()) {}

Program Program::load(const std::string& path, const AssemblyOptions& options) {
  if (api::is_c_source(path) && !files::peek_kind(path)) return compile_files({path}, options);
  refuse_options_of_c(path, options);
  // The name counts too, so that an object with a damaged start is not taken for source.
  if (!files::peek_kind(path) && !api::to_lower(path).ends_with(".lobj")) {
    return Program(assembler::assemble_file(path, for_assembler(options)));
  }
  files::Reader reader(path, {files::Kind::Object});
  if (!options.defines.empty()) {
    throw ProgramError(path + ": -D goes with source, but this is an object; assemble it again with -D");
  }
  return Program(api::read_object(reader));
}

Program Program::assemble(std::string_view source, const std::string& name, const AssemblyOptions& options) {
  refuse_options_of_c(name, options);
  return Program(assembler::assemble(source, name, for_assembler(options)));
}

Program Program::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  files::Reader reader(std::move(bytes), name, {files::Kind::Object});
  return Program(api::read_object(reader));
}

void Program::save(const std::string& path, bool force) const {
  files::Writer writer(path, files::Kind::Object, {}, force);
  api::write_object(writer, *object_);
  writer.commit();
}

std::vector<uint8_t> Program::to_bytes() const {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Object, {});
  api::write_object(writer, *object_);
  writer.commit();
  return bytes;
}

std::string Program::listing() const { return isa::listing(*object_); }

Program Program::interface() const {
  isa::Object object = assembler::assemble(
      "refuse \"this is only an interface, to encrypt with; running needs the whole program\"", "<interface>",
      {});
  for (const isa::Variable& variable : object_->variables) {
    if (api::is_input(variable.storage) || api::is_output(variable.storage))
      object.variables.push_back(variable);
  }
  return Program(std::move(object));
}

std::vector<Field> Program::secret_inputs() const { return api::fields_of(*object_, api::is_secret_input); }
std::vector<Field> Program::public_inputs() const { return api::fields_of(*object_, api::is_public_input); }
std::vector<Field> Program::outputs() const { return api::fields_of(*object_, api::is_output); }

}  // namespace lutra
