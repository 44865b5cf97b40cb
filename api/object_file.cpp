#include "api/object_file.h"

#include "lutra/error.h"

namespace lutra::api {
namespace {

void put(files::Writer& writer, const isa::Operand& operand) {
  writer.write<isa::Operand::Kind>(operand.kind);
  writer.write<uint8_t>(operand.width);
  writer.write<uint16_t>(operand.value);
}

void get(files::Reader& reader, isa::Operand& operand) {
  operand = {reader.read<isa::Operand::Kind>(), reader.read<uint8_t>(), reader.read<uint16_t>()};
}

void put(files::Writer& writer, const isa::Instruction& instruction) {
  writer.write<isa::Op>(instruction.op);
  put(writer, instruction.destination);
  for (const isa::Operand& source : instruction.sources) put(writer, source);
  writer.write<uint32_t>(instruction.target);
  writer.write<int32_t>(instruction.offset);
  writer.write_flag(instruction.bound.has_value());
  if (instruction.bound) writer.write<uint32_t>(*instruction.bound);
  writer.write<Backend>(instruction.backend);
  const isa::Location& location = instruction.location;
  writer.write_span(std::array{location.file, location.line, location.column, location.main_line});
}

void get(files::Reader& reader, isa::Instruction& instruction) {
  instruction.op = reader.read<isa::Op>();
  get(reader, instruction.destination);
  for (isa::Operand& source : instruction.sources) get(reader, source);
  instruction.target = reader.read<uint32_t>();
  instruction.offset = reader.read<int32_t>();
  if (reader.read_flag()) instruction.bound = reader.read<uint32_t>();
  instruction.backend = reader.read<Backend>();
  instruction.location = {reader.read<uint32_t>(), reader.read<uint32_t>(), reader.read<uint32_t>(),
                          reader.read<uint32_t>()};
}

void put(files::Writer& writer, const isa::Variable& variable) {
  writer.write_string(variable.name);
  writer.write<isa::Type>(variable.type);
  writer.write<isa::Storage>(variable.storage);
  writer.write_flag(variable.is_array);
  writer.write<uint32_t>(variable.length);
  writer.write_vector(std::vector<uint16_t>(variable.values.begin(), variable.values.end()));
}

void get(files::Reader& reader, isa::Variable& variable) {
  variable = {reader.read_string(), reader.read<isa::Type>(), reader.read<isa::Storage>(), reader.read_flag(),
              reader.read<uint32_t>()};
  for (const uint16_t value : reader.read_vector<uint16_t>()) variable.values.push_back(value);
}

void put(files::Writer& writer, const isa::Function& function) {
  writer.write_string(function.name);
  writer.write<isa::Type>(function.result);
  writer.write_vector(function.parameters);
  writer.write_vector(function.values);
}

void get(files::Reader& reader, isa::Function& function) {
  function = {reader.read_string(), reader.read<isa::Type>(), reader.read_vector<isa::Type>(),
              reader.read_vector<uint16_t>()};
}

void put(files::Writer& writer, const isa::Symbol& symbol) {
  writer.write_string(symbol.name);
  writer.write<isa::Symbol::Kind>(symbol.kind);
  writer.write<uint32_t>(symbol.value);
  writer.write<uint32_t>(symbol.from);
}

void get(files::Reader& reader, isa::Symbol& symbol) {
  symbol = {reader.read_string(), reader.read<isa::Symbol::Kind>(), reader.read<uint32_t>(),
            reader.read<uint32_t>()};
}

void put(files::Writer& writer, const isa::SourceFile& file) {
  writer.write_string(file.name);
  writer.write_string(file.text);
}

void get(files::Reader& reader, isa::SourceFile& file) {
  file = {reader.read_string(), reader.read_string()};
}

template <class Item>
void put_all(files::Writer& writer, const std::vector<Item>& items) {
  writer.write<uint32_t>(items.size());
  for (const Item& item : items) put(writer, item);
}

/// The list grows only as its items are found, so a false count allocates nothing.
template <class Item>
void get_all(files::Reader& reader, std::vector<Item>& items) {
  for (uint32_t left = reader.read_count(1); left > 0; --left) get(reader, items.emplace_back());
}

void put_behaviour(files::Writer& writer, const isa::Object& object) {
  put_all(writer, object.code);
  put_all(writer, object.variables);
  put_all(writer, object.functions);
}

}  // namespace

void write_object(files::Writer& writer, const isa::Object& object) {
  put_behaviour(writer, object);
  put_all(writer, object.symbols);
  put_all(writer, object.files);
}

isa::Object read_object(files::Reader& reader) {
  isa::Object object;
  get_all(reader, object.code);
  get_all(reader, object.variables);
  get_all(reader, object.functions);
  get_all(reader, object.symbols);
  get_all(reader, object.files);
  reader.expect_end();
  try {
    isa::verify(object);
  } catch (const ProgramError& error) {
    throw FileError(reader.name() + ": " + error.what());
  }
  return object;
}

files::Digest digest_of(const isa::Object& object) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Object, {});
  put_behaviour(writer, object);
  return writer.commit();
}

}  // namespace lutra::api
