#include "api/trustees/files.h"

#include <algorithm>

#include "api/fields.h"
#include "api/sealed/status.h"
#include "runtime/trustees/sharing.h"
#include "sealed/interpreter.h"

namespace lutra {
namespace api {
namespace {

namespace trustees = runtime::trustees;

void expect_exactly(const files::Reader& reader, uint64_t count, uint64_t bytes_each) {
  reader.expect_room(count, bytes_each);
  reader.require(count * bytes_each == reader.remaining(), "data is left over at the end");
}

}  // namespace

vm::Layout ReleaseHeader::layout(bool with_fault) const {
  vm::Layout layout;
  for (uint32_t index = 0; index < result.fields.size(); ++index) {
    const Field& field = result.fields[index];
    layout.placements.push_back({index, 0, field.length, layout.bytes});
    layout.bytes += field.length * bytes_per_element(field.type);
  }
  if (with_fault) {
    layout.fault = layout.bytes;
    layout.bytes += vm::kFaultBytes;
  }
  return layout;
}

uint64_t ReleaseHeader::digits() const {
  const uint64_t faults = std::ranges::count(has_fault, 1);
  return kDigitsPerByte * (result.records * layout(false).bytes + faults * vm::kFaultBytes);
}

void ReleaseHeader::write(files::Writer& writer) const {
  write_record_header(writer, result);
  trustees::write_quorum(writer, quorum);
  writer.write_span(has_fault);
}

void write_digit(files::Writer& writer, const trustees::WideDigit& digit) {
  writer.write_span(digit.mask);
  writer.write_span(digit.bodies);
}

void read_digit(files::Reader& reader, trustees::WideDigit& digit) {
  reader.read_span(digit.mask);
  reader.read_span(digit.bodies);
}

trustees::WordPair read_bodies(files::Reader& reader) {
  reader.take(sizeof(trustees::WidePolynomial));
  return {reader.read<uint64_t>(), reader.read<uint64_t>()};
}

ReleaseFile::ReleaseFile(files::Reader reader) : reader_(std::move(reader)) {
  reader_.expect_kind({files::Kind::Release});
  header_ = {read_record_header(reader_), trustees::read_quorum(reader_)};
  const uint64_t records = header_.result.records;
  reader_.require(records > 0, "its count of records is wrong");
  // Whatever is opened, a trustee must be shown.
  const auto is_hidden = [](const Field& field) {
    return sealed::is_own_name(field.name) && !is_status(field);
  };
  reader_.require(std::ranges::none_of(header_.result.fields, is_hidden), "it holds more than outputs");
  reader_.expect_room(records, 1 + uint64_t{header_.layout(false).bytes});
  for (uint64_t record = 0; record < records; ++record)
    header_.has_fault.push_back(reader_.read_flag() ? 1 : 0);
  expect_exactly(reader_, header_.digits(), sizeof(trustees::WideDigit));
}

void PartHeader::write(files::Writer& writer) const {
  trustees::write_quorum(writer, quorum);
  writer.write<uint8_t>(trustee);
  writer.write_span(release);
  writer.write<uint64_t>(digits);
}

PartFile::PartFile(files::Reader reader) : reader_(std::move(reader)) {
  reader_.expect_kind({files::Kind::Part});
  header_.quorum = trustees::read_quorum(reader_);
  header_.trustee = trustees::read_trustee(reader_, header_.quorum);
  reader_.read_span(header_.release);
  header_.digits = reader_.read<uint64_t>();
  expect_exactly(reader_, header_.digits,
                 trustees::pieces_of(header_.quorum, header_.trustee).size() * sizeof(trustees::WordPair));
}

}  // namespace api

Release::Release(api::ReleaseFile file) : file_(std::make_shared<const api::ReleaseFile>(std::move(file))) {}

Release Release::load(const std::string& path) { return Release(api::ReleaseFile(files::Reader(path))); }

Release Release::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  return Release(api::ReleaseFile(files::Reader(std::move(bytes), name)));
}

void Release::save(const std::string& path, bool force) const {
  api::save_copy(file_->reader(), path, force);
}

std::vector<uint8_t> Release::to_bytes() const { return file_->reader().contents().bytes(); }

uint64_t Release::records() const { return file_->header().result.records; }

std::vector<Field> Release::outputs() const {
  std::vector<Field> fields = file_->header().result.fields;
  std::erase_if(fields, api::is_status);
  return fields;
}

const std::vector<uint64_t>& Release::skipped_rows() const { return file_->header().result.skipped; }

Part::Part(api::PartFile file) : file_(std::make_shared<const api::PartFile>(std::move(file))) {}

Part Part::load(const std::string& path) { return Part(api::PartFile(files::Reader(path))); }

Part Part::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  return Part(api::PartFile(files::Reader(std::move(bytes), name)));
}

void Part::save(const std::string& path, bool force) const { api::save_copy(file_->reader(), path, force); }

std::vector<uint8_t> Part::to_bytes() const { return file_->reader().contents().bytes(); }

unsigned Part::trustee() const { return file_->header().trustee; }

}  // namespace lutra
