// Whether HalfCBS could stand in for the refreshes that come straight after fresh inputs.

#include <fmt/core.h>

#include <cmath>

#include "bench/toolkit/benches.h"
#include "bench/toolkit/measure.h"
#include "runtime/core/torus.h"
#include "runtime/keys.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/shapes.h"
#include "runtime/toolkit/search.h"

namespace lutra::runtime::toolkit {
namespace {

constexpr GadgetRange kHalfRange = {.levels = 8, .bits = 48};

/// More than the weight of any sample.

/// Selectors of 1, as an input would give them.
struct FreshBits {
  std::vector<Ggsw> ones;
  double predicted = 0;  ///< For one CMux.
  double ms = 0;         ///< For one bit.
};

/// The gadget of `levels` under which one CMux is least likely to spoil a refresh.
Shape best_shape(unsigned levels, double switching, const std::function<CmuxNoise(const Shape&)>& noise) {
  Gadget gadget = {8, levels};
  const auto shape = [&] { return ggsw_shape(lhe::kRing, gadget, gadget); };
  tune_base(gadget, kHalfRange, [&] {
    return switching > 0 ? noise(shape()).log2_failure(0.125, 1, switching) : noise(shape()).mean();
  });
  return shape();
}

class HalfTrials {
 public:
  FreshBits expanded() const {
    const ServerKey server = ServerKey::generate(secret_);
    const auto bundle = lhe::Bundle::encrypt(secret_, std::array<uint8_t, 1>{255});
    Buffer<lhe::Selector> selectors(8);
    std::array<lhe::Selector*, 8> bits;
    std::iota(bits.begin(), bits.end(), selectors.data());
    FreshBits fresh = {blank_selectors(8, lhe::selector_shape(secret_.parameters())),
                       model_.cmux_steady + model_.cmux_shared,
                       median_ms(5, [&] { server.lhe().expand(bundle, 0, bits); }) / 8};
    for (unsigned i = 0; i < 8; ++i) std::ranges::copy(selectors[i].spectra, fresh.ones[i].matrix.begin());
    return fresh;
  }

  /// Each level has a halving trace of its own, which adds far less noise than the expansion's shared tree.
  FreshBits traced(const Conversion& conversion, unsigned levels, bool has_short_words) const {
    const double stored_noise = has_short_words ? lhe::storage_noise(32) : 0;
    const auto noise = [&](const Shape& shape) { return converted_noise(conversion, shape, stored_noise); };
    const Shape shape = best_shape(levels, 0, noise);
    std::vector<double> message(8 * levels);
    for (size_t i = 0; i < message.size(); ++i) message[i] = to_real(shape.gadget.weight(i % levels));
    Buffer<double> leaf = encrypt_leaf(key(), conversion.sigma, message);
    for (double& word : leaf) word = has_short_words ? to_real(to_word<uint32_t>(word)) : word;
    const Converter converter = new_converter(key(), conversion);
    FreshBits fresh = {blank_selectors(8, shape), noise(shape).mean()};
    fresh.ms = median_ms(5,
                         [&] {
                           for (unsigned i = 0; i < 8; ++i)
                             converter.convert(leaf.data(), {&fresh.ones[i], 1}, i * levels);
                         }) /
               8;
    return fresh;
  }

  /// For selectors straight from a table of 8 bits.
  void report(std::string_view name, const Conversion& conversion, const FreshBits& fresh) const {
    const Converter converter = new_converter(key(), conversion);
    const double cmux = measure_cmux(key(), fresh.ones);
    const Gadget gadget = fresh.ones.front().shape.gadget;
    for (const unsigned levels : {4, 8}) {
      const auto noise = [&](const Shape& shape) { return half_bootstrap_noise(conversion, shape, cmux, 8); };
      const Shape shape = best_shape(levels, model_.switching, noise);
      std::vector<uint32_t> table(256);
      for (uint32_t i = 0; i < table.size(); ++i)
        table[i] = (i + 1) * 0x9e3779b9 - 256 * 0x9e3779b9 - 1;  // ends in all ones
      std::vector<Ggsw> halves = blank_selectors(32, shape);
      const double ms =
          median_ms(1, [&] { converter.half_bootstrap(index_of(fresh.ones), table, halves); }) / 32;
      unsigned depth = 0;
      while (noise(shape).log2_failure(0.125, depth + 1, model_.switching) <= lhe::kLog2Failure) ++depth;
      fmt::print("| {} | {}^{} | {:.2f} | {:.1f}, {:.1f} | {}^{} | {:.2f} | {:.1f}, {:.1f} | {:.0f} | {} |\n",
                 name, gadget.base, gadget.levels, fresh.ms, std::log2(fresh.predicted), std::log2(cmux),
                 shape.gadget.base, levels, ms, std::log2(noise(shape).mean()),
                 std::log2(measure_cmux(key(), halves)),
                 noise(shape).log2_failure(0.125, 1, model_.switching), depth);
    }
  }

 private:
  const GlweKey& key() const { return secret_.ring_key(); }

  SecretKey secret_ = SecretKey::generate();
  lhe::NoiseModel model_ = lhe::noise_model(secret_.parameters());
};

}  // namespace

void print_half_bootstrap() {
  const lhe::Parameters& parameters = lhe::default_parameters();
  const double sigma = std::exp2(parameters.ring_log2_sigma);
  const Conversion usual = {lhe::kRing, sigma, parameters.trace, parameters.scheme_switch};
  const Conversion finer = {lhe::kRing, sigma, {300, 5}, {1024, 4}};
  fmt::print(
      "| Fresh selectors | Gadget | ms a bit | CMux: model, measured | Half gadget | ms a bit | CMux: model, "
      "measured "
      "| log2 failure after one | Depth |\n");
  const HalfTrials trials;
  trials.report("As they are", usual, trials.expanded());
  trials.report("A trace for each level", usual, trials.traced(usual, 4, true));
  trials.report("And finer keys", finer, trials.traced(finer, 4, true));
  trials.report("And 8 levels in 64-bit words", finer, trials.traced(finer, 8, false));
}

}  // namespace lutra::runtime::toolkit
