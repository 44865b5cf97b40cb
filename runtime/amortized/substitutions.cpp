#include "runtime/amortized/substitutions.h"

#include <cmath>

#include "runtime/core/scratch.h"

namespace lutra::runtime::amortized {
namespace {

size_t power_keys(const BatchParameters& parameters) {
  return parameters.sparse.kind == KeyKind::General ? parameters.output.degree : 1;
}

}  // namespace

Guarded<uint64_t> negated(const GlweKey& key) {
  Guarded<uint64_t> words(key.coefficients().size());
  std::ranges::transform(key.coefficients(), words.begin(), std::negate<int64_t>());
  return words;
}

void Substitutions::write(files::Writer& writer, const BatchParameters& parameters,
                          const GlweKey& output_key) {
  const OutputRing& output = parameters.output;
  const Guarded<uint64_t> minus_key = negated(output_key);
  write_matrices(writer, output_key, std::exp2(output.log2_sigma),
                 mask_shape(output.ring(), output.automorphism), power_keys(parameters),
                 [&](size_t matrix, unsigned, std::span<uint64_t> out) {
                   substitute(output.degree, 2 * (output.degree - matrix) - 1, minus_key.data(), out.data());
                 });
}

Substitutions::Substitutions(files::Reader& reader, const BatchParameters& parameters)
    : keys_(reader, mask_shape(parameters.output.ring(), parameters.output.automorphism),
            power_keys(parameters)) {}

void Substitutions::apply(uint32_t power, const double* in, double* out) const {
  const unsigned degree = keys_.shape().degree;
  thread_local Scratch<double> memory;
  double* mask = memory.get(degree);
  substitute(degree, power, in, mask);
  std::fill_n(out, degree, 0.0);
  substitute(degree, power, in + degree, out + degree);
  kernels().product_add(keys_.shape(), keys_[degree - 1 - power / 2], mask, 0, 1, out);
}

}  // namespace lutra::runtime::amortized
