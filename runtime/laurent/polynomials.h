#pragma once

#include <map>

#include "runtime/laurent/bgv.h"

/// Polynomials of an encrypted value, slot by slot.
namespace lutra::runtime::laurent {

/// The powers of a value that Paterson and Stockmeyer's method needs for polynomials of one degree. The
/// giant steps are powers of two, so that the depth is the logarithm of the degree.
class Powers {
 public:
  enum class Form : uint8_t {
    Any,      ///< Of even degree.
    OddMonic  ///< Only odd powers occur, and the highest has the coefficient 1.
  };

  /// `x` is settled, and `bgv` must outlive this.
  Powers(const Bgv& bgv, Ciphertext x, unsigned degree, Form form);

  /// Takes degree + 1 coefficients. The result is settled.
  Ciphertext evaluate(std::span<const uint32_t> coefficients) const;

 private:
  Ciphertext product(unsigned exponent);
  const Ciphertext& power(unsigned exponent);
  Ciphertext evaluate_below(std::span<const uint32_t> coefficients) const;

  const Bgv* bgv_;
  Form form_;
  unsigned baby_steps_;
  std::map<unsigned, Ciphertext> powers_;
  Ciphertext leading_;  ///< The highest power, not yet settled.
};

/// Halevi and Shoup's digit extraction: from w modulo p^r to the integer nearest w / p^(r - 1), modulo p.
Ciphertext extract_top_digit(const Bgv& bgv, const Ciphertext& x);

}  // namespace lutra::runtime::laurent
