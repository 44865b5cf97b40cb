// The backends as the public API offers them.
#include "lutra/machine.h"

#include "api/backends.h"
#include "lutra/error.h"
#include "tests/backends/support.h"

namespace lutra {

TEST_CASE("a run reads only the keys that its program uses, and names the command for a missing one") {
  const Machine machine;
  const Keys keys = machine.generate_keys({Backend::Sorted});
  const auto run = [&](const std::string& backend) {
    const Program program =
        Program::assemble(".backend " + backend + "\n" + vm::testing::chain_of_nibble_tables(1));
    Destination inputs;
    Destination result;
    machine.encrypt(program, keys.secret_key, Values().set("x", 0x72), inputs);
    const Statistics statistics = machine.run(program, keys.server_key, {inputs.ciphertext()}, {}, result);
    machine.decrypt(keys.secret_key, result.ciphertext(),
                    [](const Outcome& outcome) { CHECK(outcome.at("y")[0] == 6); });
    return statistics;
  };
  const auto& loaded = keys.server_key.material().loaded->key;
  CHECK(run("auto").backends.contains(Backend::Lhe));
  CHECK(!loaded);
  CHECK_THROWS_WITH_AS(run("tree-bml"), doctest::Contains("keygen --backend tree-bml"), FileError);
  CHECK(run("sorted").backends == std::map<Backend, uint64_t>{{Backend::Sorted, 2}});
  CHECK(loaded->has(Backend::Sorted));
}

TEST_CASE("every backend's parameters are listed, and fail no more often than 2^-128") {
  const std::vector<ParameterSet> sets = parameter_sets();
  CHECK(sets.size() == kBackendNames.size() - 1);
  for (const ParameterSet& set : sets) CHECK(set.log2_failure <= -128);
}

}  // namespace lutra
