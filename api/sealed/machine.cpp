// What a machine does with sealed programs. To the rest of the library, the interpreter is an ordinary
// program, and the sealed program one of its input files.
#include "lutra/machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/fields.h"
#include "api/keys.h"
#include "api/object_file.h"
#include "api/records/checkpoint.h"
#include "api/records/grouper.h"
#include "api/sealed/file.h"
#include "api/version_1.h"
#include "lutra/error.h"
#include "sealed/image.h"
#include "sealed/interpreter.h"
#include "sealed/simulator.h"
#include "sealed/translate.h"
#include "vm/trace/check.h"

namespace lutra {
namespace {

using sealed::Mode;

std::string tag_of(const files::Reader& file) {
  return "_" + files::to_hex(std::span(file.checksum()).first(8));
}

bool has_field(const Ciphertext& input, std::string_view start) {
  return std::ranges::any_of(input.fields(),
                             [&](const Field& field) { return field.name.starts_with(start); });
}

/// The result to go on from, if that is what is asked. Beside other files, a result with `.state` feeds a new
/// run.
const Ciphertext* find_resumed(const api::SealedFile& file, const std::vector<Ciphertext>& inputs) {
  const bool has_state = std::ranges::any_of(file.interface, isa::is_state, &isa::Variable::storage);
  if (has_state && inputs.size() > 1) return nullptr;
  const Ciphertext* found = nullptr;
  for (const Ciphertext& input : inputs) {
    if (!has_field(input, std::string(sealed::kSavedName) + tag_of(file.reader))) continue;
    if (found) throw ValueError(file.reader.name() + ": a run can go on from only one result");
    found = &input;
  }
  return found;
}

/// The image as an input file. Its zeros are the status that a fold starts from. It is written as
/// version 1 wrote it, since a checkpoint holds its checksum.
Ciphertext image_as_input(const api::SealedFile& file, const sealed::Setting& setting) {
  const sealed::Image image(file.size_class);
  std::vector<Field> fields;
  fields.reserve(image.variables.size());
  for (const isa::Variable& variable : image.variables) fields.push_back(api::field_of(variable));
  if (setting.mode == Mode::Fold) fields.back().name = std::string(sealed::kStatusName) + setting.tag;
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Result, file.reader.key());
  runtime::lhe::write_parameters(writer, file.parameters);
  api::write_fields(writer, fields);
  writer.write<uint64_t>(1);
  api::write_batch(writer, {1, image.layout, file.image});
  writer.commit();
  api::stamp_as_version_1(bytes);
  return Ciphertext::from_bytes(std::move(bytes), file.reader.name());
}

/// Why a file that lacks inputs was not taken as a run to go on from.
std::string explain_missing(const std::vector<Ciphertext>& inputs, const sealed::Setting& setting) {
  if (inputs.size() != 1 || setting.mode != Mode::Start || !has_field(inputs[0], sealed::kStatusName) ||
      has_field(inputs[0], std::string(sealed::kSavedName) + setting.tag)) {
    return "";
  }
  return fmt::format("; a run cannot go on from {}, which comes from a fold or from another sealed file",
                     inputs[0].file().reader().name());
}

/// A checkpoint is resumed by the interpreter that made it, which may be one that does not wipe.
isa::Object interpreter_for(const sealed::Interface& interface, sealed::Setting setting,
                            const std::string& checkpoint) {
  if (files::peek_kind(checkpoint) == files::Kind::Checkpoint) {
    files::Reader reader(checkpoint);
    setting.wipes = false;
    isa::Object earlier = sealed::make_interpreter(interface, setting);
    if (api::read_checkpoint(reader).identity.program == api::digest_of(earlier)) return earlier;
    setting.wipes = true;
  }
  return sealed::make_interpreter(interface, setting);
}

/// With public inputs, what the language refuses depends on values that are not known yet.
sealed::Bytecode checked_bytecode(const Program& program, SizeClass least, uint64_t max_steps) {
  const isa::Object& object = program.object();
  if (!object.default_bound) {
    sealed::Bytecode bytecode = sealed::translate(object, least);
    if (program.public_inputs().empty()) vm::check(object, vm::Memory(object.variables.size()), max_steps);
    return bytecode;
  }
  if (!program.public_inputs().empty()) {
    throw ProgramError(
        object.files.front().name +
        ": cannot seal it with a default bound, since its public inputs decide which loops take "
        "that; give each loop a bound of its own");
  }
  vm::Memory given;
  for (const isa::Variable& variable : object.variables)
    given.emplace_back(isa::is_secret_input(variable.storage) ? variable.length : 0);
  return sealed::translate(object, least, vm::check_record(object, given, max_steps));
}

Outcome outcome_of_run(const sealed::Interface& interface, const sealed::Simulator::Run& run, uint64_t record,
                       uint64_t records) {
  Outcome outcome{record, records};
  if (run.fault == sealed::kUnfinished)
    throw ProgramError(fmt::format("sealed, the program goes past the limit of {} cycles", kMaxCycles));
  if (run.fault) outcome.fault = {*run.fault, fmt::format("the program faulted at line {}", *run.fault)};
  for (size_t index = 0; index < interface.size(); ++index) {
    if (!api::is_output(interface[index].storage)) continue;
    const std::span elements = run.variables[index];
    outcome.outputs.push_back(
        api::decode(api::field_of(interface[index]), run.fault ? elements.first(0) : elements));
  }
  return outcome;
}

}  // namespace

SealedProgram Machine::seal(const Program& program, const EncryptionKey& key, SizeClass least) const {
  const sealed::Bytecode bytecode = checked_bytecode(program, least, options_.max_steps);
  return SealedProgram::from_bytes(in_arena([&] { return api::write_sealed(bytecode, key); }));
}

Statistics Machine::run(const SealedProgram& program, const Cycles& cycles, const ServerKey& key,
                        const std::vector<Ciphertext>& inputs, const Values& public_values,
                        Destination& destination, const RunOptions& options) const {
  const api::SealedFile& file = program.file();
  if (cycles.count < 1 || cycles.count > kMaxCycles)
    throw ValueError(fmt::format("a run takes from 1 to {} cycles, not {}", kMaxCycles, cycles.count));
  file.reader.expect_key(key.material().key.id(), key.name());
  if (options.fold) api::require_state(program.interface().object());

  const Ciphertext* resumed = cycles.restart || options.fold ? nullptr : find_resumed(file, inputs);
  sealed::Setting setting = {file.size_class, resumed ? Mode::Resume : Mode::Start, cycles.count,
                             tag_of(file.reader)};
  if (options.fold) {
    // No input can hold a name that is made from its own checksum, so an earlier fold's status stays apart.
    setting.mode = Mode::Fold;
    for (const Ciphertext& input : inputs) setting.tag += tag_of(input.file().reader());
  }
  std::vector<Ciphertext> joined = resumed ? std::vector{*resumed} : inputs;
  joined.push_back(image_as_input(file, setting));
  if (resumed && options_.warn)
    options_.warn(fmt::format("{}: going on from this result", resumed->file().reader().name()));

  Machine unlimited = *this;
  unlimited.options_.max_steps = UINT64_MAX;
  try {
    Statistics statistics =
        unlimited.run(Program(interpreter_for(file.interface, setting, options.checkpoint)), key, joined,
                      resumed ? Values() : public_values, destination, options);
    statistics.lines.clear();
    return statistics;
  } catch (const ValueError& error) {
    throw ValueError(error.what() + explain_missing(inputs, setting));
  }
}

SealedSimulation Machine::simulate_sealed(const Program& program, const Values& values,
                                          const OutcomeSink& sink, const SimulateOptions& options,
                                          SizeClass least) const {
  const isa::Object& object = program.object();
  const sealed::Bytecode bytecode = checked_bytecode(program, least, options_.max_steps);
  // The refusals, warnings and trace are those of the source.
  SealedSimulation found = {bytecode.size_class, 0,
                            simulate(program, values, [](const Outcome&) {}, options)};

  const sealed::Simulator simulator(bytecode);
  api::RecordStream records(object, values, {.fold = options.fold});
  sealed::Simulator::Run last;
  for (uint64_t record = 0; record < records.count() && !(options.fold && last.fault); ++record) {
    if (options.stop.stop_requested()) throw Stopped("the simulation was stopped");
    vm::Memory inputs = sealed::shared_part(object, records.next().elements);
    for (size_t index = 0; options.fold && index < last.variables.size(); ++index) {
      if (isa::is_state(bytecode.interface[index].storage)) inputs[index] = last.variables[index];
    }
    last = simulator.run(inputs);
    found.cycles = std::max(found.cycles, last.cycles);
    if (!options.fold) sink(outcome_of_run(bytecode.interface, last, record, records.count()));
  }
  if (options.fold) sink(outcome_of_run(bytecode.interface, last, 0, 1));
  return found;
}

}  // namespace lutra
