#include "api/parameters.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "files/contents.h"
#include "lutra/error.h"
#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/shapes.h"
#include "runtime/toolkit/lhe_search.h"

namespace lutra {
namespace {

namespace lhe = runtime::lhe;

/// What is claimed for keys on or above the security line, which is fitted a few bits higher.
constexpr double kSecurityBits = 128;

/// The planner's longest indivisible path, and room to pack a result.
constexpr unsigned kLeastDepth = 132;

constexpr std::array<std::pair<const char*, runtime::Gadget lhe::Parameters::*>, 7> kNamedGadgets = {{
    {"key_switch", &lhe::Parameters::key_switch},
    {"rotation", &lhe::Parameters::rotation},
    {"rotation_body", &lhe::Parameters::rotation_body},
    {"trace", &lhe::Parameters::trace},
    {"expansion", &lhe::Parameters::expansion},
    {"scheme_switch", &lhe::Parameters::scheme_switch},
    {"selector", &lhe::Parameters::selector},
}};

/// The JSON of a parameter set. What it claims of security, depth and margins is worked out anew.
class ParameterFile {
 public:
  explicit ParameterFile(const std::string& path)
      : path_(path), json_(nlohmann::json::parse(files::Contents(path).text(), nullptr, false)) {
    if (!json_.is_object()) refuse("not the one JSON object that lutra params --search prints");
  }

  lhe::Parameters parameters() const {
    if (runtime::Ring{count("ring_rank"), count("ring_degree")} != lhe::kRing) {
      refuse("the ring is not one that this release knows");
    }
    lhe::Parameters parameters = {.ring_log2_sigma = number("ring_log2_sigma"),
                                  .small_dimension = count("small_dimension"),
                                  .small_log2_sigma = number("small_log2_sigma"),
                                  .step_bits = count("key_bits_a_step"),
                                  .log2_failure = number("log2_failure_bound")};
    for (const auto& [name, gadget] : kNamedGadgets) {
      parameters.*gadget = {count(fmt::format("{}_base", name)), count(fmt::format("{}_levels", name))};
    }
    if (const char* flaw = flaw_of(parameters)) refuse(flaw);
    return parameters;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw FileError(fmt::format("{}: unusable parameters: {}", path_, cause));
  }

  double number(const std::string& name) const {
    if (!json_.contains(name) || !json_[name].is_number()) refuse(name + " is missing, or not a number");
    return json_[name];
  }

  uint32_t count(const std::string& name) const {
    const double value = number(name);
    if (value != std::floor(value) || value < 0 || value > UINT32_MAX)
      refuse(name + " is not a 32-bit count");
    return static_cast<uint32_t>(value);
  }

  std::string path_;
  nlohmann::json json_;
};

}  // namespace

ParameterSet search_parameters(double log2_failure, unsigned depth) {
  if (!lhe::is_allowed_failure(log2_failure)) {
    throw Error(fmt::format("the failure probability must be between 2^{:g} and 2^{:g}, not 2^{:.4g}",
                            lhe::kLeastLog2Failure, lhe::kMostLog2Failure, log2_failure));
  }
  if (depth == 0) depth = runtime::toolkit::depth_of(lhe::default_parameters());
  if (depth < kLeastDepth) {
    throw Error(fmt::format("the planner needs a depth of at least {} CMuxes, not {}", kLeastDepth, depth));
  }
  const auto found = runtime::toolkit::cheapest_parameters(log2_failure, depth);
  if (!found) {
    throw Error(fmt::format("no secure parameters reach a failure probability of 2^{:.4g} at a depth of {}",
                            log2_failure, depth));
  }
  return api::describe_parameters(*found);
}

namespace api {

ParameterSet describe_parameters(const lhe::Parameters& parameters) {
  const double ring_margin =
      parameters.ring_log2_sigma - runtime::secure_log2_sigma(lhe::kRing.dimension(), 64);
  const double small_margin = parameters.small_log2_sigma - lhe::secure_small_log2_sigma(parameters);
  const lhe::NoiseModel model = lhe::noise_model(parameters);
  const double cost = runtime::toolkit::refresh_seconds(parameters) /
                      runtime::toolkit::refresh_seconds(lhe::default_parameters());
  const bool is_standard =
      parameters == lhe::default_parameters() || parameters == lhe::binary_key_parameters();
  ParameterSet set = {.name = is_standard ? "lhe-128" : "lhe-custom",
                      .backend = Backend::Lhe,
                      .security_bits = ring_margin >= 0 && small_margin >= 0 ? kSecurityBits : 0,
                      .log2_failure = model.log2_failure(model.limit),
                      .values = {{"log2_failure_bound", parameters.log2_failure},
                                 {"cmuxes_between_refreshes", runtime::toolkit::depth_of(parameters)},
                                 {"relative_refresh_time", std::round(1000 * cost) / 1000},
                                 {"ring_degree", lhe::kRing.degree},
                                 {"ring_rank", lhe::kRing.rank},
                                 {"ring_log2_sigma", parameters.ring_log2_sigma},
                                 {"ring_log2_sigma_margin", ring_margin},
                                 {"small_dimension", parameters.small_dimension},
                                 {"small_log2_sigma", parameters.small_log2_sigma},
                                 {"small_log2_sigma_margin", small_margin},
                                 {"key_bits_a_step", parameters.step_bits}}};
  for (const auto& [name, gadget] : kNamedGadgets) {
    set.values.emplace_back(fmt::format("{}_base", name), (parameters.*gadget).base);
    set.values.emplace_back(fmt::format("{}_levels", name), (parameters.*gadget).levels);
  }
  return set;
}

lhe::Parameters chosen_parameters(const MachineOptions& options) {
  if (options.parameters_file.empty()) return lhe::default_parameters();
  const lhe::Parameters parameters = ParameterFile(options.parameters_file).parameters();
  if (parameters.log2_failure > lhe::kLog2Failure && options.warn) {
    options.warn(fmt::format(
        "WARNING: THESE PARAMETERS ARE WEAKER THAN THE DEFAULT ({}).\n"
        "WARNING: Each refresh may fail with probability 2^{:.4g}, against 2^{:g}. A failure gives a wrong "
        "result\n"
        "WARNING: with no error, and whoever sees wrong results decrypted can learn about the secret key.",
        options.parameters_file, parameters.log2_failure, lhe::kLog2Failure));
  }
  return parameters;
}

}  // namespace api
}  // namespace lutra
