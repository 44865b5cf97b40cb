#include "runtime/amortized/backend.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/core/parallel.h"
#include "runtime/core/torus.h"
#include "runtime/crossing.h"

namespace lutra::runtime::amortized {
namespace {

constexpr Ring kOutputRing = {1, kRingLweWords - 1};
static_assert(kSafeParameters.batch.output.ring() == kOutputRing);

/// Where a word of an LWE ciphertext under the ring key, or of that key, goes under the output key.
constexpr size_t interleaved(size_t word) {
  constexpr size_t kRank = lhe::kPolynomials - 1;
  return word == kOutputRing.degree ? word : word % lhe::kDegree * kRank + word / lhe::kDegree;
}

/// The LWE ciphertext of a coefficient's message, moved to the middle of its box in the rotated table.
void gather_message(const Coefficient& coefficient, double* lwe) {
  std::fill_n(lwe, kRingLweWords, 0.0);
  lwe[kOutputRing.degree] = kUnit / 2;
  for (const auto& [job, offset] : coefficient) {
    for (size_t input = 0, shift = 0; input < job->inputs.size(); shift += job->table->inputs[input++]) {
      const Limb& limb = *job->inputs[input];
      if (limb.words.size() != kRingLweWords) throw std::invalid_argument("a limb is not this backend's");
      // An entered limb was scaled for its place in the job's index.
      const double factor = 1U << (offset + (limb.entered ? 0 : shift));
      for (size_t i = 0; i < kRingLweWords; ++i)
        lwe[limb.entered ? interleaved(i) : i] += factor * limb.words[i];
    }
  }
}

/// The table that every accumulator starts from. Once it is rotated by message m, the coefficient that lies i
/// boxes before the end is half a unit, negated if m >= i (Carpov, Izabachène and Mollimard's first factor).
void fill_flat_table(double* accumulator) {
  std::fill_n(accumulator, kOutputRing.degree, 0.0);
  std::fill_n(accumulator + kOutputRing.degree, kOutputRing.degree, kUnit / 2);
}

/// The LWE ciphertext of a staircase at the message that rotated `accumulator`. `sum` is scratch.
std::vector<double> read_staircase(const Staircase& staircase, const double* accumulator, double* sum) {
  constexpr unsigned kBox = kOutputRing.degree / kMessageValues;
  std::fill_n(sum, kOutputRing.words(), 0.0);
  sum[kOutputRing.degree] = staircase.start * kUnit;
  for (unsigned message = 1; message < kMessageValues; ++message) {
    const int rise = staircase.rises[message - 1];
    if (rise == 0) continue;
    kernels().add_rotated(kOutputRing.degree, 2, sum, rise, accumulator, message * kBox, sum);
    sum[kOutputRing.degree] += rise * kUnit / 2;
  }
  std::vector<double> lwe(kRingLweWords);
  extract(kOutputRing, sum, 0, lwe.data());
  std::ranges::transform(lwe, lwe.begin(), centred);
  return lwe;
}

void read_results(const Placement& placement, const double* accumulator, double* scratch) {
  const TableJob& job = *placement.job;
  for (size_t index = 0; index < job.results.size(); ++index) {
    const LimbTable::Output& output = job.table->outputs[index];
    std::vector<double> lwe = read_staircase(staircase_of(output, placement.offset), accumulator, scratch);
    if (output.digit) {
      std::vector<double> under_ring_key(kRingLweWords);
      for (size_t i = 0; i < kRingLweWords; ++i) under_ring_key[i] = lwe[interleaved(i)];
      embed(under_ring_key, *job.results[index].digit);
    } else {
      *job.results[index].limb = {.words = std::move(lwe)};
    }
  }
}

}  // namespace

GlweKey output_key(const SecretKey& secret) {
  const auto ring_key = secret.ring_key().coefficients();
  Guarded<int8_t> coefficients(kOutputRing.degree);
  for (size_t i = 0; i < ring_key.size(); ++i) coefficients[interleaved(i)] = ring_key[i];
  return {kOutputRing, std::move(coefficients)};
}

SparseKey sparse_key(const SecretKey& secret, const SparseShape& shape) {
  uint64_t variant = uint64_t{shape.degree} << 16 | shape.weight;
  for (const uint32_t byte : {shape.gap_bits, shape.magnitude, static_cast<uint32_t>(shape.kind)}) {
    variant = variant << 8 | byte;
  }
  Sampler sampler = secret.sampler("am.sprs", variant);
  return {shape, sampler};
}

Guarded<int8_t> lone_key(const SecretKey& secret, const LoneParameters& parameters) {
  return secret.derive("am.lone", parameters.dimension, Distribution::Binary);
}

void Evaluator::write(files::Writer& writer, const SecretKey& secret, const Parameters& parameters) {
  const GlweKey output = output_key(secret);
  const SparseKey sparse = sparse_key(secret, parameters.batch.sparse);
  Packing::write(writer, parameters.batch, output, sparse);
  BatchRotation::write(writer, parameters.batch, output, sparse);
  LoneRotation::write(writer, parameters, output, lone_key(secret, parameters.lone));
}

Evaluator::Evaluator(files::Reader& reader, const Parameters& parameters)
    : parameters_(parameters),
      packing_(reader, parameters.batch),
      batch_rotation_(reader, parameters.batch),
      lone_rotation_(reader, parameters) {}

uint64_t Evaluator::evaluate(std::span<const TableJob> jobs) const {
  const std::vector<Coefficient> coefficients = share_coefficients(jobs);
  const size_t batch = parameters_.batch.sparse.degree;
  for (size_t first = 0; first < coefficients.size(); first += batch) {
    bootstrap(std::span(coefficients).subspan(first, std::min(batch, coefficients.size() - first)));
  }
  return coefficients.size();
}

void Evaluator::bootstrap(std::span<const Coefficient> coefficients) const {
  const size_t count = coefficients.size();
  const size_t words = kOutputRing.words();
  const bool as_batch = count >= parameters_.break_even();
  Buffer<double> messages(count * kRingLweWords);
  parallel_ranges(count, [&](size_t first, size_t last) {
    for (size_t i = first; i < last; ++i) gather_message(coefficients[i], &messages[i * kRingLweWords]);
  });
  const PackedTurns turns = as_batch ? packing_.apply(messages) : PackedTurns();
  Buffer<double> accumulators(std::max(count, turns.body.size()) * words);
  for (size_t at = 0; at < accumulators.size(); at += words) fill_flat_table(&accumulators[at]);
  if (as_batch) {
    batch_rotation_.apply(turns, accumulators.data());
  } else {
    lone_rotation_.apply(messages, accumulators.data());
  }
  parallel_ranges(count, [&](size_t first, size_t last) {
    Buffer<double> scratch(words);
    for (size_t i = first; i < last; ++i) {
      for (const Placement& placement : coefficients[i]) {
        read_results(placement, &accumulators[i * words], scratch.data());
      }
    }
  });
}

void write_key(const SecretKey& secret, files::Writer& writer) {
  write_parameters(writer, kSafeParameters);
  Evaluator::write(writer, secret, kSafeParameters);
}

std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& /*parameters*/) {
  const Parameters parameters = read_parameters(reader);
  return std::make_shared<const Evaluator>(reader, parameters);
}

}  // namespace lutra::runtime::amortized
