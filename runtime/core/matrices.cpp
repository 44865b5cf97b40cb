#include "runtime/core/matrices.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/core/parallel.h"
#include "runtime/core/torus.h"

namespace lutra::runtime {
namespace {

constexpr size_t kMinWordBytes = 4;

/// Enough bytes that rounding a body adds under a thousandth to its noise's variance.
size_t word_bytes_for(double sigma) {
  return std::clamp<size_t>(static_cast<size_t>(std::ceil((3.25 - std::log2(sigma)) / 8)), kMinWordBytes, 8);
}

void pack_words(std::span<const uint64_t> words, size_t bytes, uint8_t* out) {
  const size_t dropped = 64 - 8 * bytes;
  const uint64_t half = dropped == 0 ? 0 : uint64_t{1} << (dropped - 1);
  for (const uint64_t word : words) {
    const uint64_t kept = (word + half) >> dropped;
    for (size_t i = 0; i < bytes; ++i) *out++ = static_cast<uint8_t>(kept >> (8 * i));
  }
}

/// The message of one row, counted through all the matrices.
void fill_message(const Shape& shape, const Multiplier& multiplier, size_t row, std::span<uint64_t> message) {
  const auto digit = static_cast<unsigned>(row % shape.digits());
  const unsigned input = std::min(digit / shape.gadget.levels, shape.inputs - 1);
  const uint64_t weight = shape.gadget_of(input).weight(digit - shape.row_of(input, 0));
  std::ranges::fill(message, 0);
  multiplier(row / shape.digits(), input, message);
  for (uint64_t& word : message) word *= weight;
}

}  // namespace

void write_matrices(files::Writer& writer, const GlweKey& key, double sigma, const Shape& shape, size_t count,
                    const Multiplier& multiplier) {
  const Seed seed = fresh_seed();
  const size_t word_bytes = word_bytes_for(sigma);
  const size_t row_bytes = word_bytes * shape.degree;
  const size_t rows = count * shape.rows();
  Buffer<uint8_t> bodies(rows * row_bytes);
  parallel_ranges(rows, [&](size_t first, size_t last) {
    Sampler sampler;
    Guarded<uint64_t> body(shape.degree);
    for (size_t row = first; row < last; ++row) {
      fill_message(shape, multiplier, row, body);
      key.encrypt(seed, row, body, sigma, sampler);
      pack_words(body, word_bytes, &bodies[row * row_bytes]);
    }
  });
  writer.write_span(seed);
  writer.write<uint8_t>(word_bytes);
  writer.write_span(bodies);
}

void write_rotation_key(files::Writer& writer, const GlweKey& key, double sigma, const Shape& shape,
                        std::span<const int8_t> bits) {
  const auto message_of = [&](size_t matrix) -> uint64_t {
    if (shape.step_bits != 2) return bits[matrix];
    const size_t pair = matrix / 3;
    return static_cast<size_t>(bits[2 * pair] + 2 * bits[2 * pair + 1]) == matrix % 3 + 1;
  };
  // The masks come from a seed, so a mask row's message goes into its body, as -message * key.
  write_matrices(writer, key, sigma, shape, bits.size() / shape.step_bits,
                 [&](size_t matrix, unsigned input, std::span<uint64_t> out) {
                   const uint64_t message = message_of(matrix);
                   if (input == key.ring().rank) {
                     out[0] = message;
                   } else {
                     std::ranges::transform(key.polynomial(input), out.begin(),
                                            [&](int8_t value) { return -value * message; });
                   }
                 });
}

SeededRows::SeededRows(files::Reader& reader, Ring ring, size_t count) : ring_(ring) {
  reader.read_span(seed_);
  word_bytes_ = reader.read<uint8_t>();
  reader.require(word_bytes_ >= kMinWordBytes && word_bytes_ <= 8, "a key's words have an impossible size");
  bodies_ = reader.take(count * ring.degree * word_bytes_);
}

void SeededRows::load(size_t row, double* ciphertext) const {
  load_masks(seed_, row, {ciphertext, ring_.dimension()});
  std::vector<uint8_t> body(ring_.degree * word_bytes_);
  bodies_.read(row * body.size(), body);
  // Two 32-bit loads, which overlap unless the word has all eight bytes.
  const uint8_t* from = body.data();
  const size_t dropped = 64 - 8 * word_bytes_;
  for (size_t j = ring_.dimension(); j < ring_.words(); ++j, from += word_bytes_) {
    uint32_t low = 0;
    uint32_t high = 0;
    std::memcpy(&low, from, sizeof low);
    std::memcpy(&high, from + word_bytes_ - sizeof high, sizeof high);
    ciphertext[j] = to_real(uint64_t{high} << 32 | uint64_t{low} << dropped);
  }
}

Matrices::Matrices(files::Reader& reader, const Shape& shape, size_t count) : shape_(shape) {
  const Ring ring = {shape.outputs - 1, shape.degree};
  const SeededRows rows(reader, ring, count * shape.rows());
  words_ = Buffer<double>(count * shape.words());
  parallel_ranges(count, [&](size_t first, size_t last) {
    Buffer<double> scratch(ring.words() + ring.degree);
    for (size_t index = first; index < last; ++index) {
      for (unsigned row = 0; row < shape.rows(); ++row) {
        rows.load(index * shape.rows() + row, scratch.data());
        set_row(shape, row, scratch.data(), &scratch[ring.words()], &words_[index * shape.words()]);
      }
    }
  });
}

void set_row(const Shape& shape, unsigned row, const double* ciphertext, double* spectrum, double* matrix) {
  for (unsigned output = 0; output < shape.outputs; ++output) {
    kernels().forward(shape.degree, ciphertext + size_t{output} * shape.degree, spectrum);
    kernels().set_entry(shape, row, output, spectrum, 2.0 / shape.degree, matrix);
  }
}

}  // namespace lutra::runtime
