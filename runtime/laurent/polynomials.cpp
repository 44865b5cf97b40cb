#include "runtime/laurent/polynomials.h"

#include <bit>
#include <cmath>

namespace lutra::runtime::laurent {
namespace {

Ciphertext lift_digit(const Bgv& bgv, Ciphertext x) {
  const uint32_t prime = bgv.ring().parameters().prime;
  const Residues lifting = lifting_polynomial(prime, x.plain);
  return Powers(bgv, std::move(x), prime, Powers::Form::OddMonic).evaluate(lifting);
}

}  // namespace

Powers::Powers(const Bgv& bgv, Ciphertext x, unsigned degree, Form form)
    : bgv_(&bgv),
      form_(form),
      baby_steps_(std::max(2U, std::bit_floor(static_cast<unsigned>(std::sqrt(degree))))) {
  powers_.emplace(1, std::move(x));
  for (unsigned i = 1; i < baby_steps_; i += form == Form::Any ? 1 : 2) power(i);
  for (unsigned i = baby_steps_; i + 1 < degree; i *= 2) power(i);
  leading_ = product(degree);
}

Ciphertext Powers::product(unsigned exponent) {
  const unsigned high = std::bit_floor(exponent - 1);
  const Ciphertext& first = power(high);
  return bgv_->multiply(first, power(exponent - high));
}

const Ciphertext& Powers::power(unsigned exponent) {
  if (!powers_.contains(exponent)) {
    Ciphertext x = product(exponent);
    bgv_->settle(x);
    powers_.emplace(exponent, std::move(x));
  }
  return powers_.at(exponent);
}

// There is always an even number of coefficients, so every block has a term in x.
Ciphertext Powers::evaluate_below(std::span<const uint32_t> coefficients) const {
  if (coefficients.size() <= baby_steps_) {
    std::vector<Bgv::Term> terms;
    for (unsigned i = 1; i < coefficients.size(); i += form_ == Form::Any ? 1 : 2) {
      terms.push_back({&powers_.at(i), coefficients[i]});
    }
    return bgv_->combine(terms, coefficients[0]);
  }
  const unsigned split = std::bit_floor(coefficients.size() - 1);
  Ciphertext sum = evaluate_below(coefficients.subspan(split));
  bgv_->settle(sum);
  sum = bgv_->multiply(sum, powers_.at(split));
  bgv_->absorb(sum, evaluate_below(coefficients.first(split)));
  return sum;
}

Ciphertext Powers::evaluate(std::span<const uint32_t> coefficients) const {
  const size_t degree = coefficients.size() - 1;
  const Bgv::Term leading = {&leading_, coefficients[degree]};
  Ciphertext sum = form_ == Form::Any ? bgv_->combine({&leading, 1}, 0) : bgv_->copy(leading_);
  bgv_->absorb(sum, evaluate_below(coefficients.first(degree / 2 * 2)));
  bgv_->settle(sum);
  return sum;
}

Ciphertext extract_top_digit(const Bgv& bgv, const Ciphertext& x) {
  // After round i, digits[j] equals digit j modulo p^(i - j + 1).
  std::vector<Ciphertext> digits;
  for (unsigned round = 0; round < bgv.ring().parameters().exponent; ++round) {
    Ciphertext rest = bgv.copy(x);
    for (Ciphertext& digit : digits) {
      digit = lift_digit(bgv, std::move(digit));
      bgv.subtract(rest, digit);
      bgv.divide_by_prime(rest);
    }
    digits.push_back(std::move(rest));
  }
  return std::move(digits.back());
}

}  // namespace lutra::runtime::laurent
