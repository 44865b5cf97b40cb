#include "runtime/core/scheme_switch.h"

#include <algorithm>

#include "runtime/core/scratch.h"

namespace lutra::runtime {

// Mask row j needs the phase times -s_j, which is -s_j b + the sum of a_i s_i s_j. Matrix j gives the sum,
// and b put in the place of mask j gives the rest.
void SchemeSwitch::write(files::Writer& writer, const GlweKey& key, double sigma, Gadget gadget) {
  const Ring ring = key.ring();
  write_matrices(writer, key, sigma, mask_shape(ring, gadget), ring.rank,
                 [&](size_t matrix, unsigned input, std::span<uint64_t> out) {
                   Guarded<uint64_t> factors(ring.dimension());
                   std::ranges::copy(key.polynomial(input), &factors[matrix * ring.degree]);
                   key.add_product(factors, out);
                 });
}

SchemeSwitch::SchemeSwitch(files::Reader& reader, Ring ring, Gadget gadget)
    : ring_(ring), keys_(reader, mask_shape(ring, gadget), ring.rank) {}

// The rows never leave the Fourier domain. Unreduced they lose about 20 of their 53 bits, which is still far
// below the noise that they carry.
void SchemeSwitch::fill_level(const Shape& shape, unsigned level, const double* ciphertext,
                              double* ggsw) const {
  thread_local Scratch<double> scratch;
  const unsigned degree = ring_.degree;
  double* body = scratch.get(degree + ring_.rank * ring_.words());
  double* rows = body + degree;
  Shape all_keys = keys_.shape();
  all_keys.outputs *= ring_.rank;
  kernels().product_spectra(all_keys, keys_[0], ciphertext, rows);
  kernels().forward(degree, ciphertext + ring_.dimension(), body);
  for (unsigned input = 0; input < ring_.rank; ++input) {
    double* row = rows + input * ring_.words();
    double* own_mask = row + size_t{input} * degree;
    kernels().add_rotated(degree, 1, own_mask, 2.0 / degree, body, 0, own_mask);
    for (unsigned output = 0; output < shape.outputs; ++output) {
      kernels().set_entry(shape, shape.row_of(input, level), output, row + size_t{output} * degree, 1, ggsw);
    }
  }
  for (unsigned body_level = 0; body_level < shape.last.levels; ++body_level) {
    if (shape.last.weight(body_level) != shape.gadget.weight(level)) continue;
    set_row(shape, shape.row_of(ring_.rank, body_level), ciphertext, body, ggsw);
  }
}

}  // namespace lutra::runtime
