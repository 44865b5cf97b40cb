#include "tests/amortized/trials/trials.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>

#include "runtime/core/torus.h"
#include "runtime/crossing.h"

namespace lutra::runtime::amortized::trials {
namespace {

/// Message i's table: a bijection, so that no wrong message gives the right entry.
unsigned entry_of(size_t i, unsigned message, unsigned bits) {
  return ((message ^ message >> 1) * (2 * i + 1) + i / 3) % (1U << bits);
}

/// Adds the errors of a packed ciphertext whose phases should be `phases`.
void measure_turns(const PackedTurns& turns, const SparseKey& key, std::span<const double> phases,
                   unsigned degree, BatchResult& result) {
  const size_t count = phases.size();
  std::vector<double> decrypted(turns.body.begin(), turns.body.end());
  for (size_t power = 0; power < count; ++power) {
    const double value = key.coefficients()[power];
    for (size_t i = 0; value != 0 && i < count; ++i) {
      decrypted[(i + power) % count] -= (i + power < count ? value : -value) * turns.mask[i];
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const double error = centred((decrypted[i] + 0.5) / (2 * degree) - phases[i]);
    result.switch_mean += error / static_cast<double>(count);
    result.switch_variance += error * error / static_cast<double>(count);
  }
}

}  // namespace

double phase_of(std::span<const int8_t> key, const double* lwe) {
  return centred(lwe[key.size()] - std::inner_product(key.begin(), key.end(), lwe, 0.0));
}

void encrypt_phase(std::span<const int8_t> key, double phase, std::mt19937_64& random, double* lwe) {
  std::generate_n(lwe, key.size(), [&] { return to_real(uint64_t{random()}); });
  lwe[key.size()] = 0;
  lwe[key.size()] = centred(phase - phase_of(key, lwe));
}

BatchResult run_batch(const BatchParameters& parameters, unsigned bits) {
  const Ring ring = parameters.output.ring();
  const size_t count = parameters.sparse.degree;
  const size_t lwe_words = parameters.output.lwe_words();
  const double unit = 0.5 / (1U << bits);
  Sampler sampler;
  const GlweKey key = GlweKey::sample(ring, Distribution::Ternary, sampler);
  const SparseKey sparse(parameters.sparse, sampler);
  files::Reader reader = written([&](files::Writer& writer) {
    Packing::write(writer, parameters, key, sparse);
    BatchRotation::write(writer, parameters, key, sparse);
  });
  BatchResult result = {.key_bytes = reader.remaining()};
  const Packing packing(reader, parameters);
  const BatchRotation rotation(reader, parameters);

  std::mt19937_64 random(bits);
  std::vector<unsigned> messages(count);
  std::vector<double> phases(count);
  std::vector<double> lwes(count * lwe_words);
  for (size_t i = 0; i < count; ++i) {
    messages[i] = random() % (1U << bits);
    phases[i] = (messages[i] + 0.5) * unit;
    encrypt_phase(key.coefficients(), phases[i], random, &lwes[i * lwe_words]);
  }

  const std::clock_t start = std::clock();
  const PackedTurns turns = packing.apply(lwes);
  Buffer<double> accumulators(count * ring.words());
  for (size_t i = 0; i < count; ++i) {
    double* accumulator = &accumulators[i * ring.words()];
    for (unsigned j = 0; j < ring.degree; ++j) {
      accumulator[j] = 0;
      accumulator[ring.degree + j] = entry_of(i, j / (ring.degree >> bits), bits) * unit;
    }
  }
  rotation.apply(turns, accumulators.data());
  for (size_t i = 0; i < count; ++i) extract(ring, &accumulators[i * ring.words()], 0, &lwes[i * lwe_words]);
  result.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

  measure_turns(turns, sparse, phases, ring.degree, result);
  for (size_t i = 0; i < count; ++i) {
    const double phase = phase_of(key.coefficients(), &lwes[i * lwe_words]);
    const double error = centred(phase - entry_of(i, messages[i], bits) * unit);
    result.wrong += std::abs(error) >= unit / 2 ? 1 : 0;
    result.output_variance += error * error / static_cast<double>(count);
  }
  return result;
}

std::vector<Jobs::Value> Jobs::enter(const LimbTable& table, unsigned index) {
  std::vector<Limb> limbs(table.inputs.size());
  std::vector<Value> inputs;
  for (size_t i = 0, shift = 0; i < limbs.size(); shift += table.inputs[i++]) {
    const unsigned clear = (index >> shift) % (1U << table.inputs[i]);
    limbs[i] = encrypt_limb(secret_, clear, quotes().entry_scale(table.input_bits(), shift));
    inputs.push_back({&limbs[i], clear});
  }
  std::vector<Value> results = add(table, inputs);
  storage_.back().entered = std::move(limbs);
  return results;
}

std::vector<Jobs::Value> Jobs::add(const LimbTable& table, std::span<const Value> inputs) {
  Storage& storage = storage_.emplace_back();
  for (size_t i = 0, shift = 0; i < inputs.size(); shift += table.inputs[i++]) {
    storage.inputs.push_back(inputs[i].limb);
    storage.index |= inputs[i].clear << shift;
  }
  storage.limbs.reserve(table.outputs.size());
  storage.digits.reserve(std::ranges::count(table.outputs, true, &LimbTable::Output::digit));
  std::vector<Value> results;
  for (const LimbTable::Output& output : table.outputs) {
    if (output.digit) {
      storage.results.push_back({.digit = &storage.digits.emplace_back()});
    } else {
      storage.results.push_back({.limb = &storage.limbs.emplace_back()});
      results.push_back({&storage.limbs.back(), output.entries[storage.index]});
    }
  }
  jobs_.push_back({&table, storage.inputs, storage.results});
  return results;
}

Jobs::Errors Jobs::check() const {
  const GlweKey key = output_key(secret_);
  Errors errors;
  double limbs = 0;
  double digits = 0;
  for (size_t job = 0; job < jobs_.size(); ++job) {
    for (size_t i = 0; i < jobs_[job].results.size(); ++i) {
      const TableJob::Result& result = jobs_[job].results[i];
      const unsigned right = jobs_[job].table->outputs[i].entries[storage_[job].index];
      if (result.digit != nullptr) {
        const DecryptedDigit digit = decrypt_digit(secret_, *result.digit);
        errors.wrong += digit.value != right ? 1 : 0;
        errors.digit_variance += digit.error * digit.error;
        ++digits;
      } else {
        const double error = centred(phase_of(key.coefficients(), result.limb->words.data()) - right * kUnit);
        errors.wrong += std::abs(error) >= kUnit / 2 ? 1 : 0;
        errors.limb_variance += error * error;
        ++limbs;
      }
    }
  }
  errors.limb_variance /= std::max(limbs, 1.0);
  errors.digit_variance /= std::max(digits, 1.0);
  return errors;
}

LimbTable random_table(std::vector<unsigned> inputs, std::initializer_list<unsigned> limbs,
                       std::initializer_list<unsigned> digits, std::mt19937_64& random) {
  LimbTable table = {.inputs = std::move(inputs)};
  for (const unsigned bits : limbs) table.outputs.push_back({.bits = bits});
  for (const unsigned bits : digits) table.outputs.push_back({.bits = bits, .digit = true});
  for (LimbTable::Output& output : table.outputs) {
    output.entries.resize(size_t{1} << table.input_bits());
    std::ranges::generate(output.entries, [&] { return random() % (1U << output.bits); });
  }
  return table;
}

}  // namespace lutra::runtime::amortized::trials
