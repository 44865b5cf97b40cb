#include "runtime/tree_bml/bootstrap_key.h"

#include <cmath>

#include "runtime/core/variance.h"

namespace lutra::runtime {
namespace {

/// What write_matrices keeps of each word at the deviation of a ring of dimension 2048.
constexpr size_t kRotationWordBytes = 7;

std::variant<KeySwitch, ModuleKeySwitch> read_key_switch(files::Reader& reader, const KeySwitchShape& shape) {
  if (shape.to.degree == 1) return KeySwitch(reader, shape);
  return ModuleKeySwitch(reader, shape);
}

}  // namespace

void add_multiple(Lwe& sum, double factor, std::span<const double> term) {
  sum.resize(term.size());
  for (size_t i = 0; i < term.size(); ++i) sum[i] += factor * term[i];
}

bool BootstrapParameters::is_secure() const {
  return runtime::is_secure(ring.dimension(), ring_log2_sigma, 64) &&
         runtime::is_secure(small.dimension(), small_log2_sigma, 32);
}

double BootstrapParameters::ring_weight() const { return key_weight(ring.dimension(), ring_distribution); }

double BootstrapParameters::key_switch_noise() const {
  return key_switch_variance(key_switch_shape(), ring_weight(), std::exp2(small_log2_sigma));
}

double BootstrapParameters::rotation_noise() const {
  return rotation_variance(rotation_shape(), small.dimension(), ring_weight(), std::exp2(ring_log2_sigma));
}

uint64_t BootstrapParameters::file_bytes() const {
  return sizeof(Seed) + key_switch_shape().rows() * small.degree * sizeof(uint32_t) +
         seeded_rows_bytes(ring, steps() * rotation_shape().rows(), kRotationWordBytes);
}

uint64_t BootstrapParameters::memory_bytes() const {
  return key_switch_shape().rows() * small.words() * sizeof(uint32_t) +
         steps() * rotation_shape().words() * sizeof(double);
}

std::vector<double> BootstrapParameters::numbers() const {
  std::vector<double> all = {ring_log2_sigma, small_log2_sigma};
  for (const Ring each : {ring, small}) all.insert(all.end(), {1.0 * each.rank, 1.0 * each.degree});
  for (const Gadget each : {key_switch, rotation, rotation_body}) {
    all.insert(all.end(), {1.0 * each.base, 1.0 * each.levels});
  }
  all.insert(all.end(), {static_cast<double>(ring_distribution), static_cast<double>(paired)});
  return all;
}

void expect_parameters(files::Reader& reader, const std::vector<double>& known) {
  reader.require(reader.read_vector<double>() == known,
                 "a backend's parameters are not ones that this release knows");
}

void BootstrapKey::write(files::Writer& writer, const BootstrapParameters& parameters, const GlweKey& ring,
                         std::span<const int8_t> small) {
  write_key_switch(writer, parameters.key_switch_shape(), ring.coefficients(), small,
                   std::exp2(parameters.small_log2_sigma));
  write_rotation_key(writer, ring, std::exp2(parameters.ring_log2_sigma), parameters.rotation_shape(), small);
}

BootstrapKey::BootstrapKey(files::Reader& reader, const BootstrapParameters& parameters)
    : small_words_(parameters.small.dimension() + 1),
      key_switch_(read_key_switch(reader, parameters.key_switch_shape())),
      rotation_(reader, parameters.rotation_shape(), parameters.steps()) {}

std::vector<std::vector<uint32_t>> BootstrapKey::to_small_key(std::span<const Lwe> ciphertexts) const {
  if (ciphertexts.empty()) return {};
  std::vector<double> in;
  for (const Lwe& ciphertext : ciphertexts) in.insert(in.end(), ciphertext.begin(), ciphertext.end());
  std::vector<uint32_t> out(ciphertexts.size() * small_words_);
  std::visit([&](const auto& key) { key.apply(in.data(), out.data(), ciphertexts.size()); }, key_switch_);
  std::vector<std::vector<uint32_t>> small;
  for (size_t at = 0; at < out.size(); at += small_words_)
    small.emplace_back(&out[at], &out[at] + small_words_);
  return small;
}

}  // namespace lutra::runtime
