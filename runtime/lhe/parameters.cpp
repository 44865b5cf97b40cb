#include "runtime/lhe/parameters.h"

#include <array>
#include <cmath>

#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime::lhe {
namespace {

constexpr uint32_t kMaxSmallDimension = 1280;

/// A plan needs room for an input, a trace and the planner's longest indivisible path between two refreshes.
constexpr double kMinPathLength = 129;

/// The bits of the options byte in a file. The default failure rate is not stored.
constexpr uint8_t kPaired = 1, kHasFailureRate = 2, kBlockKey = 4;

/// In the order of the files.
constexpr std::array kGadgets = {&Parameters::key_switch, &Parameters::rotation,  &Parameters::rotation_body,
                                 &Parameters::trace,      &Parameters::expansion, &Parameters::scheme_switch,
                                 &Parameters::selector};

bool fits(Gadget gadget, uint32_t max_levels, double max_bits) {
  return gadget.base >= 2 && gadget.levels >= 1 && gadget.levels <= max_levels &&
         gadget.levels * std::log2(gadget.base) <= max_bits;
}

bool gadgets_fit(const Parameters& p) {
  return fits(p.key_switch, 24, 30) && fits(p.rotation, 4, 48) && fits(p.rotation_body, 4, 48) &&
         fits(p.trace, 8, 48) && fits(p.expansion, 8, 48) && fits(p.scheme_switch, 8, 48) &&
         fits(p.selector, kSelectorLevels, 28) && p.selector.levels == kSelectorLevels;
}

constexpr Parameters with_small_key(uint32_t dimension, uint32_t step_bits) {
  return {.ring_log2_sigma = -48.3,
          .small_dimension = dimension,
          .small_log2_sigma = -15.66,
          .key_switch = {3, 10},
          .step_bits = step_bits,
          .rotation = {43000, 2},
          .rotation_body = {14000, 2},
          .trace = Gadget::bits(12, 3),
          .expansion = Gadget::bits(10, 4),
          .scheme_switch = Gadget::bits(17, 2),
          .selector = Gadget::bits(4, kSelectorLevels)};
}

}  // namespace

const Parameters& default_parameters() {
  static constexpr Parameters kDefault = with_small_key(kBlockKeyDimension, kKeyBlock);
  return kDefault;
}

const Parameters& binary_key_parameters() {
  static constexpr Parameters kBinary = with_small_key(736, 2);
  return kBinary;
}

double secure_small_log2_sigma(const Parameters& parameters) {
  if (parameters.small_distribution() == Distribution::BlockBinary) return kBlockKeyLog2Sigma;
  return secure_log2_sigma(parameters.small_dimension, 32);
}

const char* flaw_of(const Parameters& parameters) {
  const uint32_t dimension = parameters.small_dimension;
  if (parameters.step_bits < 1 || parameters.step_bits > kKeyBlock) return "a step takes 1, 2 or 3 key bits";
  const size_t least = parameters.step_bits == kKeyBlock ? kBlockKeyDimension : kMinDimension;
  if (dimension < least || dimension > kMaxSmallDimension || dimension % kSmallDegree != 0 ||
      dimension % parameters.step_bits != 0) {
    return "the small key's dimension is out of range";
  }
  if (!is_allowed_failure(parameters.log2_failure)) {
    return "the failure rate is not between 2^-512 and 2^-20";
  }
  if (!gadgets_fit(parameters)) return "a gadget is out of range";
  if (!is_secure(kRing.dimension(), parameters.ring_log2_sigma, 64) ||
      !(parameters.small_log2_sigma >= secure_small_log2_sigma(parameters))) {
    return "the noise is too small for 128-bit security";
  }
  const NoiseModel model = noise_model(parameters);
  const bool has_room =
      model.limit >= model.fresh + model.rounding + model.trace + kMinPathLength * model.cmux;
  return model.limit > 0 && has_room ? nullptr : "the noise is too large for the failure rate";
}

void write_parameters(files::Writer& writer, const Parameters& parameters) {
  writer.write<uint32_t>(kRing.rank);
  writer.write<uint32_t>(kRing.degree);
  writer.write<double>(parameters.ring_log2_sigma);
  writer.write<uint32_t>(parameters.small_dimension);
  writer.write<double>(parameters.small_log2_sigma);
  const bool has_rate = parameters.log2_failure != kLog2Failure;
  writer.write<uint8_t>((parameters.step_bits == 2 ? kPaired : 0) |
                        (parameters.step_bits == kKeyBlock ? kBlockKey : 0) |
                        (has_rate ? kHasFailureRate : 0));
  if (has_rate) writer.write<double>(parameters.log2_failure);
  for (const auto gadget : kGadgets) {
    writer.write<uint32_t>((parameters.*gadget).base);
    writer.write<uint32_t>((parameters.*gadget).levels);
  }
}

Parameters read_parameters(files::Reader& reader) {
  const Ring ring = {reader.read<uint32_t>(), reader.read<uint32_t>()};
  reader.require(ring == kRing, "unusable parameters: the ring is not one that this release knows");
  Parameters parameters;
  parameters.ring_log2_sigma = reader.read<double>();
  parameters.small_dimension = reader.read<uint32_t>();
  parameters.small_log2_sigma = reader.read<double>();
  const auto options = reader.read<uint8_t>();
  const int step = options & ~kHasFailureRate;
  reader.require(step == 0 || step == kPaired || step == kBlockKey,
                 "unusable parameters: an option is not one that this release knows");
  parameters.step_bits = step == kBlockKey ? kKeyBlock : step == kPaired ? 2 : 1;
  if ((options & kHasFailureRate) != 0) parameters.log2_failure = reader.read<double>();
  for (const auto gadget : kGadgets) parameters.*gadget = {reader.read<uint32_t>(), reader.read<uint32_t>()};
  if (const char* flaw = flaw_of(parameters)) reader.fail(std::string("unusable parameters: ") + flaw);
  return parameters;
}

}  // namespace lutra::runtime::lhe
