#include "api/records/record_file.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "api/fields.h"
#include "api/object_file.h"
#include "lutra/error.h"
#include "sealed/interpreter.h"

namespace lutra {
namespace api {
namespace {

/// The bits of a field's byte of options. Version 1 has only the first.
constexpr uint8_t kFieldIsArray = 1;
constexpr uint8_t kFieldHasNotation = 2;

Field read_field(files::Reader& reader) {
  Field field{reader.read_string(), reader.read<Type>()};
  const auto options = reader.read<uint8_t>();
  reader.require(is_valid(field.type), "a type is unknown");
  reader.require(options <= (kFieldIsArray | kFieldHasNotation), "a field's options are unknown");
  field.is_array = (options & kFieldIsArray) != 0;
  field.length = reader.read<uint32_t>();
  reader.require(field.length >= 1 && field.length <= (field.is_array ? isa::kMaxArrayLength : 1),
                 "a length is out of range");
  if ((options & kFieldHasNotation) != 0) field.notation = read_notation(reader);
  if (const char* fault = isa::fault_in(field.notation, field.name, field.type, field.is_array, field.length))
    reader.fail(std::string("of a field, ") + fault);
  return field;
}

/// The bytes of a view would still hold every value, under its old name.
const files::Reader& whole_file(const RecordFile& file) {
  if (!file.is_picked()) return file.reader();
  throw FileError(file.reader().name() +
                  ": picked values have no file of their own; save the whole, and pick where it is used");
}

}  // namespace

void write_fields(files::Writer& writer, std::span<const Field> fields) {
  writer.write<uint32_t>(fields.size());
  for (const Field& field : fields) {
    writer.write_string(field.name);
    writer.write<Type>(field.type);
    const bool has_notation = field.notation != Notation();
    writer.write<uint8_t>((field.is_array ? kFieldIsArray : 0) | (has_notation ? kFieldHasNotation : 0));
    writer.write<uint32_t>(field.length);
    if (has_notation) write_notation(writer, field.notation);
  }
}

std::vector<Field> read_fields(files::Reader& reader) {
  std::vector<Field> fields;
  std::unordered_set<std::string> names;
  uint64_t bytes = 0;
  for (uint32_t left = reader.read_count(1); left > 0; --left) {
    Field field = read_field(reader);
    reader.require(isa::is_variable_name(field.name.substr(sealed::is_own_name(field.name) ? 1 : 0)) &&
                       names.insert(field.name).second,
                   "a name is malformed or repeated");
    bytes += uint64_t{field.length} * bytes_per_element(field.type);
    reader.require(bytes <= isa::kMaxVariableBytes, "a length is out of range");
    fields.push_back(std::move(field));
  }
  return fields;
}

void write_record_header(files::Writer& writer, const RecordHeader& header) {
  runtime::lhe::write_parameters(writer, header.parameters);
  write_fields(writer, header.fields);
  writer.write<uint64_t>(header.records);
  writer.write_vector(header.skipped);
}

RecordHeader read_record_header(files::Reader& reader) {
  RecordHeader header = {reader.kind(), reader.key(), runtime::lhe::read_parameters(reader),
                         read_fields(reader), reader.read<uint64_t>()};
  if (reader.version() >= 2 || reader.kind() == files::Kind::Release)
    header.skipped = reader.read_vector<uint64_t>();
  const std::vector<uint64_t>& skipped = header.skipped;
  reader.require(std::ranges::adjacent_find(skipped, std::greater_equal()) == skipped.end() &&
                     (skipped.empty() || skipped.back() < header.records + skipped.size()),
                 "its skipped rows are out of place");
  return header;
}

void save_copy(const files::Reader& reader, const std::string& path, bool force) {
  files::OutputFile output(path, force ? files::Replace::Anything : files::Replace::AllButKeys);
  output.copy(reader.contents());
  output.commit();
}

RecordFile::RecordFile(files::Reader reader) : reader_(std::move(reader)) {
  reader_.expect_kind({files::Kind::Inputs, files::Kind::Result});
  header_ = read_record_header(reader_);
  uint64_t found = 0;
  for (files::Reader rest = reader_; rest.remaining() > 0;) found += read_batch(rest).records;
  reader_.require(found == header_.records && found > 0, "its count of records is wrong");
}

Batch RecordFile::read_batch(files::Reader& reader) const {
  Batch batch = api::read_batch(reader, view_ ? view_->stored : header_.fields,
                                header_.kind == files::Kind::Result, header_.parameters);
  if (view_) batch.layout = view_->apply(batch.layout);
  return batch;
}

void RecordFile::expect_key(const files::KeyId& key, const runtime::lhe::Parameters& parameters,
                            const std::string& owner) const {
  reader_.expect_key(key, owner);
  reader_.require(parameters == header_.parameters, "its parameters are not those of its key");
}

EncryptedRecord BatchCursor::next() {
  if (batch_ && file_->header().records == 1) return {batch_, 0};
  if (!batch_ || position_ == batch_->records) {
    batch_ = std::make_shared<const Batch>(file_->read_batch(reader_));
    starts_ = record_starts(batch_->records, batch_->layout.bytes);
    position_ = 0;
  }
  return {batch_, starts_[position_++]};
}

RecordWriter::RecordWriter(Destination& destination, const RecordHeader& header) : destination_(destination) {
  if (destination.path_) {
    writer_.emplace(*destination.path_, header.kind, header.key, destination.force_);
  } else {
    writer_.emplace(memory_, header.kind, header.key);
  }
  write_record_header(*writer_, header);
  first_batch_ = writer_->size();
}

void RecordWriter::commit() {
  writer_->commit();
  if (!destination_.path_) destination_.memory_ = Ciphertext::from_bytes(std::move(memory_));
}

}  // namespace api

Ciphertext::Ciphertext(api::RecordFile file)
    : file_(std::make_shared<const api::RecordFile>(std::move(file))) {}

Ciphertext Ciphertext::load(const std::string& path) {
  return Ciphertext(api::RecordFile(files::Reader(path)));
}

Ciphertext Ciphertext::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  return Ciphertext(api::RecordFile(files::Reader(std::move(bytes), name)));
}

void Ciphertext::save(const std::string& path, bool force) const {
  api::save_copy(api::whole_file(*file_), path, force);
}

std::vector<uint8_t> Ciphertext::to_bytes() const { return api::whole_file(*file_).contents().bytes(); }

uint64_t Ciphertext::records() const { return file_->header().records; }

const std::vector<Field>& Ciphertext::fields() const { return file_->header().fields; }

const std::vector<uint64_t>& Ciphertext::skipped_rows() const { return file_->header().skipped; }

Ciphertext Destination::ciphertext() const {
  if (path_) return Ciphertext::load(*path_);
  if (!memory_) throw FileError("nothing has been written to this destination");
  return *memory_;
}

}  // namespace lutra
