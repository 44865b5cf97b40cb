#include "runtime/tree_bml/backend.h"

#include <algorithm>

#include "runtime/core/parallel.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::tree_bml {
namespace {

constexpr unsigned kMaxTreeBits = 8;

// Of one core, as bench_tree_bml measures them.
constexpr double kRotationSeconds = 0.006;
constexpr double kLayerSeconds = 0.004;  ///< Reading both keys once.
constexpr double kCombSeconds = 0.0007;

/// A digit that leaves is a value of the tree like any other, doubled at the end.
Tree tree_of(const LimbTable& table) {
  std::vector<std::vector<uint8_t>> columns;
  for (const LimbTable::Output& output : table.outputs) {
    std::vector<uint8_t>& column = columns.emplace_back(output.entries);
    if (output.digit) std::ranges::transform(column, column.begin(), quarter_of_digit);
  }
  return build_tree(columns, table.input_bits(), default_parameters().rows());
}

/// The limbs of one bit come last, so they pair up into digits.
std::vector<Lwe> digits_of(const TableJob& job) {
  std::vector<Lwe> digits((job.table->input_bits() + 1) / kDigitBits);
  unsigned shift = 0;
  for (size_t i = 0; i < job.inputs.size(); shift += job.table->inputs[i++]) {
    const Limb& limb = *job.inputs[i];
    if (limb.entered) {
      add_multiple(digits[shift / kDigitBits], 1, to_wide_ring(limb.words));
    } else {
      add_multiple(digits[shift / kDigitBits], 1U << shift % kDigitBits, limb.words);
    }
  }
  return digits;
}

size_t combs_of(const Tree& tree) {
  size_t combs = 0;
  for (size_t i = 0; i + 1 < tree.layers.size(); ++i) {
    combs += tree.layers[i].is_public() ? kBase - 1 : tree.layers[i].nodes.size();
  }
  return combs;
}

class TreeQuotes final : public TableQuotes {
 public:
  TreeQuotes() {
    const Parameters& parameters = default_parameters();
    const NoiseModel noise(parameters);
    const double digit = noise.result(kMaxTreeBits / kDigitBits, kBase - 1);
    // The two bits of a digit may be one limb, whose noise is then tripled.
    const double two_bits = 9 * std::max(noise.result(kMaxTreeBits / kDigitBits, 1), kEntryNoise);
    limits_ = {.input_bits = kMaxTreeBits,
               .limb_bits = kDigitBits,
               .exit_noise = 4 * digit,
               .log2_failure = noise.log2_failure(std::max(digit, two_bits)),
               .key_bytes = sizeof(uint32_t) + parameters.numbers().size() * sizeof(double) +
                            parameters.bootstrap.file_bytes() + PackingKey::file_bytes(parameters),
               .memory_bytes = parameters.bootstrap.memory_bytes() + PackingKey::memory_bytes(parameters),
               .limb_bytes = (kWideRing.dimension() + 1) * sizeof(double)};
  }

  TableLimits limits() const override { return limits_; }

  double entry_scale(unsigned /*input_bits*/, unsigned shift) const override {
    return kDigitScale * (1U << shift % kDigitBits);
  }

  TableQuote quote(std::span<const TableUse> uses) const override {
    TableQuote total;
    for (const auto [table, jobs] : uses) {
      const Tree tree = tree_of(*table);
      const size_t rotations = jobs * tree.rotations(default_parameters().rows());
      total.bootstraps += rotations;
      total.seconds += kRotationSeconds * static_cast<double>(rotations) +
                       kLayerSeconds * static_cast<double>(jobs * tree.layers.size()) +
                       kCombSeconds * static_cast<double>(jobs * combs_of(tree));
    }
    return total;
  }

 private:
  TableLimits limits_;
};

}  // namespace

uint64_t Key::evaluate(std::span<const TableJob> jobs) const {
  return parallel_sum(jobs.size(), [&](size_t job) { return evaluate_one(jobs[job]); });
}

uint64_t Key::evaluate_one(const TableJob& job) const {
  uint64_t rotations = 0;
  std::vector<Lwe> results = evaluator_.evaluate(tree_of(*job.table), digits_of(job), &rotations);
  for (size_t i = 0; i < results.size(); ++i) {
    if (job.table->outputs[i].digit) {
      for (double& word : results[i]) word *= 2;
      leave_wide_ring(results[i], *job.results[i].digit);
    } else {
      *job.results[i].limb = {std::move(results[i])};
    }
  }
  return rotations;
}

Guarded<int8_t> small_key(const SecretKey& secret) {
  return secret.derive("tree.lwe", default_parameters().bootstrap.small_dimension(), Distribution::Binary);
}

void write_key(const SecretKey& secret, files::Writer& writer) {
  writer.write_vector(default_parameters().numbers());
  Evaluator::write(writer, default_parameters(), wide_ring_key(secret), small_key(secret));
}

std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& /*parameters*/) {
  expect_parameters(reader, default_parameters().numbers());
  return std::make_shared<const Key>(reader);
}

const TableQuotes& quotes() {
  static const TreeQuotes made;
  return made;
}

}  // namespace lutra::runtime::tree_bml
