#include <tbb/global_control.h>

#include <algorithm>

#include "tests/api/support.h"
#include "vm/run/compiled_job.h"

namespace lutra::test {
namespace {

constexpr std::string_view kTransfer = R"(.state u16 payer, payee
.input u16 amount
        ld   w0, payer
        ld   w1, amount
        blt  w0, w1, 1f
        sub  w0, w0, w1
        st   payer, w0
        ld   w0, payee
        add  w0, w0, w1
        st   payee, w0
1:
)";

Values amounts(uint64_t count) {
  return Values().add_records(count,
                              [](uint64_t record) { return Record{{"amount", std::to_string(record + 1)}}; });
}

void check_same_work(const Statistics& priced, const Statistics& done) {
  CHECK(priced.records == done.records);
  CHECK(priced.blind_rotations == done.blind_rotations);
  CHECK(priced.cmuxes == done.cmuxes);
  CHECK(priced.log2_failure == doctest::Approx(done.log2_failure));
}

Statistics run_of(const Program& program, const std::vector<Ciphertext>& inputs,
                  const RunOptions& options = {}) {
  Destination result;
  return machine().run(program, keys().server_key, inputs, {}, result, options);
}

const LineCost& dearest_line(const Statistics& cost) {
  return *std::ranges::max_element(cost.lines, {}, &LineCost::seconds);
}

TEST_CASE("stored state is priced as it runs, and inputs that no file gives as fresh ones") {
  const Program program = Program::assemble(kTransfer);
  const Ciphertext amount = encrypted(program, values_of({"amount=5"}));
  const Ciphertext stored =
      evaluated(program, {encrypted(program, values_of({"payer=900", "payee=1"})), amount});
  const Statistics done = run_of(program, {stored, amount});
  check_same_work(machine().cost(program, {}, {.inputs = {stored, amount}}), done);
  const Statistics priced = machine().cost(program, {}, {.inputs = {stored}});
  check_same_work(priced, done);
  CHECK(done.blind_rotations >= machine().cost(program).blind_rotations + 16);
  check_has(dearest_line(priced).cause, "stored state");
  check_has(dearest_line(priced).advice, "--fold");
  CHECK_THROWS_AS(machine().cost(program, {}, {.inputs = {stored, stored}}), ValueError);
}

TEST_CASE("a fold is priced as it runs, from files or from clear records") {
  const Program program = Program::assemble(kTransfer);
  const Values start = values_of({"payer=900", "payee=1"});
  const std::vector inputs = {encrypted(program, start), encrypted(program, amounts(3))};
  const Statistics done = run_of(program, inputs, {.fold = true});
  check_same_work(machine().cost(program, {}, {.fold = true, .inputs = inputs}), done);
  check_same_work(machine().cost(program, amounts(3), {.fold = true}), done);
  CHECK_THROWS_AS(machine().cost(Program::assemble("nop"), {}, {.fold = true}), ProgramError);
}

TEST_CASE("a fold of a sum costs what the sum over one array does, and goes on from group to group") {
  const Program fold = Program::assemble(
      ".state u32 total\n.input u32 amount\n.reg u32 s, x\nld s, total\nld x, amount\nadd s, s, x\nst total, "
      "s");
  const Program array = Program::assemble(
      ".input u32 v[1000]\n.output u32 total\n.reg u32 s, x\n"
      "1: ld x, v[w0]\nadd s, s, x\nadd w0, w0, 1\nblt w0, 1000, 1b\nst total, s");
  CHECK(machine().cost(fold, amounts(1000), {.fold = true}).blind_rotations ==
        machine().cost(array).blind_rotations);

  const std::vector inputs = {encrypted(fold, values_of({"total=7"})), encrypted(fold, amounts(2100))};
  Destination result;
  const Statistics done = machine().run(fold, keys().server_key, inputs, {}, result, {.fold = true});
  CHECK(decrypted(result.ciphertext()) == "{\"total\": 2206057}\n");
  check_same_work(machine().cost(fold, {}, {.fold = true, .inputs = inputs}), done);
}

TEST_CASE("the records of a fold each have their own public values, and the first fault stays") {
  const Program program = Program::assemble(
      ".state u8 total\n.input u8 amount\n.public u8 times\n.output u8 last\n"
      "ld r0, amount\nld r1, times\nne r2, r0, 9\nassert r2\nmul r0, r0, r1\nld r1, total\nadd r1, r1, "
      "r0\nst total, r1\nst last, r0");
  const auto folded = [&](uint64_t count) {
    const Values times = Values().add_records(
        count, [](uint64_t record) { return Record{{"times", std::to_string(record % 3 + 2)}}; });
    return evaluated(program,
                     {encrypted(program, values_of({"total=1"})), encrypted(program, amounts(count))}, times,
                     {.fold = true});
  };
  CHECK(decrypted(folded(4)) == "{\"total\": 29, \"last\": 8}\n");
  machine().decrypt(keys().secret_key, folded(11),
                    [](const Outcome& outcome) { CHECK(outcome.fault.value_or(Fault{}).line == 8); });
}

TEST_CASE("cost says why its dearest line is dear") {
  const auto cause_of = [](const std::string& source) {
    return dearest_line(machine().cost(Program::assemble(source))).cause;
  };
  const std::string words = ".input u16 a, b\n.output u16 y\nld w0, a\nld w1, b\n";
  check_has(cause_of(words + "div w0, w0, w1\nst y, w0"), "division");
  check_has(cause_of(words + "mulm w0, w0, w1\nst y, w0"), "product of two secrets");
  check_has(cause_of(".input u8 v[64]\n.output u8 y\n1: ld r1, v[r0]\nxor r2, r2, r1\nadd r0, r0, 1\nblt r0, "
                     "64, 1b\nst y, r2"),
            "fresh inputs");
  check_has(cause_of(".input u8 i[200]\n.state u8 v[256]\n1: ld r1, i[r0]\nld r2, v[r1]\nmul r2, r2, r2\nst "
                     "v[r2], r1\nadd r0, r0, 1\nblt r0, 200, 1b"),
            "secret index");
}

TEST_CASE("a loaded program keeps its plans for runs of any number of records") {
  const Program program =
      Program::assemble(".input u8 amount\n.output u8 y\nld r0, amount\nadd r0, r0, 3\nst y, r0");
  const Ciphertext two = encrypted(program, amounts(2));
  run_of(program, {two});
  const size_t kept = program.plans().size();
  CHECK(kept == 1);
  CHECK(decrypted(evaluated(program, {encrypted(program, amounts(3))})) ==
        "{\"y\": 4}\n{\"y\": 5}\n{\"y\": 6}\n");
  CHECK(program.plans().size() == kept);
}

TEST_CASE("cost heeds a stop") {
  std::stop_source stopper;
  stopper.request_stop();
  CHECK_THROWS_AS(machine().cost(Program::assemble(kTransfer), {}, {.stop = stopper.get_token()}), Stopped);
}

TEST_CASE("one machine's threads do not limit another's") {
  const unsigned cores = Machine().options().threads;
  const Machine fewer({.threads = cores + 1});
  const Machine more({.threads = cores + 9});
  CHECK(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) >= cores + 9);
}

}  // namespace
}  // namespace lutra::test
