#include "runtime/laurent/slots.h"

namespace lutra::runtime::laurent {
namespace {

unsigned multiplicative_order(uint64_t element, unsigned modulus) {
  unsigned order = 1;
  for (uint64_t power = element % modulus; power != 1; power = power * element % modulus) ++order;
  return order;
}

/// `sum` += `value` Y^exponent, modulo Y^degree + 1, where a coefficient of Y lies every `stride` places.
void add_monomial(const Modulus& modulus, uint32_t value, uint64_t exponent, unsigned stride, Residues& sum) {
  const size_t degree = sum.size() / stride;
  uint32_t& coefficient = sum[exponent % degree * stride];
  const bool negated = exponent / degree % 2 == 1;
  coefficient = negated ? modulus.subtract(coefficient, value) : modulus.add(coefficient, value);
}

}  // namespace

SlotShape::SlotShape(const Parameters& parameters)
    : degree(parameters.degree),
      count(degree / multiplicative_order(parameters.prime, 2 * degree)),
      rows(parameters.prime % 4 == 1 ? 2 : 1),
      stride(degree / count * rows / 2) {}

unsigned SlotShape::rotation(unsigned places) const {
  unsigned power = 1;
  for (unsigned i = 0; i < places; ++i) power = power * 5 % (2 * degree);
  return power;
}

Slots::Slots(const Parameters& parameters) : SlotShape(parameters), modulus_(parameters.plain_modulus()) {
  const Residues first = primitive_idempotent(parameters.prime, modulus_.value(), subring_degree());
  for (unsigned slot = 0; slot < count; ++slot) {
    const uint64_t power = uint64_t{rotation(slot % row_length())} * (slot < row_length() ? 1 : reflection());
    Residues& image = idempotents_.emplace_back(first.size());
    for (size_t k = 0; k < first.size(); ++k) add_monomial(modulus_, first[k], k * power, 1, image);
  }
}

Plaintext Slots::encode(std::span<const uint32_t> values, unsigned width) const {
  Plaintext plaintext(degree);
  for (unsigned k = 0; k < subring_degree(); ++k) {
    for (unsigned j = 0; j < width; ++j) {
      Wide sum = 0;
      for (size_t slot = 0, at = j; at < values.size(); ++slot, at += width) {
        sum += uint64_t{values[at]} * idempotents_[slot][k];
      }
      plaintext[k * stride + j] = modulus_.reduce_wide(sum);
    }
  }
  return plaintext;
}

Plaintext Slots::encode_monomials(std::span<const unsigned> exponents) const {
  Plaintext plaintext(degree);
  for (size_t slot = 0; slot < exponents.size(); ++slot) {
    for (unsigned k = 0; k < subring_degree(); ++k) {
      add_monomial(modulus_, idempotents_[slot][k], k + exponents[slot], stride, plaintext);
    }
  }
  return plaintext;
}

}  // namespace lutra::runtime::laurent
