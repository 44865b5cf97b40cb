#include "runtime/laurent/rns.h"

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"

namespace lutra::runtime::laurent {
namespace {

Basis without(Basis basis, unsigned place) {
  std::erase(basis, place);
  return basis;
}

/// out[i] = the sum over k of term(k, i). Four sums at a time stay in registers and hide each other's
/// carries.
template <class Term>
void reduce_sums(Modulus modulus, size_t terms, std::span<uint64_t> out, const Term& term) {
  for (size_t i = 0; i < out.size(); i += 4) {
    Wide first = 0, second = 0, third = 0, fourth = 0;
    for (size_t k = 0; k < terms; ++k) {
      first += term(k, i);
      second += term(k, i + 1);
      third += term(k, i + 2);
      fourth += term(k, i + 3);
    }
    out[i] = modulus.reduce_wide(first);
    out[i + 1] = modulus.reduce_wide(second);
    out[i + 2] = modulus.reduce_wide(third);
    out[i + 3] = modulus.reduce_wide(fourth);
  }
}

}  // namespace

void for_each_prime(const Basis& basis, const std::function<void(unsigned)>& work) {
  parallel_ranges(basis.size(), [&](size_t first, size_t last) {
    for (size_t i = first; i < last; ++i) work(basis[i]);
  });
}

void weighted_sum(Modulus modulus, std::span<const uint64_t* const> rows, std::span<const uint64_t> weights,
                  std::span<uint64_t> out) {
  reduce_sums(modulus, rows.size(), out, [=](size_t k, size_t i) { return Wide{rows[k][i]} * weights[k]; });
}

void sum_of_products(Modulus modulus, std::span<const uint64_t* const> left,
                     std::span<const uint64_t* const> right, std::span<uint64_t> out) {
  reduce_sums(modulus, left.size(), out, [=](size_t k, size_t i) { return Wide{left[k][i]} * right[k][i]; });
}

RnsRing::RnsRing(const Parameters& parameters) : Chain(parameters), transforms_(size()) {
  for_each_prime(places(full()),
                 [&](unsigned place) { transforms_[place].emplace((*this)[place], degree()); });
}

Polynomial RnsRing::allocate(const Basis& basis) const {
  Polynomial polynomial(size());
  for (const unsigned place : basis) polynomial[place] = Row(degree());
  return polynomial;
}

void RnsRing::divide(Polynomial& x, const Basis& divisors, unsigned primes, uint64_t plain) const {
  const Extension excess(*this, x, divisors, plain);
  for_each_prime(places({primes}), [&](unsigned place) {
    thread_local Scratch<uint64_t> scratch;
    uint64_t* taken = scratch.get(degree());
    excess.write(place, taken);
    const Modulus modulus = (*this)[place];
    const Factor inverse = modulus.factor(modulus.inverse(product(divisors, place)));
    for (uint64_t& word : x[place]) word = modulus.multiply(word + modulus.value() - *taken++, inverse);
  });
  for (unsigned place = primes; place < size(); ++place) x[place] = {};
}

Extension::Extension(const RnsRing& ring, const Polynomial& x, const Basis& basis, uint64_t step)
    : ring_(&ring), basis_(basis), step_(step), shares_(ring.allocate(basis)), wraps_(ring.degree()) {
  for_each_prime(basis, [&](unsigned place) {
    const Modulus modulus = ring[place];
    const uint64_t cofactor = modulus.multiply(ring.product(without(basis, place), place), step);
    const Factor inverse = modulus.factor(modulus.inverse(cofactor));
    std::ranges::transform(x[place], shares_[place].begin(),
                           [=](uint64_t word) { return modulus.multiply(word, inverse); });
    ring.ntt(place).inverse(shares_[place].data());
  });
  // A rounding error here matters only beside a tie, where either neighbour is as near.
  constexpr unsigned kFractionBits = 24;
  parallel_ranges(ring.degree(), [&](size_t first, size_t last) {
    const std::span wraps(&wraps_[first], last - first);
    std::ranges::fill(wraps, uint64_t{1} << (kFractionBits - 1));
    for (const unsigned place : basis) {
      const auto unit = static_cast<uint64_t>((Wide{1} << (64 + kFractionBits)) / ring[place].value());
      const uint64_t* share = &shares_[place][first];
      for (uint64_t& sum : wraps) sum += static_cast<uint64_t>(Wide{*share++} * unit >> 64);
    }
    for (uint64_t& sum : wraps) sum >>= kFractionBits;
  });
}

void Extension::write(unsigned place, uint64_t* row) const {
  const Modulus modulus = (*ring_)[place];
  std::vector<const uint64_t*> rows = {wraps_.data()};
  std::vector<uint64_t> weights = {modulus.subtract(0, ring_->product(basis_, place))};
  for (const unsigned source : basis_) {
    rows.push_back(shares_[source].data());
    weights.push_back(ring_->product(without(basis_, source), place));
  }
  for (uint64_t& weight : weights) weight = modulus.multiply(weight, step_);
  weighted_sum(modulus, rows, weights, {row, ring_->degree()});
  ring_->ntt(place).forward(row);
}

}  // namespace lutra::runtime::laurent
