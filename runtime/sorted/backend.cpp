#include "runtime/sorted/backend.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/parallel.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::sorted {
namespace {

constexpr double kLimbScale = scale_for(kLimbBits);

/// The height of a quarter of the torus, in a limb's units.
constexpr auto kQuarter = static_cast<unsigned>(0.25 / kLimbScale);

/// A nibble goes straight into an index if it takes no more of the limit than this. Past that, the CMuxes
/// that the companion switch can no longer save outweigh a narrow bootstrap.
constexpr double kDirectShare = 1.0 / 12;

// Of one core, as bench_sorted measures them.
constexpr double kCmuxSeconds = 17e-6;
constexpr double kPassSeconds = 0.012;  ///< Reading both keys once.

/// The limbs whose lowest bits are `shift` and up, and which fit into kLimbBits together.
struct Nibble {
  unsigned shift = 0;
  size_t first = 0;
  size_t last = 0;
};

std::vector<Nibble> nibbles_of(const LimbTable& table) {
  std::vector<Nibble> nibbles;
  unsigned shift = 0;
  for (size_t i = 0; i < table.inputs.size(); shift += table.inputs[i++]) {
    if (i == 0 || shift + table.inputs[i] > nibbles.back().shift + kLimbBits) nibbles.push_back({shift, i});
    nibbles.back().last = i + 1;
  }
  return nibbles;
}

/// Deviations add, since two limbs may come from one rotation.
void add_noisy(NoisyLwe& sum, double factor, std::span<const double> lwe, double noise) {
  add_multiple(sum.lwe, factor, lwe);
  sum.noise = std::pow(std::sqrt(sum.noise) + factor * std::sqrt(noise), 2);
}

/// The part of a nibble that this backend made; empty if all of it has entered.
NoisyLwe own_part(const TableJob& job, const Nibble& nibble) {
  NoisyLwe sum;
  unsigned shift = 0;
  for (size_t i = nibble.first; i < nibble.last; shift += job.table->inputs[i++]) {
    const std::span<const double> words = job.inputs[i]->words;
    if (!job.inputs[i]->entered) add_noisy(sum, 1U << shift, words.first(words.size() - 1), words.back());
  }
  return sum;
}

double bootstrap_seconds(unsigned bits) {
  // The companion switch leaves about the work of sorting alone at half the extension.
  const double extension = std::max(1U, extension_for(bits) / 2);
  const double cmuxes = (2 * extension * extension + 1) / (3 * extension);
  return kPassSeconds + default_parameters().small_dimension() * cmuxes * kCmuxSeconds;
}

class SortedQuotes final : public TableQuotes {
 public:
  SortedQuotes() {
    const BootstrapParameters& parameters = default_parameters();
    limits_ = {.input_bits = kMaxBits,
               .limb_bits = kLimbBits,
               .exit_noise = NoiseModel().sum_of_steps((1U << kMaxBits) * std::pow(3 * kQuarter, 2)),
               .log2_failure = NoiseModel::log2_failure(kMaxBits, NoiseModel::limit(kMaxBits)),
               .key_bytes =
                   sizeof(uint32_t) + parameters.numbers().size() * sizeof(double) + parameters.file_bytes(),
               .memory_bytes = parameters.memory_bytes(),
               .limb_bytes = (kWideRing.dimension() + 2) * sizeof(double)};
  }

  TableLimits limits() const override { return limits_; }

  double entry_scale(unsigned input_bits, unsigned shift) const override {
    return scale_for(input_bits) * (1U << shift);
  }

  /// As if no limb had entered: those that have are in their place already.
  TableQuote quote(std::span<const TableUse> uses) const override {
    TableQuote total;
    for (const auto [table, jobs] : uses) {
      const unsigned bits = table->input_bits();
      const size_t narrow = bits > kLimbBits ? nibbles_of(*table).size() : 0;
      total.bootstraps += jobs * (1 + narrow);
      total.seconds += static_cast<double>(jobs) * bootstrap_seconds(bits) +
                       static_cast<double>(jobs * narrow) * bootstrap_seconds(kLimbBits);
    }
    return total;
  }

 private:
  TableLimits limits_;
};

}  // namespace

NoisyLwe Key::index_of(const TableJob& job, uint64_t* bootstraps) const {
  const unsigned bits = job.table->input_bits();
  NoisyLwe index;
  std::vector<NoisyLwe> to_place;
  std::vector<double> scales;
  for (const Nibble& nibble : nibbles_of(*job.table)) {
    NoisyLwe own = own_part(job, nibble);
    if (own.lwe.empty()) continue;
    const double scale = quotes().entry_scale(bits, nibble.shift);
    const double factor = scale / kLimbScale;
    if (factor >= 1 && factor * factor * own.noise <= kDirectShare * NoiseModel::limit(bits)) {
      add_noisy(index, factor, own.lwe, own.noise);
    } else {
      to_place.push_back(std::move(own));
      scales.push_back(scale);
    }
  }

  const std::vector<Turns> turns = evaluator_.switch_indexes(to_place, kLimbBits);
  parallel_ranges(turns.size(), [&](size_t first, size_t last) {
    for (size_t i = first; i < last; ++i) {
      std::array<double, 1U << kLimbBits> entries;
      for (unsigned value = 0; value < entries.size(); ++value) entries[value] = value * scales[i];
      to_place[i] = evaluator_.look_up(turns[i], entries);
    }
  });
  for (const NoisyLwe& placed : to_place) add_noisy(index, 1, placed.lwe, placed.noise);
  if (bootstraps) *bootstraps += turns.size();

  for (size_t i = 0; i < job.inputs.size(); ++i) {
    if (!job.inputs[i]->entered) continue;
    add_multiple(index.lwe, 1, to_wide_ring(job.inputs[i]->words));
    index.noise += job.table->inputs[i] * kEntryNoise;
  }
  return index;
}

uint64_t Key::evaluate(std::span<const TableJob> jobs) const {
  return parallel_sum(jobs.size(), [&](size_t job) { return evaluate_one(jobs[job]); });
}

uint64_t Key::evaluate_one(const TableJob& job) const {
  std::vector<std::vector<uint8_t>> columns;
  for (const LimbTable::Output& output : job.table->outputs) {
    std::vector<uint8_t>& column = columns.emplace_back(output.entries);
    if (!output.digit) continue;
    for (uint8_t& entry : column) entry = quarter_of_digit(entry) * kQuarter;
  }
  uint64_t bootstraps = 1;
  const Turns index =
      evaluator_.switch_indexes(std::array{index_of(job, &bootstraps)}, job.table->input_bits()).front();
  std::vector<NoisyLwe> results = evaluator_.look_up_many(index, columns, kLimbScale);
  for (size_t i = 0; i < results.size(); ++i) {
    if (job.table->outputs[i].digit) {
      leave_wide_ring(results[i].lwe, *job.results[i].digit);
    } else {
      results[i].lwe.push_back(results[i].noise);
      *job.results[i].limb = {std::move(results[i].lwe)};
    }
  }
  return bootstraps;
}

Guarded<int8_t> small_key(const SecretKey& secret) {
  return secret.derive("sort.lwe", default_parameters().small_dimension(), Distribution::Binary);
}

void write_key(const SecretKey& secret, files::Writer& writer) {
  writer.write_vector(default_parameters().numbers());
  BootstrapKey::write(writer, default_parameters(), wide_ring_key(secret), small_key(secret));
}

std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& /*parameters*/) {
  expect_parameters(reader, default_parameters().numbers());
  return std::make_shared<const Key>(reader);
}

const TableQuotes& quotes() {
  static const SortedQuotes made;
  return made;
}

}  // namespace lutra::runtime::sorted
