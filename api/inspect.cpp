#include "api/backends.h"
#include "api/fields.h"
#include "api/object_file.h"
#include "api/parameters.h"
#include "api/records/checkpoint.h"
#include "api/sealed/file.h"
#include "api/trustees/files.h"
#include "lutra/reports.h"
#include "runtime/keys.h"
#include "runtime/trustees/sharing.h"

namespace lutra {
namespace {

namespace lhe = runtime::lhe;

using api::describe_parameters;

void count_quorum(const Quorum& quorum, FileInfo& info) {
  info.counts.insert(info.counts.end(), {{"trustees", quorum.trustees}, {"quorum", quorum.needed}});
}

void inspect_trustee_key(files::Reader& reader, FileInfo& info) {
  const auto share = runtime::trustees::Share::read(reader);
  info.counts = {{"trustee", share.trustee()}};
  count_quorum(share.quorum(), info);
}

void inspect_release(const files::Reader& reader, FileInfo& info) {
  const api::ReleaseFile file(reader);
  const api::RecordHeader& result = file.header().result;
  info.parameters = {describe_parameters(result.parameters)};
  info.counts = {{"records", result.records}};
  count_quorum(file.header().quorum, info);
  info.fields = {{"outputs", result.fields}};
}

void inspect_part(const files::Reader& reader, FileInfo& info) {
  const api::PartFile file(reader);
  info.counts = {{"trustee", file.header().trustee}};
  count_quorum(file.header().quorum, info);
}

void inspect_server_key(files::Reader& reader, FileInfo& info) {
  if (const auto quorum = runtime::ServerKey::quorum(reader)) count_quorum(*quorum, info);
  for (const auto& section : runtime::ServerKey::sections(reader)) info.backends.push_back(section.backend);
  info.parameters = {describe_parameters(lhe::read_parameters(reader))};
}

void inspect_object(files::Reader& reader, FileInfo& info) {
  const isa::Object object = api::read_object(reader);
  info.counts = {{"instructions", object.code.size()}};
  info.fields = {{"inputs", api::fields_of(object, api::is_secret_input)},
                 {"public", api::fields_of(object, api::is_public_input)},
                 {"outputs", api::fields_of(object, api::is_output)}};
}

void inspect_records(const files::Reader& reader, FileInfo& info) {
  const api::RecordFile file(reader);
  const api::RecordHeader& header = file.header();
  info.parameters = {describe_parameters(header.parameters)};
  info.counts = {{"records", header.records}};
  info.fields = {{header.kind == files::Kind::Result ? "outputs" : "inputs", header.fields}};
}

void inspect_checkpoint(files::Reader& reader, FileInfo& info) {
  const api::Checkpoint checkpoint = api::read_checkpoint(reader);
  info.parameters = {describe_parameters(checkpoint.parameters)};
  uint64_t finished = checkpoint.finished;
  uint64_t steps = 0;
  for (const api::Group& group : checkpoint.groups) {
    if (group.is_finished()) finished += group.records;
    if (const auto* snapshot = std::get_if<vm::Snapshot>(&group.work)) steps += snapshot->steps;
  }
  info.counts = {{"records", checkpoint.records}, {"finished_records", finished}, {"steps", steps}};
  info.fields = {{"outputs", checkpoint.fields}};
}

}  // namespace

std::vector<ParameterSet> parameter_sets() {
  std::vector<ParameterSet> sets = api::describe_table_backends();
  sets.insert(sets.begin(), describe_parameters(lhe::default_parameters()));
  return sets;
}

FileInfo inspect(const std::string& path) {
  using files::Kind;
  files::Reader reader(path);
  FileInfo info = {.kind = std::string(files::info_of(reader.kind())->name),
                   .version = reader.version(),
                   .bytes = reader.contents().size(),
                   .key_identity = reader.kind() == Kind::Object ? "" : files::to_hex(reader.key())};
  switch (reader.kind()) {
    case Kind::SecretKey:
      info.parameters = {describe_parameters(runtime::SecretKey::read(reader).parameters())};
      break;
    case Kind::PublicKey:
      info.parameters = {describe_parameters(runtime::PublicKey::read(reader).parameters())};
      break;
    case Kind::ServerKey:
      inspect_server_key(reader, info);
      break;
    case Kind::TrusteeKey:
      inspect_trustee_key(reader, info);
      break;
    case Kind::Release:
      inspect_release(reader, info);
      break;
    case Kind::Part:
      inspect_part(reader, info);
      break;
    case Kind::Object:
      inspect_object(reader, info);
      break;
    case Kind::Inputs:
    case Kind::Result:
      inspect_records(reader, info);
      break;
    case Kind::Checkpoint:
      inspect_checkpoint(reader, info);
      break;
    case Kind::SealedProgram:
      info.parameters = {describe_parameters(api::inspect_sealed(reader, info))};
      break;
  }
  return info;
}

}  // namespace lutra
