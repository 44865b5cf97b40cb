#include "tests/fuzz/targets/targets.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>

#include "api/fields.h"
#include "api/object_file.h"
#include "api/records/checkpoint.h"
#include "api/records/grouper.h"
#include "isa/instructions.h"
#include "lutra/lutra.h"
#include "tests/vm/support/harness.h"
#include "vm/trace/check.h"

namespace lutra::fuzz {
namespace {

using files::Kind;

constexpr uint64_t kMaxSteps = 2000;
/// Planning is slow under the sanitisers, so only short programs with few variables get that far.
constexpr uint64_t kMaxPlannedSteps = 24;
constexpr uint64_t kMaxPlannedElements = 64;

/// An input, for the readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : descriptor_(::memfd_create("input", MFD_CLOEXEC)) {
    if (::write(descriptor_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_.get()); }

 private:
  files::Descriptor descriptor_;
};

void expect(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

std::string fixture(const char* name) {
  return fmt::format("{}/tests/files/fixtures/1/{}", LUTRA_SOURCE_DIR, name);
}

const Machine& machine() {
  static const Machine shared({.threads = 1, .max_steps = kMaxSteps, .warn = [](std::string_view) {}});
  return shared;
}

void print_outcome(const Outcome& outcome) {
  for (const Format format : {Format::Text, Format::Json, Format::Csv}) to_string(outcome, format);
}

bool is_worth_planning(const isa::Object& object, const vm::Memory& publics) {
  uint64_t elements = 0;
  for (const isa::Variable& variable : object.variables) elements += variable.length;
  return vm::check(object, publics, kMaxSteps) <= kMaxPlannedSteps && elements <= kMaxPlannedElements;
}

/// What assembles must load again as an object, and its plan must give what the interpreter gives.
void take_source(std::string_view input) {
  const vm::testing::Trial trial((std::string(input)));
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, Kind::Object, {});
  api::write_object(writer, trial.object);
  writer.commit();
  try {
    files::Reader reader(std::move(bytes), "the object");
    api::read_object(reader);
  } catch (const FileError& error) {
    throw std::logic_error(error.what());
  }
  const bool plans = is_worth_planning(trial.object, trial.job.publics);
  const vm::testing::Outcome outcome = trial.interpret();
  expect(!plans || trial.run_clear() == outcome, "the plan and the interpreter differ");
}

void simulate(const Values& values) {
  static const Program program = Program::assemble(R"(
      .input  u8 a, v[3]
      .state  i16 w[2]
      .state  q8.8 x
      .public i8 A
      .inout  u64 cents
      .inout  f32 m[2][2]
      .inout  bool on
      .inout  char orders[2].who[3]
      .inout  u8 orders[2].size
      .scale  cents, 0.01
      .clamp  cents
      .labels orders.size, "small", "large")");
  machine().simulate(program, values, print_outcome);
}

/// The format is told by the first character, since the file's name has no suffix.
void take_values(std::string_view input) {
  const MemoryFile file(input);
  const TableOptions lenient = {Values().set("cents", 0).entries(), true, ','};
  for (const Values& values : {Values().add_file(file.path()), Values().add_columns(file.path())}) {
    try {
      simulate(Values(values).set_table_options(lenient));
    } catch (const ValueError& error) {
      expect(*error.what() != '\0', "a refusal has no message");
    }
  }
  simulate(Values().add_file(file.path()));
}

/// A line is one argument.
void take_arguments(std::string_view input) {
  Values values;
  for (const std::string_view line : api::split_lines(input)) values.parse(line);
  simulate(values);
}

/// Inspects the file as it is, which tries the container's checks, and returns it repaired.
MemoryFile open_repaired(std::string_view input, std::initializer_list<Kind> kinds) {
  try {
    files::Reader({input.begin(), input.end()}, "the input").expect_kind(kinds);
  } catch (const FileError& error) {
    expect(std::string_view(error.what()).starts_with("the input: "), "a refusal does not name its file");
  }
  MemoryFile file(repaired(input));
  files::Reader(file.path()).expect_kind(kinds);
  to_json(inspect(file.path()));
  return file;
}

void take_key(std::string_view input) {
  const MemoryFile file = open_repaired(input, {Kind::SecretKey, Kind::PublicKey, Kind::ServerKey});
  if (files::peek_kind(file.path()) == Kind::ServerKey) {
    machine().load_server_key(file.path());
  } else {
    load_encryption_key(file.path());
  }
}

void take_object(std::string_view input) {
  const Program program = Program::load(open_repaired(input, {Kind::Object}).path());
  const isa::Object& object = program.object();
  for (const isa::Instruction& instruction : object.code) isa::disassemble(object, instruction);
  Values values;
  for (const Field& field : api::fields_of(object, api::is_input))
    values.set(field.name, std::vector(field.length, 1.0));
  machine().simulate(program, values, print_outcome, {.trace = [](std::string_view) {}});
  if (is_worth_planning(object, api::publics_of(object, api::RecordStream(object, values, {}).next()))) {
    machine().cost(program, values);
  }
}

const isa::Object& fixture_object() {
  static const Program program = Program::load(fixture("program.lobj"));
  return program.object();
}

/// Goes as far as a run can with no server key: the file is decrypted, joined and planned for.
void take_records(std::string_view input) {
  static const SecretKey secret = SecretKey::load(fixture("secret.key"));
  const std::vector inputs = {Ciphertext::load(open_repaired(input, {Kind::Inputs, Kind::Result}).path())};
  const api::RecordHeader& header = inputs[0].file().header();
  if (header.kind == Kind::Result) machine().decrypt(secret, inputs[0], print_outcome);
  const Values none;
  api::RecordStream publics(fixture_object(), none, {api::Need::Refused, api::Need::Required});
  const api::JoinedRecord record = api::Joiner(fixture_object(), inputs, publics, false, {}).next();
  vm::estimate(api::make_job(fixture_object(), record.publics, record.layouts, machine().options()),
               header.parameters);
}

void take_checkpoint(std::string_view input) {
  static const Program program = Program::load(fixture("branches.lobj"));
  files::Reader reader(open_repaired(input, {Kind::Checkpoint}).path());
  const api::Checkpoint checkpoint = api::read_checkpoint(reader);
  const isa::Object& object = program.object();
  const vm::Job job = api::make_job(object, vm::Memory(object.variables.size()), {vm::fresh_layout(object)},
                                    machine().options());
  for (const api::Group& group : checkpoint.groups) {
    if (const auto* snapshot = std::get_if<vm::Snapshot>(&group.work)) {
      vm::Plans(job, vm::testing::noise()).resume(snapshot->steps, snapshot->bundle.noise());
    }
  }
}

/// A mutated file stands in for its own kind, among the fixtures of a release that opens.
void take_trustees(std::string_view input) {
  static const std::string folder = LUTRA_SOURCE_DIR "/tests/trustees/fixtures/1/";
  static const TrusteeKey first = TrusteeKey::load(folder + "trustee-1.key");
  static const TrusteeKey second = TrusteeKey::load(folder + "trustee-2.key");
  const MemoryFile file = open_repaired(input, {Kind::TrusteeKey, Kind::Release, Kind::Part});
  const Kind kind = *files::peek_kind(file.path());
  const Release release = Release::load(kind == Kind::Release ? file.path() : folder + "result.release");
  const Part part =
      kind == Kind::Part
          ? Part::load(file.path())
          : machine().approve(kind == Kind::TrusteeKey ? TrusteeKey::load(file.path()) : first, release);
  machine().combine(release, {part, machine().approve(second, release)}, print_outcome);
}

void take_sealed(std::string_view input) { open_repaired(input, {Kind::SealedProgram}); }

}  // namespace

std::span<const Target> targets() {
  static constexpr Target kTargets[] = {
      {"assembler", take_source}, {"json", take_values},
      {"csv", take_values},       {"arguments", take_arguments},
      {"key", take_key},          {"object", take_object},
      {"records", take_records},  {"checkpoint", take_checkpoint},
      {"sealed", take_sealed},    {"trustees", take_trustees},
  };
  return kTargets;
}

bool feed(const Target& target, std::string_view input) {
  try {
    target.take(input);
    return true;
  } catch (const Error& error) {
    expect(*error.what() != '\0', "a refusal has no message");
    return false;
  }
}

std::string repaired(std::string_view file) {
  files::Header header;
  if (file.size() < sizeof header + sizeof(files::Digest)) return std::string(file);
  std::memcpy(&header, file.data(), sizeof header);
  header.magic = files::kMagic;
  header.payload_bytes = file.size() - sizeof header - sizeof(files::Digest);
  std::vector<files::Digest> chunks;
  const std::string_view payload = file.substr(sizeof header, header.payload_bytes);
  for (size_t start = 0; start < payload.size(); start += files::kChunkBytes) {
    const std::string_view chunk = payload.substr(start, files::kChunkBytes);
    chunks.push_back(files::digest_of(files::bytes_of(chunk.data(), chunk.size())));
  }
  std::string bytes(file);
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(files::checksum_of(header, chunks), bytes.end() - sizeof(files::Digest));
  return bytes;
}

}  // namespace lutra::fuzz
