#include "api/records/checkpoint.h"

#include <cmath>

#include "runtime/lhe/noise.h"

namespace lutra::api {
namespace {

Backend read_backend(files::Reader& reader) {
  return reader.read_enum(static_cast<Backend>(kBackendNames.size() - 1), "a backend is unknown");
}

void write_work(files::Writer& writer, const vm::Work& work) {
  writer.write<uint64_t>(work.blind_rotations);
  writer.write<uint64_t>(work.cmuxes);
  writer.write<double>(work.seconds);
}

vm::Work read_work(files::Reader& reader) {
  const vm::Work work = {reader.read<uint64_t>(), reader.read<uint64_t>(), reader.read<double>()};
  reader.require(std::isfinite(work.seconds) && work.seconds >= 0, "a time is out of range");
  return work;
}

void write_report(files::Writer& writer, const vm::Report& report) {
  write_work(writer, report.total);
  writer.write<uint64_t>(report.conversions);
  writer.write<double>(report.log2_failure);
  writer.write<uint32_t>(report.nodes.size());
  for (const auto& [backend, count] : report.nodes) {
    writer.write<Backend>(backend);
    writer.write<uint64_t>(count);
  }
  writer.write<uint32_t>(report.lines.size());
  for (const auto& [line, work] : report.lines) {
    writer.write<uint32_t>(line);
    write_work(writer, work);
  }
}

vm::Report read_report(files::Reader& reader) {
  vm::Report report;
  report.total = read_work(reader);
  report.conversions = reader.read<uint64_t>();
  report.log2_failure = reader.read<double>();
  reader.require(report.log2_failure <= 0, "a probability is out of range");
  for (uint32_t left = reader.read_count(1); left > 0; --left) {
    const Backend backend = read_backend(reader);
    report.nodes[backend] = reader.read<uint64_t>();
  }
  for (uint32_t left = reader.read_count(1); left > 0; --left) {
    const auto line = reader.read<uint32_t>();
    report.lines[line] = read_work(reader);
  }
  return report;
}

vm::Snapshot read_snapshot(files::Reader& reader, const runtime::lhe::Parameters& parameters) {
  vm::Snapshot snapshot = {reader.read<uint64_t>(), reader.read<uint32_t>(),
                           runtime::lhe::Bundle::read(reader), read_report(reader)};
  snapshot.facts = reader.version() >= 2 && reader.read_flag();
  reader.require(!snapshot.bundle.fresh(), "a ciphertext is of the wrong kind");
  reader.require(snapshot.bundle.noise() <= runtime::lhe::noise_model(parameters).limit,
                 "a noise bound is too large");
  return snapshot;
}

void write_group(files::Writer& writer, const Group& group) {
  writer.write<uint64_t>(group.first);
  writer.write<uint32_t>(group.records);
  writer.write_flag(group.is_finished());
  if (group.is_finished()) return write_batch(writer, std::get<Batch>(group.work));
  const auto& snapshot = std::get<vm::Snapshot>(group.work);
  writer.write<uint64_t>(snapshot.steps);
  writer.write<uint32_t>(snapshot.bytes);
  snapshot.bundle.write(writer);
  write_report(writer, snapshot.report);
  writer.write_flag(snapshot.facts);
}

/// The group that follows those that `checkpoint` has so far.
Group read_group(files::Reader& reader, const Checkpoint& checkpoint) {
  Group group = {reader.read<uint64_t>(), reader.read<uint32_t>()};
  const auto& before = checkpoint.groups;
  const uint64_t start = before.empty() ? checkpoint.finished : before.back().first + before.back().records;
  reader.require(group.first >= start && group.first < checkpoint.records && group.records >= 1 &&
                     group.records <= std::min<uint64_t>(kMaxBatchRecords, checkpoint.records - group.first),
                 "its records under way are out of range");
  if (reader.read_flag()) {
    group.work = read_batch(reader, checkpoint.fields, true, checkpoint.parameters);
    reader.require(std::get<Batch>(group.work).records == group.records, "a count of records is wrong");
  } else {
    group.work = read_snapshot(reader, checkpoint.parameters);
  }
  reader.require(!checkpoint.identity.fold || (group.first == checkpoint.finished && !group.is_finished()),
                 "a fold has records under way out of turn");
  return group;
}

}  // namespace

void write_checkpoint(files::Writer& writer, const Checkpoint& checkpoint) {
  runtime::lhe::write_parameters(writer, checkpoint.parameters);
  write_fields(writer, checkpoint.fields);
  const RunIdentity& identity = checkpoint.identity;
  for (const files::Digest& digest : {identity.program, identity.publics, identity.inputs})
    writer.write_span(digest);
  writer.write<Backend>(identity.backend);
  writer.write_flag(identity.optimise);
  writer.write_flag(identity.fold);
  writer.write<uint64_t>(checkpoint.records);
  writer.write<uint64_t>(checkpoint.finished);
  write_report(writer, checkpoint.report);
  writer.write<uint32_t>(checkpoint.groups.size());
  for (const Group& group : checkpoint.groups) write_group(writer, group);
}

Checkpoint read_checkpoint(files::Reader& reader) {
  Checkpoint checkpoint{runtime::lhe::read_parameters(reader), read_fields(reader)};
  RunIdentity& identity = checkpoint.identity;
  for (files::Digest* digest : {&identity.program, &identity.publics, &identity.inputs})
    reader.read_span(*digest);
  identity.backend = read_backend(reader);
  identity.optimise = reader.read_flag();
  identity.fold = reader.read_flag();
  checkpoint.records = reader.read<uint64_t>();
  checkpoint.finished = reader.read<uint64_t>();
  reader.require(checkpoint.finished < checkpoint.records, "its count of finished records is out of range");
  checkpoint.report = read_report(reader);
  for (uint32_t left = reader.read_count(1); left > 0; --left)
    checkpoint.groups.push_back(read_group(reader, checkpoint));

  uint64_t found = 0;
  for (files::Reader rest = reader; rest.remaining() > 0;) {
    found += read_batch(rest, checkpoint.fields, true, checkpoint.parameters).records;
  }
  reader.require(found == (identity.fold ? std::min<uint64_t>(checkpoint.finished, 1) : checkpoint.finished),
                 "its count of finished records is wrong");
  return checkpoint;
}

const char* difference_between(const files::Reader& reader, const Checkpoint& found,
                               const Checkpoint& wanted) {
  const RunIdentity& was = found.identity;
  const RunIdentity& is = wanted.identity;
  if (was.program != is.program) return "a different program";
  if (was.inputs != is.inputs) return "different input files";
  if (was.publics != is.publics) return "different public values";
  if (was.backend != is.backend || was.optimise != is.optimise || was.fold != is.fold)
    return "a different --backend, -O or --fold";
  reader.require(found.parameters == wanted.parameters && found.fields == wanted.fields &&
                     found.records == wanted.records,
                 "it does not fit the run that it names");
  return nullptr;
}

}  // namespace lutra::api
