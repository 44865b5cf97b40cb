#include <fmt/core.h>

#include "isa/instructions.h"
#include "lutra/error.h"
#include "tests/backends/support.h"
#include "tests/vm/support/random_program.h"

namespace lutra::vm::testing {
namespace {

void check_encrypted(const Trial& trial, const runtime::ServerKey& key) {
  Report report;
  CHECK(trial.run_encrypted(key, &report) == trial.interpret());
  const Report predicted = trial.cost();
  // `sorted` spares the bootstraps that put limbs in their places where their noise allows.
  if (report.nodes.contains(Backend::Sorted)) {
    CHECK(report.total.blind_rotations <= predicted.total.blind_rotations);
    CHECK(3 * report.total.blind_rotations >= predicted.total.blind_rotations);
  } else {
    CHECK(report.total.blind_rotations == predicted.total.blind_rotations);
  }
  CHECK(report.nodes == predicted.nodes);
  CHECK(report.log2_failure <= -128 + std::log2(predicted.total.blind_rotations + kDegree));
}

/// Each instruction once, at the widths that cost the least.
std::vector<isa::Signature> narrowest_signatures() {
  std::map<isa::Op, isa::Signature> by_op;
  for (const isa::Signature& signature : isa::all_signatures(16)) {
    isa::Signature& known = by_op.try_emplace(signature.op, signature).first->second;
    known = std::min(known, signature);
  }
  std::vector<isa::Signature> signatures;
  signatures.reserve(by_op.size());
  for (const auto& [op, signature] : by_op) signatures.push_back(signature);
  return signatures;
}

}  // namespace

TEST_CASE("one program crosses lhe, tree-bml and sorted, in every direction") {
  Trial trial(R"(
.input u8 x, y
.output u8 a, b
  ld r0, x
  ld r1, y
  and r0, r0, 7
  and r1, r1, 3
.backend tree-bml
  add r2, r0, r1
.backend sorted
  xor r3, r2, r0
.backend lhe
  mul r4, r3, r2
  and r4, r4, 15
.backend sorted
  popcnt r5, r4
.backend tree-bml
  max r6, r5, r1
.backend lhe
  add r7, r6, r4
  st b, r7
.backend tree-bml
  lt r7, r7, 9
  st a, r7
)");
  CHECK(trial.cost().nodes.size() == 3);
  check_encrypted(trial, keys_for({Backend::TreeBml, Backend::Sorted}));
}

TEST_CASE("a few instructions run encrypted on each backend, from fresh and from noisy operands") {
  for (const Backend backend : general_backends()) {
    for (const isa::Op op : {isa::Op::Add, isa::Op::Smax}) {
      INFO(name_of(backend), " ", isa::mnemonic_of(op));
      Trial trial(instruction_program({op, 8, {8, 8}}, 3));
      trial.job.backend = backend;
      trial.job.sources[0].fresh = op == isa::Op::Smax;
      check_encrypted(trial, keys_for({backend}));
    }
    Trial wide(instruction_program({isa::Op::Sub, 32, {32, 32}}, 3));
    wide.job.backend = backend;
    check_encrypted(wide, keys_for({backend}));
  }
}

TEST_CASE("records whose tables are gathered for a batch backend keep their own values") {
  Trial trial(R"(
.input u8 x, y
.output u8 z
  ld r0, x
  ld r1, y
  add r0, r0, r1
  and r0, r0, 15
.backend amortized
  popcnt r0, r0
.backend lhe
  add r0, r0, r1
  st z, r0
)");
  CHECK(check_batch(trial, 11, keys_for({Backend::Amortized})).nodes.at(Backend::Amortized) == 11);
}

TEST_CASE("a backend whose key is missing is refused with the command that makes it") {
  Trial trial(chain_of_nibble_tables(1));
  trial.job.backend = Backend::Sorted;
  CHECK_THROWS_WITH_AS(trial.run_encrypted(), doctest::Contains("keygen --backend sorted"), Error);
}

TEST_SUITE("full") {
  TEST_CASE("every instruction runs encrypted on each backend") {
    for (const Backend backend : general_backends()) {
      uint64_t seed = static_cast<uint64_t>(backend) << 8;
      for (const isa::Signature& signature : narrowest_signatures()) {
        INFO(name_of(backend), " ", isa::name_of(signature));
        Trial trial(instruction_program(signature, 7), ++seed);
        trial.job.backend = backend;
        check_encrypted(trial, keys_for({backend}));
      }
    }
  }

  TEST_CASE("random programs run encrypted on each backend") {
    uint64_t seed = 0;
    for (const Backend backend : general_backends()) {
      for (int done = 0; done < 4;) {
        const std::string source = random_program(++seed, 5);
        INFO(name_of(backend), " seed ", seed, "\n", source);
        Trial trial(source, seed);
        trial.job.backend = backend;
        const uint64_t rotations = trial.cost().total.blind_rotations;
        if (rotations < 30 || rotations > 250) continue;
        check_encrypted(trial, keys_for({backend}));
        ++done;
      }
    }
  }

  TEST_CASE("a table of four bits over 2,048 records takes one bootstrap for each on amortized") {
    Trial trial(chain_of_nibble_tables(1));
    trial.job.backend = Backend::Amortized;
    const runtime::ServerKey& key = keys_for({Backend::Amortized});
    CompiledJob compiled(trial.job, key.parameters());
    CHECK(group_size(compiled, 1).best >= 2048);
    CHECK(check_batch(trial, 2048, key).total.blind_rotations == 2048);
  }
}

}  // namespace lutra::vm::testing
