#include "runtime/toolkit/leveled.h"

#include <algorithm>
#include <bit>

#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"

namespace lutra::runtime::toolkit {
namespace {

/// out = base + scale * X^-turn * in
void add_turned_back(Ring ring, const double* base, double scale, const double* in, unsigned turn,
                     double* out) {
  kernels().add_rotated(ring.degree, ring.polynomials(), base, scale, in,
                        (2 * ring.degree - turn) % (2 * ring.degree), out);
}

/// The high bits of the index choose a polynomial of the table, and the low bits turn it.
class PackedTable {
 public:
  PackedTable(Index index, unsigned values, const Entry& entry)
      : index_(index),
        entry_(entry),
        ring_(index.front()->ring()),
        values_(values),
        low_bits_(std::min<unsigned>(index.size(), std::bit_width(ring_.degree / values) - 1)) {
    thread_local Scratch<double> scratch;
    spares_ = scratch.get((index.size() - low_bits_ + 1) * ring_.words());
  }

  void look_up(double* leaf) const {
    choose(index_.size(), 0, leaf);
    for (unsigned bit = 0; bit < low_bits_; ++bit) {
      add_turned_back(ring_, leaf, -1, leaf, values_ << bit, spares_);
      subtract_if(bit, spares_, bit == 0 && index_.size() == low_bits_, leaf);
    }
  }

 private:
  /// Among the 2^`bits` entries from `first` on.
  void choose(unsigned bits, uint32_t first, double* leaf) const {
    if (bits == low_bits_) {
      std::fill_n(leaf, ring_.words(), 0.0);
      for (uint32_t i = 0; i < 1U << bits; ++i)
        entry_(first + i, {leaf + ring_.dimension() + i * values_, values_});
      return;
    }
    double* other = spares_ + (bits - low_bits_) * ring_.words();
    choose(bits - 1, first, leaf);
    choose(bits - 1, first + (1U << (bits - 1)), other);
    add_turned_back(ring_, leaf, -1, other, 0, other);
    subtract_if(bits - 1, other, bits - 1 == low_bits_, leaf);
  }

  /// A public difference has no masks to multiply.
  void subtract_if(unsigned bit, const double* difference, bool is_public, double* leaf) const {
    const Ggsw& selector = *index_[bit];
    kernels().product_add(selector.shape, selector.matrix.data(), difference, is_public ? ring_.rank : 0, -1,
                          leaf);
  }

  Index index_;
  const Entry& entry_;
  Ring ring_;
  unsigned values_;
  unsigned low_bits_;
  double* spares_;  ///< One for the turns, and one for each high bit.
};

}  // namespace

void look_up(Index index, unsigned values, const Entry& entry, double* leaf) {
  PackedTable(index, values, entry).look_up(leaf);
}

void Converter::write(files::Writer& writer, const GlweKey& key, const Conversion& conversion) {
  Automorphisms::write(writer, key, conversion.sigma, conversion.trace);
  SchemeSwitch::write(writer, key, conversion.sigma, conversion.scheme_switch);
}

Converter::Converter(files::Reader& reader, const Conversion& conversion)
    : ring_(conversion.ring),
      trace_(reader, ring_, conversion.trace),
      scheme_switch_(reader, ring_, conversion.scheme_switch) {}

void Converter::convert(const double* leaf, std::span<Ggsw> selectors, unsigned first) const {
  const unsigned top = selectors.size() - 1;
  const unsigned parts = 1U << top;
  const Shape& shape = selectors.front().shape;
  const unsigned levels = shape.gadget.levels;
  thread_local Scratch<double> scratch;
  double* leaves = scratch.get((parts * levels + 1) * ring_.words());
  const auto part = [&](unsigned j, unsigned level) { return leaves + (j * levels + level) * ring_.words(); };

  // Each split below doubles what the trace keeps.
  for (unsigned level = 0; level < levels; ++level) {
    add_turned_back(ring_, nullptr, 1.0 / parts, leaf, first + level, part(0, level));
  }
  trace_.trace(leaves, levels, parts);
  for (unsigned level = 0; level < levels; ++level) {
    for (unsigned stage = top, done = 1; stage > 0; --stage, done *= 2) {
      for (unsigned j = 0; j < done; ++j) trace_.split(stage, part(j, level), part(j + done, level));
    }
    scheme_switch_.fill_level(shape, level, part(0, level), selectors[top].matrix.data());
    // Bit k XOR the top bit is the alternating sum of the top bits of x + 2^k, x + 2 * 2^k, ...
    double* sum = part(parts, 0);
    for (unsigned bit = 0; bit < top; ++bit) {
      for (unsigned term = 1; term << bit < parts; ++term) {
        add_turned_back(ring_, term == 1 ? nullptr : sum, term % 2 == 1 ? 1 : -1, part(term << bit, level), 0,
                        sum);
      }
      scheme_switch_.fill_level(shape, level, sum, selectors[bit].matrix.data());
    }
  }
}

// The paper evaluates the table once for each level. Here all the levels of all the bits ride in one leaf.
void Converter::half_bootstrap(Index index, std::span<const uint32_t> table,
                               std::span<Ggsw> selectors) const {
  const Gadget gadget = selectors.front().shape.gadget;
  const auto entry = [&](uint32_t at, std::span<double> values) {
    for (unsigned i = 0; i < values.size(); ++i) {
      if ((table[at] >> (i / gadget.levels) & 1) != 0) values[i] = to_real(gadget.weight(i % gadget.levels));
    }
  };
  thread_local Scratch<double> scratch;
  double* leaf = scratch.get(ring_.words());
  look_up(index, selectors.size() * gadget.levels, entry, leaf);
  for (size_t bit = 0; bit < selectors.size(); ++bit)
    convert(leaf, selectors.subspan(bit, 1), bit * gadget.levels);
}

files::Reader stored(const std::function<void(files::Writer&)>& write) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::ServerKey, {});
  write(writer);
  writer.commit();
  return {std::move(bytes), "a new key"};
}

}  // namespace lutra::runtime::toolkit
