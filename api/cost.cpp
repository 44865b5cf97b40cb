// Pricing a run with no keys. It joins and groups the records just as the run does.
#include <algorithm>

#include "api/fields.h"
#include "api/parameters.h"
#include "api/records/grouper.h"
#include "api/statistics.h"
#include "lutra/machine.h"
#include "vm/run/estimate.h"
#include "vm/stopwatch.h"
#include "vm/trace/dot.h"

namespace lutra {
namespace {

/// By variable, the secret inputs to price as fresh if no file has them. An `.inout` may be left out of a
/// run, so it counts if it has a value, or if no secret is given at all.
std::vector<bool> assumed_inputs(const isa::Object& object, const api::Assignment& values, bool has_files) {
  bool has_secrets = has_files;
  for (size_t index = 0; index < object.variables.size(); ++index)
    has_secrets |= api::is_secret_input(object.variables[index].storage) && !values.elements[index].empty();
  std::vector<bool> assumed;
  for (size_t index = 0; index < object.variables.size(); ++index) {
    const isa::Storage storage = object.variables[index].storage;
    assumed.push_back(storage == isa::Storage::InOut ? !has_secrets || !values.elements[index].empty()
                                                     : api::is_secret_input(storage));
  }
  return assumed;
}

/// Files are priced under their own parameters, and must share a key.
runtime::lhe::Parameters parameters_for_pricing(const std::vector<Ciphertext>& inputs,
                                                const MachineOptions& machine) {
  if (inputs.empty()) return api::chosen_parameters(machine);
  const api::RecordFile& first = inputs.front().file();
  for (const Ciphertext& input : inputs)
    input.file().expect_key(first.header().key, first.header().parameters, first.reader().name());
  return first.header().parameters;
}

}  // namespace

Statistics Machine::cost(const Program& program, const Values& values, std::ostream* dot) const {
  return cost(program, values, CostOptions{.dot = dot});
}

Statistics Machine::cost(const Program& program, const Values& values, const CostOptions& options) const {
  const isa::Object& object = program.object();
  if (options.fold) api::require_state(object);
  const runtime::lhe::Parameters parameters = parameters_for_pricing(options.inputs, options_);
  api::RecordStream records(object, values, {api::Need::Optional, api::Need::Required, options.fold},
                            options_.warn);
  api::Grouper::Options grouping{.fold = options.fold,
                                 .assumed = assumed_inputs(object, records.next(), !options.inputs.empty()),
                                 .fresh_noise = runtime::lhe::noise_model(parameters).fresh};
  api::Joiner joiner(object, options.inputs, records, options.fold, options_.warn,
                     api::Joiner::Gaps::Allowed);
  api::Grouper grouper(object, joiner, options_, std::move(grouping));

  vm::Report report;
  vm::LineCauses causes;
  execute([&] {
    while (grouper.position() < grouper.count()) {
      const bool is_first = grouper.position() == 0;
      const uint64_t most = options.fold ? grouper.most_records() : api::kMaxBatchRecords;
      const vm::Job alone = is_first && options.dot ? grouper.peek_job() : vm::Job();
      const api::RecordGroup group = grouper.take(std::min(most, grouper.count() - grouper.position()));
      const vm::Stopwatch checking;
      const auto job = program.plans().compile(group.job, parameters, options.stop);
      report.planning_seconds += checking.seconds();
      const vm::Estimate found = vm::estimate(*job, group.lanes.size(), options.stop);
      report.add(found.report);
      for (const auto& [line, own] : found.causes) {
        for (const auto& [cause, seconds] : own) causes[line][cause] += seconds;
      }
      if (options.fold)
        grouper.feed(std::make_shared<const api::Batch>(api::Batch{1, api::as_stored(found.layout)}));
      if (alone.object) vm::write_dot(alone, *options.dot);
    }
    report = vm::on_this_machine(std::move(report));
  });
  program.plans().trim();
  Statistics statistics = api::statistics_of(report, object, joiner.count(), options_.threads);
  api::explain_dearest_lines(statistics, causes);
  return statistics;
}

}  // namespace lutra
