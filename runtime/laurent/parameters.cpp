#include "runtime/laurent/parameters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/core/ntt.h"
#include "runtime/core/variance.h"
#include "runtime/laurent/algebra.h"

namespace lutra::runtime::laurent {
namespace {

constexpr Tier kLastPrime = {1, 55};

void append_primes(Tier tier, uint64_t step, std::vector<uint64_t>& primes) {
  const size_t wanted = primes.size() + tier.count;
  for (uint64_t number = ((uint64_t{1} << tier.bits) / step + 1) * step + 1; primes.size() < wanted;
       number += step) {
    if (is_prime(number) && std::ranges::count(primes, number) == 0) primes.push_back(number);
  }
}

/// In the order of the files.
template <class P>
auto whole_numbers_of(P& p) {
  return std::array{&p.prime,           &p.exponent,          &p.degree,
                    &p.small_dimension, &p.small_gadget.base, &p.small_gadget.levels,
                    &p.lower.count,     &p.lower.bits,        &p.upper.count,
                    &p.upper.bits,      &p.special.count,     &p.special.bits};
}

}  // namespace

uint64_t Parameters::plain_modulus() const {
  uint64_t modulus = 1;
  for (unsigned i = 0; i < exponent; ++i) modulus *= prime;
  return modulus;
}

const Parameters& default_parameters() {
  static constexpr Parameters kDefault = {.prime = 257,
                                          .exponent = 3,
                                          .degree = 65536,
                                          .small_dimension = 1024,
                                          .small_log2_sigma = -22.8,
                                          .small_gadget = Gadget::bits(1, 21),
                                          .lower = {9, 33},
                                          .upper = {19, 46},
                                          .special = {6, kMaxPrimeBits}};
  return kDefault;
}

Parameters paper_parameters(unsigned set) {
  Parameters parameters = default_parameters();
  if (set < 3) parameters.degree /= 2;
  if (set == 1) {
    parameters.prime = 127;
    parameters.lower = {8, 33};
    parameters.upper = {15, 44};
  }
  return parameters;
}

std::vector<uint64_t> chain_primes(const Parameters& parameters) {
  const uint64_t order = 2 * uint64_t{parameters.degree};
  std::vector<uint64_t> primes;
  append_primes(kLastPrime, order * parameters.prime, primes);
  append_primes(parameters.lower, order * parameters.prime, primes);
  append_primes(parameters.upper, order * parameters.plain_modulus(), primes);
  append_primes(parameters.special, order, primes);
  return primes;
}

double log2_key_modulus(const Parameters& parameters) {
  double bits = 0;
  for (const uint64_t prime : chain_primes(parameters)) bits += std::log2(prime);
  return bits;
}

bool meets_security_line(const Parameters& parameters) {
  const double bits = log2_key_modulus(parameters);
  return is_secure(parameters.degree, std::log2(kNoiseDeviation) - bits,
                   static_cast<unsigned>(std::ceil(bits))) &&
         is_secure(parameters.small_dimension, parameters.small_log2_sigma, 32);
}

void write_parameters(files::Writer& writer, const Parameters& parameters) {
  for (const uint32_t* number : whole_numbers_of(parameters)) writer.write<uint32_t>(*number);
  writer.write<double>(parameters.small_log2_sigma);
}

Parameters read_parameters(files::Reader& reader) {
  Parameters parameters;
  for (uint32_t* number : whole_numbers_of(parameters)) *number = reader.read<uint32_t>();
  parameters.small_log2_sigma = reader.read<double>();
  reader.require(parameters == default_parameters(),
                 "unusable parameters: the set for laurent is not one that this release knows");
  return parameters;
}

}  // namespace lutra::runtime::laurent
