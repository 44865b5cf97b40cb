#include "runtime/laurent/backend.h"

#include <cmath>
#include <map>

#include "runtime/core/glwe.h"
#include "runtime/core/parallel.h"
#include "runtime/core/torus.h"
#include "runtime/core/variance.h"
#include "runtime/crossing.h"
#include "runtime/laurent/bootstrap.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

constexpr unsigned kInputBits = 8;
constexpr size_t kRingDimension = kRingLweWords - 1;

/// The least that the security line allows in 32-bit words.
constexpr double kExitSigma = 0x1p-30;

/// Measured by bench_laurent on one core, at the default parameters.
constexpr double kPassSeconds = 23;
constexpr double kDigitSeconds = 1.7;

/// The most that a pass holds at once, in ciphertexts of full size.
constexpr uint64_t kLiveCiphertexts = 26;

KeySwitchShape entry_shape(const Parameters& parameters) {
  return {kRingDimension, {parameters.small_dimension, 1}, Gadget::bits(3, 6)};
}

KeySwitchShape exit_shape(const Parameters& parameters) {
  return {parameters.small_dimension, {kRingDimension, 1}, Gadget::bits(8, 2)};
}

Residues residues_of_digits(const LimbTable::Output& output, uint32_t prime) {
  Residues residues;
  for (const uint8_t entry : output.entries) residues.push_back(digit_residue(entry, prime));
  return residues;
}

/// Jobs of one table side by side, in the order of their tables' first use.
std::vector<const TableJob*> grouped_by_table(std::span<const TableJob> jobs) {
  std::map<const LimbTable*, size_t> ranks;
  std::vector<const TableJob*> grouped;
  for (const TableJob& job : jobs) {
    ranks.emplace(job.table, ranks.size());
    grouped.push_back(&job);
  }
  std::ranges::stable_sort(grouped, {}, [&](const TableJob* job) { return ranks.at(job->table); });
  return grouped;
}

class LaurentBackend final : public TableBackend {
 public:
  LaurentBackend(files::Reader& reader, const Parameters& parameters)
      : entry_(reader, entry_shape(parameters)),
        exit_(reader, exit_shape(parameters)),
        key_(reader, parameters) {}

  uint64_t evaluate(std::span<const TableJob> jobs) const override {
    const std::vector<const TableJob*> grouped = grouped_by_table(jobs);
    for (size_t first = 0; first < grouped.size(); first += key_.slots.count) {
      run_pass(std::span(grouped).subspan(first, std::min<size_t>(key_.slots.count, grouped.size() - first)));
    }
    return grouped.size();
  }

 private:
  /// A digit that a job wants of one of the pass's tables.
  struct Wanted {
    size_t table;
    size_t slot;
    lhe::Leaf* digit;
  };

  // Every distinct table of the pass is evaluated in all slots, and each job takes its own.
  void run_pass(std::span<const TableJob* const> jobs) const {
    std::vector<Residues> tables;
    std::vector<Wanted> wanted;
    for (size_t slot = 0; slot < jobs.size(); ++slot) {
      for (size_t k = 0; k < jobs[slot]->results.size(); ++k) {
        Residues table = residues_of_digits(jobs[slot]->table->outputs[k], key_.ring.parameters().prime);
        const size_t index = std::ranges::find(tables, table) - tables.begin();
        if (index == tables.size()) tables.push_back(std::move(table));
        wanted.push_back({index, slot, jobs[slot]->results[k].digit});
      }
    }
    leave(bootstrap(key_, enter(jobs), tables), wanted);
  }

  std::vector<Lwe> enter(std::span<const TableJob* const> jobs) const {
    const size_t words = key_.ring.parameters().small_dimension + 1;
    std::vector<Lwe> inputs(jobs.size());
    parallel_ranges(jobs.size(), [&](size_t first, size_t last) {
      std::vector<double> limbs;
      for (size_t i = first; i < last; ++i) {
        std::ranges::transform(jobs[i]->inputs[0]->words, std::back_inserter(limbs), centred);
      }
      std::vector<uint32_t> switched((last - first) * words);
      entry_.apply(limbs.data(), switched.data(), last - first);
      for (size_t i = first; i < last; ++i) {
        std::copy_n(&switched[(i - first) * words], words, std::back_inserter(inputs[i]));
      }
    });
    return inputs;
  }

  void leave(const std::vector<std::vector<Lwe>>& results, std::span<const Wanted> wanted) const {
    parallel_ranges(wanted.size(), [&](size_t first, size_t last) {
      const std::span part = wanted.subspan(first, last - first);
      std::vector<double> reals;
      for (const Wanted& one : part) {
        std::ranges::transform(results[one.table][one.slot], std::back_inserter(reals), to_real<uint32_t>);
      }
      std::vector<uint32_t> switched(part.size() * kRingLweWords);
      exit_.apply(reals.data(), switched.data(), part.size());
      reals.resize(switched.size());
      std::ranges::transform(switched, reals.begin(), to_real<uint32_t>);
      for (size_t i = 0; i < part.size(); ++i) {
        embed(std::span(reals).subspan(i * kRingLweWords, kRingLweWords), *part[i].digit);
      }
    });
  }

  KeySwitch entry_;
  KeySwitch exit_;
  BootstrapKey key_;
};

class LaurentQuotes final : public TableQuotes {
 public:
  TableLimits limits() const override { return limits_; }

  double entry_scale(unsigned /*input_bits*/, unsigned shift) const override {
    return std::exp2(shift) / default_parameters().prime;
  }

  TableQuote quote(std::span<const TableUse> uses) const override {
    const size_t batch = limits_.batch;
    size_t jobs = 0;
    size_t digits = 0;
    for (const TableUse& use : uses) {
      if (use.jobs == 0) continue;
      digits += use.table->outputs.size() * ((jobs + use.jobs - 1) / batch - jobs / batch + 1);
      jobs += use.jobs;
    }
    const size_t passes = (jobs + batch - 1) / batch;
    return {static_cast<double>(passes) * kPassSeconds + static_cast<double>(digits) * kDigitSeconds, jobs};
  }

 private:
  TableLimits limits_ = limits_of(default_parameters());
};

}  // namespace

uint32_t digit_residue(unsigned value, uint32_t prime) {
  return (lhe::digit_eighths(value >> 1, value & 1) * prime + 4) / 8;
}

double exit_variance(const Parameters& parameters) {
  const double weight = key_weight(parameters.small_dimension, Distribution::Ternary);
  return output_variance(parameters) + key_switch_variance(exit_shape(parameters), weight, kExitSigma);
}

TableLimits limits_of(const Parameters& parameters) {
  const double entry_variance =
      kInputBits * kEntryNoise + key_switch_variance(entry_shape(parameters),
                                                     key_weight(kRingDimension, Distribution::Ternary),
                                                     std::exp2(parameters.small_log2_sigma));
  // A digit is off its place by up to half a step of 1 / p. Counted as a variance, that narrows the margin
  // of a refresh by more than the offset itself does.
  const double offset = 0.5 / parameters.prime;
  TableLimits limits = {.input_bits = kInputBits,
                        .limb_bits = kInputBits,
                        .lone_tables = true,
                        .batch = SlotShape(parameters).count,
                        .exit_noise = exit_variance(parameters) + offset * offset,
                        .log2_failure = log2_failure(parameters, entry_variance, kInputBits * 0x1p-17),
                        .key_bytes = kParameterBytes};
  for (const KeySize& size : {key_switch_size(entry_shape(parameters)),
                              key_switch_size(exit_shape(parameters)), bootstrap_key_size(parameters)}) {
    limits.key_bytes += size.file_bytes;
    limits.memory_bytes += size.memory_bytes;
  }
  const uint64_t primes = 1 + parameters.lower.count + parameters.upper.count;
  limits.memory_bytes += kLiveCiphertexts * 2 * primes * parameters.degree * sizeof(uint64_t);
  return limits;
}

void write_key_body(const SecretKey& secret, files::Writer& writer, const Parameters& parameters) {
  const auto bgv = secret.derive("bgv", parameters.degree, Distribution::Ternary);
  const auto small = secret.derive("laurent", parameters.small_dimension, Distribution::Ternary);
  const auto ring = secret.ring_key().coefficients();
  write_key_switch(writer, entry_shape(parameters), ring, small, std::exp2(parameters.small_log2_sigma));
  write_key_switch(writer, exit_shape(parameters), small, ring, kExitSigma);
  BootstrapKey::write(writer, parameters, bgv, small);
}

std::shared_ptr<const TableBackend> read_key_body(files::Reader& reader, const Parameters& parameters) {
  return std::make_shared<LaurentBackend>(reader, parameters);
}

void write_key(const SecretKey& secret, files::Writer& writer) {
  write_parameters(writer, default_parameters());
  write_key_body(secret, writer, default_parameters());
}

std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& /*parameters*/) {
  return read_key_body(reader, laurent::read_parameters(reader));
}

const TableQuotes& quotes() {
  static const LaurentQuotes kQuotes;
  return kQuotes;
}

}  // namespace lutra::runtime::laurent
