#include "tests/vm/support/harness.h"

#include <fmt/ranges.h>

#include <ostream>

#include "assembler/assembler.h"
#include "vm/interpreter.h"
#include "vm/plan/clear.h"
#include "vm/trace/check.h"

namespace lutra::vm::testing {

using isa::Storage;

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << fmt::format("{} fault {}", outcome.outputs, outcome.fault);
}

const runtime::SecretKey& secret_key() {
  static const auto key = runtime::SecretKey::generate();
  return key;
}

const runtime::ServerKey& server_key() {
  static const auto key = runtime::ServerKey::generate(secret_key());
  return key;
}

const runtime::lhe::NoiseModel& noise() {
  static const auto model = runtime::lhe::noise_model(runtime::lhe::default_parameters());
  return model;
}

Trial::Trial(const std::string& source, uint64_t seed)
    : object(assembler::assemble(source, "trial.lasm")),
      job{.object = &object, .sources = {fresh_layout(object)}, .threads = 2},
      random_(seed) {
  job.sources[0].noise = noise().fresh;
  draw_inputs();
}

void Trial::draw_inputs() {
  inputs_.assign(object.variables.size(), {});
  job.publics = inputs_;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    if (variable.storage != Storage::Input && variable.storage != Storage::State &&
        variable.storage != Storage::Public)
      continue;
    const uint64_t all = isa::all_ones(isa::width_of(variable.type));
    for (uint32_t element = 0; element < variable.length; ++element) {
      const std::array<uint64_t, 8> choices = {random_(),
                                               random_(),
                                               random_(),
                                               random_() % 20,
                                               random_() % 4,
                                               all,
                                               all / 2 + random_() % 2,
                                               random_() >> random_() % 64};
      inputs_[index].push_back(choices[random_() % choices.size()] & all);
    }
    if (variable.storage == Storage::Public) job.publics[index] = inputs_[index];
  }
}

void Trial::fill_inputs(uint64_t value) {
  for (const Placement& placement : job.sources[0].placements)
    std::ranges::fill(inputs_[placement.variable],
                      value & isa::all_ones(isa::width_of(object.variables[placement.variable].type)));
}

void Trial::set(const std::string& name, std::vector<uint64_t> values) {
  const size_t index =
      std::ranges::find(object.variables, name, &isa::Variable::name) - object.variables.begin();
  if (object.variables.at(index).storage == Storage::Public) job.publics[index] = values;
  inputs_[index] = std::move(values);
}

Outcome Trial::interpret() const {
  Interpreter interpreter(object, inputs_);
  interpreter.run();
  if (interpreter.fault()) return {{}, interpreter.fault()->line};
  Outcome outcome;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    const Storage storage = object.variables[index].storage;
    if (storage == Storage::Output || storage == Storage::State)
      outcome.outputs.push_back(interpreter.memory()[index]);
  }
  return outcome;
}

std::vector<uint8_t> Trial::input_bytes() const {
  std::vector<uint8_t> bytes(job.sources[0].bytes);
  for (const Placement& placement : job.sources[0].placements) {
    size_t at = placement.byte;
    for (const uint64_t value : inputs_[placement.variable]) {
      for (unsigned bit = 0; bit < isa::width_of(object.variables[placement.variable].type); bit += 8)
        bytes[at++] = value >> bit;
    }
  }
  return bytes;
}

Outcome Trial::read(const Layout& layout, std::span<const uint8_t> bytes) const {
  const auto word = [&](size_t at, size_t size) {
    uint64_t value = 0;
    while (size-- > 0) value = value << 8 | bytes[at + size];
    return value;
  };
  if (layout.fault && word(*layout.fault, 2) != 0)
    return {{}, static_cast<uint32_t>(word(*layout.fault + 2, 4))};
  Outcome outcome;
  for (const Placement& placement : layout.placements) {
    const size_t size = isa::width_of(object.variables[placement.variable].type) / 8;
    std::vector<uint64_t>& values = outcome.outputs.emplace_back();
    for (uint32_t i = 0; i < placement.count; ++i) values.push_back(word(placement.byte + size * i, size));
  }
  return outcome;
}

Outcome Trial::run_clear(uint64_t window_weight, bool restart) const {
  check(object, job.publics, job.max_steps);
  std::optional<Plans> plans(std::in_place, job, noise(), window_weight);
  ClearExecutor executor({input_bytes()});
  const auto checked = [](Plan plan) {
    const auto too_noisy = [](const Step& step) { return step.noise() > noise().limit; };
    if (std::ranges::any_of(plan.steps, too_noisy) || plan.page_noise + noise().rounding > noise().limit) {
      throw std::logic_error("a plan passes the limit on noise");
    }
    return plan;
  };
  for (;;) {
    const Plan plan = checked(plans->next());
    if (plans->finished()) return read(plans->layout(), executor.run(plan, plans->layout().bytes));
    executor.run(plan);
    if (!restart) continue;
    const Plans::Boundary boundary = plans->boundary();
    const Plan packing = checked(plans->pack(boundary));
    executor = ClearExecutor({input_bytes(), executor.run(packing, boundary.bytes)});
    plans.emplace(job, noise(), window_weight);
    if (plans->resume(boundary.steps, packing.page_noise + noise().rounding) != boundary.bytes) {
      throw std::logic_error("a snapshot does not fit");
    }
  }
}

Results Trial::evaluate(const runtime::ServerKey& key, std::span<const Record> records,
                        const Control& control) const {
  CompiledJob compiled(job, key.parameters());
  Executor executor(key);
  return vm::evaluate(compiled, executor, records, control);
}

Outcome Trial::run_encrypted(const runtime::ServerKey& key, Report* report) const {
  const auto inputs = runtime::lhe::Bundle::encrypt(secret_key(), input_bytes());
  const Results results = evaluate(key, std::array{Record{{&inputs}}});
  if (report) *report = results.report;
  return read(results.layout, results.bundle.decrypt(secret_key()));
}

Report Trial::cost() const { return estimate(job, runtime::lhe::default_parameters()); }

uint64_t Trial::planning_steps() const {
  uint64_t steps = 0;
  for (Plans plans(job, noise()); !plans.finished();) steps += plans.next().planning_steps;
  return steps;
}

}  // namespace lutra::vm::testing
