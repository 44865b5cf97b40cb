#include "api/records/exchange.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/fields.h"
#include "api/keys.h"
#include "api/records/grouper.h"
#include "lutra/error.h"

namespace lutra::api {

std::vector<std::map<std::string, std::string>> public_records(const Program& program, const Values& values) {
  const isa::Object& object = program.object();
  RecordStream stream(object, values, {Need::Refused, Need::Required});
  std::vector<std::map<std::string, std::string>> records(stream.count());
  for (auto& record : records) {
    const vm::Memory publics = publics_of(object, stream.next());
    for (size_t index = 0; index < publics.size(); ++index) {
      if (publics[index].empty()) continue;
      const isa::Variable& variable = object.variables[index];
      std::string& text = record[variable.name] = "hex:";
      for (const uint64_t bits : publics[index])
        text += fmt::format("{:0{}x}", bits, 2 * bytes_per_element(variable.type));
    }
  }
  return records;
}

std::vector<std::string> check_inputs(const Program& program, const std::vector<Ciphertext>& inputs,
                                      const Values& public_values, bool fold) {
  std::vector<std::string> warnings;
  const MessageSink warn = [&](std::string_view text) { warnings.emplace_back(text); };
  if (fold) require_state(program.object());
  RecordStream publics(program.object(), public_values, {Need::Refused, Need::Required}, warn);
  const Joiner joiner(program.object(), inputs, publics, fold, warn);
  return warnings;
}

std::vector<std::string> element_names(const Field& field) {
  std::vector<std::string> names(field.length);
  for (size_t element = 0; element < names.size(); ++element) names[element] = element_name(field, element);
  return names;
}

std::vector<std::string> elements_given(const Program& program, const ServerKey& key,
                                        const Ciphertext& input) {
  const RecordFile& file = input.file();
  const std::string& name = file.reader().name();
  file.reader().expect_kind({files::Kind::Inputs});
  file.expect_key(key.material().key.id(), key.material().key.parameters(), key.name());
  if (input.records() != 1 || !input.skipped_rows().empty()) {
    throw ValueError(fmt::format("{}: it is of {} records, but one is needed", name,
                                 input.records() + input.skipped_rows().size()));
  }
  const std::vector<Field> declared = program.secret_inputs();
  const vm::Layout layout = BatchCursor(file).next().batch->layout;
  auto next = declared.begin();
  for (uint32_t index = 0; const Field& field : input.fields()) {
    next = std::find(next, declared.end(), field);
    if (next == declared.end() ||
        std::ranges::count(layout.placements, index++, &vm::Placement::variable) == 0)
      throw ValueError(fmt::format("{}: its {} was encrypted for another program", name, to_string(field)));
  }
  std::vector<std::string> names;
  for (const vm::Placement& placement : layout.placements) {
    for (uint32_t offset = 0; offset < placement.count; ++offset)
      names.push_back(element_name(input.fields()[placement.variable], placement.element + offset));
  }
  return names;
}

Ciphertext concatenate(const std::vector<Ciphertext>& inputs) {
  if (inputs.empty()) throw ValueError("there are no files to concatenate");
  const RecordFile& first = inputs.front().file();
  RecordHeader header = first.header();
  header.records = 0;
  header.skipped.clear();
  for (const Ciphertext& input : inputs) {
    const files::Reader& reader = input.file().reader();
    reader.expect_kind({header.kind});
    input.file().expect_key(header.key, header.parameters, first.reader().name());
    if (input.fields() != header.fields)
      throw ValueError(
          fmt::format("{}: it holds other values than {}", reader.name(), first.reader().name()));
    header.records += input.records();
  }
  Destination destination;
  RecordWriter writer(destination, header);
  for (const Ciphertext& input : inputs) {
    for (files::Reader rest = input.file().reader(); rest.remaining() > 0;)
      writer.write(input.file().read_batch(rest));
  }
  writer.commit();
  return destination.ciphertext();
}

}  // namespace lutra::api
