#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "runtime/table_backend.h"
#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {

/// The registered backends that take every instruction.
std::vector<Backend> general_backends();

/// The keys of `backends`, under `secret_key()`. The last set is kept for the next call.
const runtime::ServerKey& keys_for(const std::vector<Backend>& backends);

/// Quotes of a chosen price: each pass costs the same, however few tables it has.
class FlatQuotes : public runtime::TableQuotes {
 public:
  FlatQuotes(size_t batch, double pass_seconds) : batch_(batch), pass_seconds_(pass_seconds) {}

  runtime::TableLimits limits() const override;
  double entry_scale(unsigned, unsigned) const override { return 1.0 / 32; }
  runtime::TableQuote quote(std::span<const runtime::TableUse> uses) const override;

 private:
  size_t batch_;
  double pass_seconds_;
};

/// `length` look-ups in a row, each of four bits in and out.
std::string chain_of_nibble_tables(unsigned length);

/// The plan of a program that is one window.
Plan plan_of(const Trial& trial);
template <class Kind>
size_t count_steps(const Plan& plan) {
  return std::ranges::count_if(plan.steps, &Step::is<Kind>);
}

/// Runs `records` sets of random inputs as one encrypted batch, and checks each against the interpreter.
Report check_batch(Trial& trial, size_t records, const runtime::ServerKey& key);

}  // namespace lutra::vm::testing
