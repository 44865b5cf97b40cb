#include "runtime/lhe/evaluator.h"

#include <algorithm>

#include "runtime/core/scratch.h"
#include "runtime/lhe/prepared_keys.h"

namespace lutra::runtime::lhe {
namespace {

constexpr size_t kBody = kRing.dimension();

/// The body of `out` = `base` + `sign` * a public term.
void add_plain(const Leaf* base, double sign, const Term& term, Leaf& out) {
  alignas(64) std::array<double, kDegree> values;
  std::ranges::copy(*term.plain, values.begin());
  kernels().add_rotated(kDegree, 1, base ? &base->coefficients[kBody] : nullptr, sign / 8, values.data(),
                        term.turn, &out.coefficients[kBody]);
}

/// `out` = `base` + `sign` * `term`. `base` is `out`, or null for zero.
void add_term(const Leaf* base, double sign, const Term& term, Leaf& out) {
  if (term.leaf) {
    kernels().add_rotated(kDegree, kPolynomials, base ? base->coefficients.data() : nullptr, sign,
                          term.leaf->coefficients.data(), term.turn, out.coefficients.data());
    return;
  }
  if (!base) std::fill_n(out.coefficients.begin(), kBody, 0.0);

  add_plain(base, sign, term, out);
}

}  // namespace

void add(Leaf& out, std::span<const Term> terms) {
  if (terms.empty()) out.coefficients.fill(0);
  for (size_t i = 0; i < terms.size(); ++i) add_term(i == 0 ? nullptr : &out, 1, terms[i], out);
}

const Parameters& Evaluator::parameters() const { return keys_->parameters; }

void Evaluator::cmux(Leaf& out, const Selector& selector, Term zero, Term one) const {
  thread_local Scratch<Leaf> scratch;
  Leaf& spare = *scratch.get(1);
  const Shape shape = selector_shape(keys_->parameters);
  if (!zero.leaf && !one.leaf) {
    add_term(nullptr, 1, zero, out);
    add_plain(&out, -1, one, spare);
    kernels().product_add(shape, selector.spectra.data(), spare.coefficients.data(), kRing.rank, -1,
                          out.coefficients.data());
    return;
  }
  if (!zero.leaf || zero.turn != 0) {
    add_term(nullptr, 1, zero, out);
    zero = {&out};
  }
  if (!one.leaf) {
    add_term(nullptr, 1, one, spare);
    one = {&spare};
  }
  kernels().cmux(shape, selector.spectra.data(), zero.leaf->coefficients.data(),
                 one.leaf->coefficients.data(), one.turn, out.coefficients.data());
}

void Evaluator::trace(Leaf& out, Term in, unsigned keep) const {
  add_term(nullptr, 1, in, out);
  keys_->trace.trace(out.coefficients.data(), 1, keep);
}

}  // namespace lutra::runtime::lhe
