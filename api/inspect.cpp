#include <cmath>

#include "api/fields.h"
#include "api/object_file.h"
#include "api/records/checkpoint.h"
#include "lutra/reports.h"
#include "runtime/core/variance.h"
#include "runtime/keys.h"
#include "runtime/lhe/noise.h"

namespace lutra {
namespace {

namespace lhe = runtime::lhe;

/// What is claimed for keys on or above the security line, which is fitted a few bits higher.
constexpr double kSecurityBits = 128;

ParameterSet describe_parameters(const lhe::Parameters& parameters) {
  constexpr unsigned kRingDimension = (lhe::kPolynomials - 1) * lhe::kDegree;
  const double ring_margin = parameters.ring_log2_sigma - runtime::secure_log2_sigma(kRingDimension, 64);
  const double small_margin =
      parameters.small_log2_sigma - runtime::secure_log2_sigma(parameters.small_dimension, 32);
  const lhe::NoiseModel model = lhe::noise_model(parameters);
  ParameterSet set = {.name = parameters == lhe::default_parameters() ? "lhe-128" : "lhe-custom",
                      .backend = Backend::Lhe,
                      .security_bits = ring_margin >= 0 && small_margin >= 0 ? kSecurityBits : 0,
                      .log2_failure = model.log2_failure(model.limit),
                      .values = {{"ring_degree", lhe::kDegree},
                                 {"ring_rank", lhe::kPolynomials - 1},
                                 {"ring_log2_sigma", parameters.ring_log2_sigma},
                                 {"ring_log2_sigma_margin", ring_margin},
                                 {"small_dimension", parameters.small_dimension},
                                 {"small_log2_sigma", parameters.small_log2_sigma},
                                 {"small_log2_sigma_margin", small_margin},
                                 {"key_bits_a_step", parameters.paired ? 2 : 1},
                                 {"cmuxes_between_refreshes", std::floor(model.limit / model.cmux)}}};
  const auto add_gadget = [&](const std::string& name, const runtime::Gadget& gadget) {
    set.values.emplace_back(name + "_base", gadget.base);
    set.values.emplace_back(name + "_levels", gadget.levels);
  };
  add_gadget("key_switch", parameters.key_switch);
  add_gadget("rotation", parameters.rotation);
  add_gadget("rotation_body", parameters.rotation_body);
  add_gadget("trace", parameters.trace);
  add_gadget("expansion", parameters.expansion);
  add_gadget("scheme_switch", parameters.scheme_switch);
  add_gadget("selector", parameters.selector);
  return set;
}

void inspect_server_key(files::Reader& reader, FileInfo& info) {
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
  info.counts = {{"records", checkpoint.records},
                 {"finished_records", checkpoint.finished},
                 {"steps", checkpoint.snapshot ? checkpoint.snapshot->steps : 0}};
  info.fields = {{"outputs", checkpoint.fields}};
}

}  // namespace

std::vector<ParameterSet> parameter_sets() { return {describe_parameters(lhe::default_parameters())}; }

FileInfo inspect(const std::string& path) {
  using files::Kind;
  files::Reader reader(path);
  FileInfo info = {.kind = std::string(files::info_of(reader.kind())->name),
                   .version = reader.version(),
                   .bytes = reader.contents().bytes().size(),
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
      break;
  }
  return info;
}

}  // namespace lutra
