#include "runtime/core/automorphisms.h"

#include <algorithm>
#include <bit>

#include "runtime/core/scratch.h"

namespace lutra::runtime {

void Automorphisms::write(files::Writer& writer, const GlweKey& key, double sigma, Gadget gadget,
                          unsigned first_stage) {
  const Ring ring = key.ring();
  const size_t stages = std::bit_width(ring.degree) - first_stage;
  Guarded<int8_t> images(stages * ring.dimension());
  for (size_t i = 0; i < images.size() / ring.degree; ++i) {
    substitute(ring.degree, (1U << (first_stage + i / ring.rank)) + 1, key.polynomial(i % ring.rank).data(),
               &images[i * ring.degree]);
  }
  write_matrices(writer, key, sigma, mask_shape(ring, gadget), stages,
                 [&](size_t matrix, unsigned input, std::span<uint64_t> out) {
                   const int8_t* image = &images[(matrix * ring.rank + input) * ring.degree];
                   std::transform(image, image + ring.degree, out.begin(), std::negate<int64_t>());
                 });
}

Automorphisms::Automorphisms(files::Reader& reader, Ring ring, Gadget gadget, unsigned first_stage)
    : ring_(ring),
      first_stage_(first_stage),
      keys_(reader, mask_shape(ring, gadget), std::bit_width(ring.degree) - first_stage) {}

void Automorphisms::add_image(unsigned stage, const double* in, double* sum) const {
  thread_local Scratch<double> scratch;
  double* image = scratch.get(ring_.words());
  for (size_t at = 0; at < ring_.words(); at += ring_.degree) {
    substitute(ring_.degree, (1U << stage) + 1, in + at, image + at);
  }
  double* body = sum + ring_.dimension();
  kernels().add_rotated(ring_.degree, 1, body, 1, image + ring_.dimension(), 0, body);
  kernels().product_add(keys_.shape(), keys_[stage - first_stage_], image, 0, 1, sum);
}

void Automorphisms::trace(double* ciphertexts, size_t count, unsigned keep) const {
  for (unsigned stage = std::bit_width(keep); stage < first_stage_ + keys_.size(); ++stage) {
    for (size_t i = 0; i < count; ++i) {
      double* ciphertext = ciphertexts + i * ring_.words();
      kernels().add_rotated(ring_.degree, ring_.polynomials(), nullptr, 0.5, ciphertext, 0, ciphertext);
      add_image(stage, ciphertext, ciphertext);
    }
  }
}

void Automorphisms::split(unsigned stage, double* even, double* odd) const {
  const unsigned back = 2 * ring_.degree - (ring_.degree >> stage);
  // in - image = 2 in - (in + image)
  kernels().add_rotated(ring_.degree, ring_.polynomials(), nullptr, 2, even, back, odd);
  add_image(stage, even, even);
  kernels().add_rotated(ring_.degree, ring_.polynomials(), odd, -1, even, back, odd);
}

}  // namespace lutra::runtime
