#include "runtime/amortized/lone_rotation.h"

#include <array>
#include <cmath>
#include <vector>

#include "runtime/core/modulus_switch.h"
#include "runtime/core/parallel.h"
#include "runtime/core/two_cores.h"

namespace lutra::runtime::amortized {
namespace {

/// How many rotations share a pass over the key; the spectra of more would not fit the L2 cache.
constexpr size_t kRotationsInPass = 2;

}  // namespace

void LoneRotation::write(files::Writer& writer, const Parameters& parameters, const GlweKey& output_key,
                         std::span<const int8_t> lone_key) {
  const OutputRing& output = parameters.batch.output;
  write_key_switch(writer, parameters.lone.switch_from(output), output_key.coefficients(), lone_key,
                   std::exp2(parameters.lone.log2_sigma));
  write_rotation_key(writer, output_key, std::exp2(output.log2_sigma), output.selector_shape(), lone_key);
}

LoneRotation::LoneRotation(files::Reader& reader, const Parameters& parameters)
    : output_(parameters.batch.output),
      dimension_(parameters.lone.dimension),
      key_switch_(reader, parameters.lone.switch_from(output_)),
      selectors_(reader, output_.selector_shape(), dimension_) {}

void LoneRotation::to_turns(const double* lwes, size_t count, uint32_t* masks, uint32_t* bodies) const {
  const size_t words = dimension_ + 1;
  std::vector<uint32_t> switched(count * words);
  key_switch_.apply(lwes, switched.data(), count);
  for (size_t i = 0; i < count; ++i) {
    bodies[i] = switch_modulus({&switched[i * words], words}, output_.degree, 1, masks + i * dimension_);
  }
}

void LoneRotation::apply(std::span<const double> lwes, double* accumulators) const {
  const size_t count = lwes.size() / output_.lwe_words();
  const size_t words = output_.ring().words();
  const uint32_t circle = 2 * output_.degree;
  parallel_ranges(count, [&](size_t first, size_t last) {
    std::vector<uint32_t> masks(kRotationsInPass * dimension_);
    std::array<uint32_t, kRotationsInPass> bodies{};
    Buffer<double> table(words);
    for (size_t at = first; at < last; at += kRotationsInPass) {
      const auto members = static_cast<unsigned>(std::min(kRotationsInPass, last - at));
      to_turns(&lwes[at * output_.lwe_words()], members, masks.data(), bodies.data());
      for (size_t i = 0; i < members; ++i) {
        double* accumulator = accumulators + (at + i) * words;
        std::copy_n(accumulator, words, table.data());
        kernels().add_rotated(output_.degree, 2, nullptr, 1, table.data(), (circle - bodies[i]) % circle,
                              accumulator);
      }
      const Rotation rotation = {selectors_.shape(),        selectors_[0], dimension_, masks.data(),
                                 accumulators + at * words, members};
      if (count == 1) {
        blind_rotate_on_two_cores(rotation);
      } else {
        kernels().blind_rotate(rotation);
      }
    }
  });
}

}  // namespace lutra::runtime::amortized
