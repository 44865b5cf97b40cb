// What the server does: the interpreter's plans, with no keys.
#include <fmt/core.h>

#include "api/sealed/file.h"
#include "sealed/image.h"
#include "sealed/interpreter.h"
#include "sealed/simulator.h"
#include "sealed/translate.h"
#include "tests/api/support.h"
#include "tests/vm/support/harness.h"
#include "vm/plan/clear.h"

namespace lutra::sealed {
namespace {

constexpr const char* kShape = ".input u8 a, b\n.output u8 c\n";

/// The job of a run on fresh inputs: the first source holds the program's inputs, and the second its image.
struct Setup {
  Setup(const Interface& interface, SizeClass size_class, uint32_t cycles, double image_noise)
      : object(make_interpreter(interface, {size_class, Mode::Start, cycles})),
        job{.object = &object, .publics = vm::Memory(object.variables.size()), .threads = 2} {
    const Image image(size_class);
    job.sources = {vm::fresh_layout({.variables = interface}), image.layout};
    job.sources[0].noise = vm::testing::noise().fresh;
    job.sources[1].fresh = false;
    job.sources[1].noise = image_noise;
    job.sources[1].placements.pop_back();
    for (vm::Placement& placement : job.sources[1].placements) {
      placement.variable = std::ranges::find(object.variables, image.variables[placement.variable].name,
                                             &isa::Variable::name) -
                           object.variables.begin();
    }
  }

  isa::Object object;
  vm::Job job;
};

/// Every operation on ciphertexts, with its operands.
std::string operations_of(const SealedProgram& program) {
  const api::SealedFile& file = program.file();
  const Setup setup(file.interface, file.size_class, 3, file.image.noise());
  std::string text;
  for (vm::Plans plans(setup.job, vm::testing::noise()); !plans.finished();) {
    const vm::Plan plan = plans.next();
    for (const vm::Step& step : plan.steps) {
      text += fmt::format("\n{} {}:", step.operation.index(), step.result_count);
      if (const auto* page = step.as<vm::step::Page>())
        text += fmt::format(" {}@{}", page->source, page->byte);
      if (const auto* byte = step.as<vm::step::Expand>())
        text += fmt::format(" {}@{}.{}", byte->source, byte->byte, byte->bits);
      for (const vm::Turned operand : plan.operands_of(step))
        text += fmt::format(" {}/{}/{}", operand.index, operand.turn, operand.is_plain);
    }
  }
  return text;
}

uint64_t rotations_of(SizeClass size_class, uint32_t cycles) {
  const Setup setup({}, size_class, cycles, 0);
  return vm::estimate(setup.job, runtime::lhe::default_parameters()).total.blind_rotations;
}

}  // namespace

TEST_CASE("two programs of one interface and class have the same size, public bytes and operations") {
  const auto seal = [](const std::string& body) {
    return test::machine().seal(Program::assemble(kShape + body), test::keys().secret_key);
  };
  const SealedProgram first = seal("");
  const SealedProgram second = seal(
      ".const u8 t[] = 5, 6\nld r0, a\n.bound 9\n1: ld r0, t[r0]\nassert r0\nbgt r0, 5, 1b\ncall 2f\n2: st "
      "c, r0");
  const std::vector<uint8_t> bytes = first.to_bytes();
  const std::vector<uint8_t> others = second.to_bytes();
  REQUIRE(bytes.size() == others.size());
  const size_t hidden =
      first.file().image.pages() * 3 * vm::kDegree * sizeof(uint16_t) + sizeof(files::Digest);
  CHECK(std::equal(bytes.begin(), bytes.end() - hidden, others.begin()));
  const std::string operations = operations_of(first);
  CHECK(operations.size() > 10000);
  CHECK((operations == operations_of(second)));
}

TEST_CASE("the interpreter's plans give its meaning in every class") {
  const Program program = Program::assemble(
      std::string(kShape) +
      ".var u8 v[3]\nld r0, a\nld r1, b\ncall 1f\nld r1, v[r1]\nrol r0, r1, 3\nst c, r0\nhalt\n"
      "1: div r0, r0, 3\nbslt r0, r1, 2f\nst v[r1], r0\n2: ret");
  for (size_t number = 0; number < kSizeClassNames.size(); ++number) {
    const Bytecode bytecode = translate(program.object(), static_cast<SizeClass>(number));
    const Setup setup(bytecode.interface, bytecode.size_class, Simulator(bytecode).run({{200}, {2}}).cycles,
                      0);
    vm::ClearExecutor executor({{200, 2}, Image(bytecode.size_class).bytes_of(bytecode)});
    vm::Plans plans(setup.job, vm::testing::noise());
    vm::Plan plan = plans.next();
    for (; !plans.finished(); plan = plans.next()) executor.run(plan);
    const std::vector<uint8_t> result = executor.run(plan, plans.layout().bytes);
    CHECK(result[plans.layout().placements.front().byte] == 18);
    CHECK(result[plans.layout().placements.back().byte] == 0);
  }
}

TEST_CASE("a cycle of the smallest class takes at most 23 refreshes, those of its memory included") {
  CHECK(rotations_of(SizeClass::Tiny, 120) <= 23 * 120);
}

}  // namespace lutra::sealed
