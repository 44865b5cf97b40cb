// Tree-BML against the older tree method, and its packing key against the base-aware one. Results are
// checked. usage: bench_tree_bml [tables | packing | product]

#include <fmt/format.h>

#include <cstdio>
#include <random>
#include <string_view>

#include "bench/tree_bml/harness.h"
#include "runtime/tree_bml/evaluator.h"

namespace lutra::runtime::tree_bml {
namespace {

/// The paper's set, which is below the security line and fails far more often than 2^-128. Its one key switch
/// gadget is the packing key's; the switch to the small key takes that of the TFHE library.
Parameters paper_parameters(unsigned theta) {
  return {.bootstrap = {.ring = {1, 1024},
                        .ring_distribution = Distribution::Binary,
                        .ring_log2_sigma = -25,
                        .small = {630, 1},
                        .small_log2_sigma = -15,
                        .key_switch = Gadget::bits(2, 8),
                        .rotation = Gadget::bits(5, 5),
                        .rotation_body = Gadget::bits(5, 5)},
          .theta = theta,
          .packing = Gadget::bits(6, 2),
          .packing_log2_sigma = -25};
}

GlweKey fresh_ring_key(const BootstrapParameters& parameters) {
  Sampler sampler;
  return GlweKey::sample(parameters.ring, parameters.ring_distribution, sampler);
}

Evaluator fresh_evaluator(const Parameters& parameters, const GlweKey& key) {
  Guarded<int8_t> small(parameters.bootstrap.small_dimension());
  Sampler().fill(small, Distribution::Binary);
  files::Reader reader =
      written([&](files::Writer& writer) { Evaluator::write(writer, parameters, key, small); });
  return {reader, parameters};
}

struct Setup {
  const GlweKey key;
  const Evaluator evaluator;

  explicit Setup(const Parameters& parameters)
      : key(fresh_ring_key(parameters.bootstrap)), evaluator(fresh_evaluator(parameters, key)) {}

  std::vector<Lwe> encrypt(uint32_t value, unsigned bits) const {
    std::vector<Lwe> digits;
    for (unsigned shift = 0; shift < bits; shift += kDigitBits) {
      digits.push_back(bench::encrypt(key, (value >> shift) % kBase * kDigitScale, -25));
    }
    return digits;
  }

  void expect(std::span<const Lwe> digits, uint32_t value) const {
    for (size_t i = 0; i < digits.size(); ++i) {
      bench::expect(key, digits[i], static_cast<int>((value >> kDigitBits * i) % kBase), kDigitScale);
    }
  }
};

/// A random table of as many bits out as in.
double time_table(const Setup& setup, unsigned bits) {
  std::mt19937 generator(bits);
  std::vector<std::vector<uint8_t>> columns(bits / kDigitBits, std::vector<uint8_t>(size_t{1} << bits));
  const uint32_t index = generator() % (1U << bits);
  uint32_t expected = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (uint8_t& entry : columns[i]) entry = generator() % kBase;
    expected |= uint32_t{columns[i][index]} << kDigitBits * i;
  }
  const Tree tree = build_tree(columns, bits, setup.evaluator.parameters().rows());
  const std::vector<Lwe> digits = setup.encrypt(index, bits);
  return bench::median_milliseconds(bits <= 8 ? 5 : 1,
                                    [&] { setup.expect(setup.evaluator.evaluate(tree, digits), expected); });
}

std::vector<double> time_tables(const Setup& setup, std::string_view name) {
  std::vector<double> times;
  fmt::print("{:10}", name);
  for (unsigned bits = 6; bits <= 12; bits += 2)
    fmt::print("{:10.0f}", times.emplace_back(time_table(setup, bits)));
  return times;
}

/// The top digit keeps or clears every digit, itself included.
double time_relu(const Setup& setup) {
  const Evaluator& evaluator = setup.evaluator;
  const size_t words = evaluator.parameters().bootstrap.ring.words();
  std::vector<double> times;
  for (const uint32_t value : {0x5B, 0xA7, 0x00, 0x80, 0x7F, 0xFF, 0x1C}) {
    const std::vector<Lwe> digits = setup.encrypt(value, 8);
    times.push_back(bench::milliseconds_of([&] {
      const Buffer<double> combs = evaluator.packing().to_combs(std::span(digits).first(3));
      std::array<Row, 4> rows;
      for (size_t i = 0; i < 3; ++i) rows[i][0].terms[0] = rows[i][1].terms[0] = {&combs[i * words], 1};
      rows[3][1].constant = 1;
      const SwitchedDigit top = evaluator.switch_digits(std::span(digits).last(1)).front();
      setup.expect(evaluator.choose(top, rows), value < 0x80 ? value : 0);
    }));
  }
  return bench::median(times);
}

/// Adds the test polynomial of four ciphertexts to a GLWE ciphertext.
using Pack = std::function<void(std::span<const Lwe>, double*)>;

/// From the lowest digit up, equal digits keep the verdict, and unequal ones make it 1 or -1. As in the
/// paper, each step packs four ciphertexts, though three are public.
double time_comparison(const Setup& setup, const Pack& pack) {
  const Evaluator& evaluator = setup.evaluator;
  std::vector<double> times;
  for (const auto& [left, right] : {std::pair(0x12345678U, 0x12345679U),
                                    {0xF0000000, 0x0FFFFFFF},
                                    {0xBEEF, 0xBEEF},
                                    {0x00010000, 0x0000FFFF},
                                    {0, 0xFFFFFFFF}}) {
    std::vector<Lwe> differences = setup.encrypt(left, 32);
    const std::vector<Lwe> subtracted = setup.encrypt(right, 32);
    std::vector<Lwe> entries(kBase, Lwe(differences[0].size()));
    for (size_t box = 1; box < kBase; ++box) entries[box].back() = kDigitScale;
    times.push_back(bench::milliseconds_of([&] {
      for (size_t i = 0; i < differences.size(); ++i) add_multiple(differences[i], -1, subtracted[i]);
      for (const SwitchedDigit& digit : evaluator.switch_digits(differences)) {
        const auto fill = [&](size_t /*index*/, double* ciphertext) { pack(entries, ciphertext); };
        entries[0] = evaluator.rotate(digit, 1, fill, std::array{0U}).front();
      }
    }));
    bench::expect(setup.key, entries[0], (left > right) - (left < right), kDigitScale);
  }
  return bench::median(times);
}

double time_rotate_based_comparison(const Setup& setup) {
  const Parameters& parameters = setup.evaluator.parameters();
  const Ring ring = parameters.bootstrap.ring;
  return time_comparison(setup, [&](std::span<const Lwe> entries, double* out) {
    const Buffer<double> combs = setup.evaluator.packing().to_combs(entries);
    for (unsigned box = 0; box < kBase; ++box) {
      kernels().add_rotated(ring.degree, ring.polynomials(), out, 1, &combs[box * ring.words()],
                            box * parameters.box(), out);
    }
  });
}

void compare_tables() {
  fmt::print("{:10}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}\n", "ms", "6 bits", "8 bits", "10 bits", "12 bits",
             "saved", "ReLU");
  std::vector<double> baseline;
  for (unsigned theta = 0; theta <= 2; ++theta) {
    const Setup setup(paper_parameters(theta));
    const std::vector<double> times = time_tables(setup, fmt::format("theta {}", theta));
    if (theta == 0) baseline = times;
    double saved = 0;
    for (size_t i = 0; i < times.size(); ++i)
      saved += 100 * (1 - times[i] / baseline[i]) / static_cast<double>(times.size());
    fmt::print("{:9.1f}%{:10.1f}\n", saved, time_relu(setup));
  }
}

/// The base-aware key switch (Algorithm 4) has a key for each box, and rotates nothing.
void compare_packing() {
  const Setup setup(paper_parameters(0));
  const Parameters& parameters = setup.evaluator.parameters();
  const Ring ring = parameters.bootstrap.ring;
  const auto key_of_box = [&](unsigned box) {
    return written([&](files::Writer& writer) {
      PackingKey::write(writer, parameters, setup.key, box * parameters.box());
    });
  };
  std::vector<PackingKey> keys;
  uint64_t bytes = 0;
  for (unsigned box = 0; box < kBase; ++box) {
    files::Reader reader = key_of_box(box);
    bytes += reader.remaining();
    keys.emplace_back(reader, parameters, box * parameters.box());
  }
  const double base_aware = time_comparison(setup, [&](std::span<const Lwe> entries, double* out) {
    for (unsigned box = 0; box < kBase; ++box) {
      const Buffer<double> comb = keys[box].to_combs(entries.subspan(box, 1));
      kernels().add_rotated(ring.degree, ring.polynomials(), out, 1, comb.data(), 0, out);
    }
  });
  fmt::print("{:14}{:>12}{:>24}\n", "packing", "key, bytes", "32-bit comparison, ms");
  fmt::print("{:14}{:12}{:24.1f}\n", "base-aware", bytes, base_aware);
  fmt::print("{:14}{:12}{:24.1f}\n", "rotate-based", key_of_box(0).remaining(),
             time_rotate_based_comparison(setup));
}

void time_product() {
  const Setup setup(default_parameters());
  fmt::print("{:10}{:>10}{:>10}{:>10}{:>10}{:>10}{:>12}\n", "ms", "6 bits", "8 bits", "10 bits", "12 bits",
             "ReLU", "comparison");
  time_tables(setup, "128-bit");
  fmt::print("{:10.1f}{:12.1f}\n", time_relu(setup), time_rotate_based_comparison(setup));
}

}  // namespace
}  // namespace lutra::runtime::tree_bml

int main(int argc, char** argv) try {
  using namespace lutra::runtime::tree_bml;
  const std::string_view part = argc > 1 ? argv[1] : "";
  if (argc > 1 && part != "tables" && part != "packing" && part != "product") {
    throw std::invalid_argument("usage: bench_tree_bml [tables | packing | product]");
  }
  if (part.empty() || part == "tables") compare_tables();
  if (part.empty() || part == "packing") compare_packing();
  if (part.empty() || part == "product") time_product();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
