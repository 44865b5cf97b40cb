#pragma once

#include <optional>
#include <random>
#include <string>

#include "vm/run/estimate.h"
#include "vm/run/evaluation.h"
#include "vm/run/plans.h"

namespace lutra::vm::testing {

/// What a run shows its client: the outputs, or else the line of a fault.
struct Outcome {
  Memory outputs;
  uint32_t fault = 0;

  bool operator==(const Outcome&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

/// Made once, at the real parameters.
const runtime::SecretKey& secret_key();
const runtime::ServerKey& server_key();
const runtime::lhe::NoiseModel& noise();

/// A program with one record of inputs, to be run in each of the ways that must agree.
class Trial {
 public:
  /// Inputs start random, with edge values common.
  explicit Trial(const std::string& source, uint64_t seed = 1);
  Trial(const Trial&) = delete;

  void draw_inputs();
  /// Every element of every secret input becomes the low bits of `value`.
  void fill_inputs(uint64_t value);
  void set(const std::string& name, std::vector<uint64_t> values);

  Outcome interpret() const;
  /// The plans through the clear executor. With `restart`, it goes on from a snapshot after every window.
  Outcome run_clear(uint64_t window_weight = Plans::kWindowWeight, bool restart = false) const;
  Outcome run_encrypted(const runtime::ServerKey& key = server_key(), Report* report = nullptr) const;
  Results evaluate(const runtime::ServerKey& key, std::span<const Record> records,
                   const Control& control = {}) const;
  Report cost() const;
  /// The counted work of making all its plans.
  uint64_t planning_steps() const;

  /// The secret inputs as `job.sources[0]` lays them out, and the reverse for a result.
  std::vector<uint8_t> input_bytes() const;
  Outcome read(const Layout& layout, std::span<const uint8_t> bytes) const;

  isa::Object object;
  Job job;

 private:
  Memory inputs_;
  std::mt19937_64 random_;
};

}  // namespace lutra::vm::testing
