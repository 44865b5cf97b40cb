#include "tests/backends/support.h"

#include <fmt/core.h>

#include "runtime/registry.h"
#include "vm/run/page_sum.h"

namespace lutra::vm::testing {

std::vector<Backend> general_backends() {
  std::vector<Backend> backends;
  for (const runtime::BackendEntry& entry : runtime::registered_backends()) {
    if (entry.quotes && !entry.quotes().limits().lone_tables) backends.push_back(entry.backend);
  }
  return backends;
}

const runtime::ServerKey& keys_for(const std::vector<Backend>& backends) {
  static std::optional<runtime::ServerKey> key;
  if (!key || !std::ranges::all_of(backends, [](Backend backend) { return key->has(backend); })) {
    key.reset();
    key = runtime::ServerKey::generate(secret_key(), backends);
  }
  return *key;
}

runtime::TableLimits FlatQuotes::limits() const {
  return {.input_bits = 4,
          .limb_bits = 4,
          .batch = batch_,
          .exit_noise = 0x1p-24,
          .log2_failure = -130,
          .limb_bytes = 1 << 14};
}

runtime::TableQuote FlatQuotes::quote(std::span<const runtime::TableUse> uses) const {
  uint64_t jobs = 0;
  for (const runtime::TableUse& use : uses) jobs += use.jobs;
  const uint64_t passes = (jobs + batch_ - 1) / batch_;
  return {pass_seconds_ * static_cast<double>(passes), jobs};
}

std::string chain_of_nibble_tables(unsigned length) {
  return fmt::format(R"(
.input u8 x
.output u8 y
.func u8 f(u8 v) = (0x21748fe3da09b65c >> 4 * (v & 15)) & 15
  ld r0, x
  and r0, r0, 15
.rept {}
  lut r0, f, r0
.endr
  st y, r0
)",
                     length);
}

Plan plan_of(const Trial& trial) {
  Plans plans(trial.job, noise());
  Plan plan = plans.next();
  REQUIRE(plans.finished());
  return plan;
}

Report check_batch(Trial& trial, size_t records, const runtime::ServerKey& key) {
  const uint32_t size = trial.job.sources[0].bytes;
  std::vector<uint8_t> bytes(PageSum::bytes_of(records, size));
  std::vector<Outcome> expected;
  for (size_t record = 0; record < records; ++record, trial.draw_inputs()) {
    std::ranges::copy(trial.input_bytes(), &bytes[PageSum::start_of(record, size)]);
    expected.push_back(trial.interpret());
  }
  const auto inputs = runtime::lhe::Bundle::encrypt(secret_key(), bytes);
  std::vector<Record> batch;
  batch.reserve(records);
  for (size_t record = 0; record < records; ++record)
    batch.push_back({{&inputs, PageSum::start_of(record, size)}});

  const Results results = trial.evaluate(key, batch);
  bytes = results.bundle.decrypt(secret_key());
  for (size_t record = 0; record < records; ++record) {
    const auto own = std::span(bytes).subspan(PageSum::start_of(record, results.layout.bytes));
    REQUIRE(trial.read(results.layout, own) == expected[record]);
  }
  return results.report;
}

}  // namespace lutra::vm::testing
