#include "runtime/toolkit/integer_parameters.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "lutra/error.h"
#include "runtime/core/variance.h"
#include "runtime/toolkit/search.h"

namespace lutra::runtime::toolkit {
namespace {

using integers::Parameters;

constexpr unsigned kMaxIntegerBits = 8;
constexpr unsigned kMaxBitsPerRotation = 3;
constexpr unsigned kMaxIntegerRank = 4;
constexpr unsigned kMaxIntegerDimension = 1280;
constexpr GadgetRange kSwitchRange = {.levels = 16, .bits = 30};
constexpr GadgetRange kRingRange = {.levels = 8, .bits = 48};

Gadget gadget_of(integers::Gadget gadget) { return {gadget.base, gadget.levels}; }

void require(bool condition, std::string_view flaw) {
  if (!condition) throw Error(fmt::format("unusable parameters: {}", flaw));
}

void check_goal(const Parameters& p) {
  require(p.bits >= 1 && p.bits <= kMaxIntegerBits, "a ciphertext holds 1 to 8 bits");
  require(p.bits_per_rotation >= 1 && p.bits_per_rotation <= std::min(p.bits, kMaxBitsPerRotation),
          "a rotation takes 1 to 3 bits, and no more than a ciphertext holds");
  require(p.log2_failure < 0, "log2 of the failure probability must be negative");
}

double worst_log2_failure(const Parameters& parameters) {
  const IntegerShapes shapes(parameters);
  return log2_failure(shapes, IntegerNoise(shapes), integers::kMaxIndexBits);
}

double bootstrap_seconds(const Parameters& parameters) {
  const IntegerShapes shapes(parameters);
  const double rotations = std::ceil(1.0 * shapes.bits / shapes.bits_per_rotation);
  const double trace = std::countr_zero(shapes.ring.degree) *
                       product_seconds(mask_shape(shapes.ring, shapes.conversion.trace));
  const double completion = product_seconds(mask_shape(shapes.ring, shapes.conversion.scheme_switch));
  return rotations * (key_switch_seconds(shapes.key_switch) +
                      rotation_seconds(shapes.rotation, parameters.small_dimension, 1)) +
         parameters.selector.levels * (rotations * trace + shapes.bits * shapes.ring.rank * completion);
}

/// Gives each gadget the base at which its levels add the least noise.
bool tune_integers(Parameters& p) {
  const auto noise = [&] { return IntegerNoise(IntegerShapes(p)); };
  // The shared part counts for more, since it has the heavier tail.
  const auto cmux = [&] {
    const CmuxNoise added = noise().cmux;
    return added.steady + 8 * added.shared;
  };
  tune_base(p.key_switch, kSwitchRange, [&] { return noise().key_switch; });
  tune_base(p.rotation, kRingRange, [&] { return noise().rotation; });
  for (auto* gadget : {&p.trace, &p.scheme_switch, &p.selector}) tune_base(*gadget, kRingRange, cmux);
  return worst_log2_failure(p) <= p.log2_failure;
}

}  // namespace

IntegerShapes::IntegerShapes(const Parameters& p)
    : bits(p.bits),
      bits_per_rotation(p.bits_per_rotation),
      unit(std::exp2(-1.0 * (p.bits + p.padding))),
      ring{p.ring_rank, p.ring_degree},
      small_sigma(std::exp2(p.small_log2_sigma)),
      key_switch{ring.dimension(), {p.small_dimension, 1}, gadget_of(p.key_switch)},
      rotation(ggsw_shape(ring, gadget_of(p.rotation), gadget_of(p.rotation))),
      conversion{ring, std::exp2(p.ring_log2_sigma), gadget_of(p.trace), gadget_of(p.scheme_switch)},
      selector(ggsw_shape(ring, gadget_of(p.selector), gadget_of(p.selector))),
      stride(std::bit_ceil(p.selector.levels)) {}

IntegerNoise::IntegerNoise(const IntegerShapes& shapes) {
  const double weight = key_weight(shapes.ring.dimension(), Distribution::Ternary);
  const size_t dimension = shapes.key_switch.to.rank;
  key_switch = key_switch_variance(shapes.key_switch, weight, shapes.small_sigma);
  modulus_switch = modulus_switch_variance(dimension, 2 * shapes.ring.degree / shapes.stride);
  rotation = rotation_variance(shapes.rotation, dimension, weight, shapes.conversion.sigma);
  cmux = converted_noise(shapes.conversion, shapes.selector, rotation, shapes.bits_per_rotation);
}

// Moving a group of bits to the top multiplies the noise, and taking each bit away adds one CMux to it.
double log2_failure(const IntegerShapes& shapes, const IntegerNoise& noise, double depth) {
  double worst = -HUGE_VAL;
  unsigned rotations = 0;
  for (unsigned low = 0; low < shapes.bits; low += shapes.bits_per_rotation, ++rotations) {
    const unsigned width = shapes.width_at(low);
    const double factor = 1 / (shapes.unit * (1U << (low + width)));
    worst = std::max(worst, noise.cmux.log2_failure(0.5 / (1U << width), factor * factor * (depth + low),
                                                    noise.key_switch + noise.modulus_switch));
  }
  return std::min(0.0, worst + std::log2(rotations));
}

void check_sizes(const Parameters& p) {
  check_goal(p);
  require(p.ring_rank >= 1 && p.ring_rank <= kMaxIntegerRank, "the ring's rank must be 1 to 4");
  require(std::has_single_bit(p.ring_degree) && p.ring_degree >= kMinDegree && p.ring_degree <= kMaxDegree,
          fmt::format("the ring's degree must be a power of two from {} to {}", kMinDegree, kMaxDegree));
  require(p.small_dimension >= kMinDimension && p.small_dimension <= kMaxIntegerDimension,
          fmt::format("the small key's dimension must be {} to {}", kMinDimension, kMaxIntegerDimension));
  require(p.ring_log2_sigma < 0 && p.small_log2_sigma < 0, "log2 of a deviation must be negative");
  require(kSwitchRange.holds(p.key_switch), "the key switch's gadget is out of range");
  for (const auto gadget : {p.rotation, p.trace, p.scheme_switch, p.selector}) {
    require(kRingRange.holds(gadget), "a gadget is out of range");
  }
}

void check_usable(const Parameters& p) {
  const double failure = integers::log2_failure(p);
  require(is_secure(size_t{p.ring_rank} * p.ring_degree, p.ring_log2_sigma, 64) &&
              is_secure(p.small_dimension, p.small_log2_sigma, 32),
          "the noise is too small for 128-bit security");
  require(
      failure <= p.log2_failure,
      fmt::format("a bootstrap would fail with probability 2^{:.1f}, not 2^{:g}", failure, p.log2_failure));
}

}  // namespace lutra::runtime::toolkit

namespace lutra::integers {

double log2_failure(const Parameters& parameters) {
  runtime::toolkit::check_sizes(parameters);
  return runtime::toolkit::worst_log2_failure(parameters);
}

Parameters parameters_for(unsigned bits, unsigned bits_per_rotation, double log2_failure) {
  namespace toolkit = runtime::toolkit;
  Parameters finest = {.bits = bits, .bits_per_rotation = bits_per_rotation, .log2_failure = log2_failure};
  toolkit::check_goal(finest);
  finest.key_switch = finest.selector = finest.rotation = finest.trace = finest.scheme_switch = {256, 5};
  constexpr std::array kGadgets = {&Parameters::rotation, &Parameters::key_switch, &Parameters::trace,
                                   &Parameters::scheme_switch};
  toolkit::LevelSearch<Parameters> search = {toolkit::bootstrap_seconds, toolkit::tune_integers};
  for (const runtime::Ring ring : {runtime::Ring{2, 1024}, {1, 2048}, {1, 4096}}) {
    finest.ring_rank = ring.rank;
    finest.ring_degree = ring.degree;
    // Keys are held as doubles, which a smaller deviation would not improve on.
    finest.ring_log2_sigma = std::max(-53.0, toolkit::least_log2_sigma(ring.dimension(), 64));
    for (finest.small_dimension = 512; finest.small_dimension <= 1024; finest.small_dimension += 32) {
      finest.small_log2_sigma = toolkit::least_log2_sigma(finest.small_dimension, 32);
      toolkit::tune_levels(finest.key_switch, toolkit::kSwitchRange,
                           [&] { return toolkit::IntegerNoise(toolkit::IntegerShapes(finest)).key_switch; });
      for (const uint32_t levels : {4, 2, 8}) {
        finest.selector = {16, levels};
        search.explore(finest, kGadgets);
      }
    }
  }
  if (!search.best)
    throw Error(fmt::format("no parameters reach a failure probability of 2^{:g}", log2_failure));
  return *search.best;
}

}  // namespace lutra::integers
