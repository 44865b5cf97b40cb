#include "runtime/laurent/bgv.h"

#include <cmath>
#include <stdexcept>

#include "runtime/core/scratch.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

using Rows = std::vector<const uint64_t*>;

std::vector<int32_t> balanced(const Plaintext& plaintext, uint64_t plain) {
  const Modulus modulus(plain);
  std::vector<int32_t> coefficients(plaintext.size());
  std::ranges::transform(plaintext, coefficients.begin(),
                         [=](uint32_t residue) { return modulus.centre(modulus.reduce(residue)); });
  return coefficients;
}

void scale_row(Modulus modulus, uint64_t scalar, Row& row) {
  const Factor factor = modulus.factor(scalar);
  for (uint64_t& word : row) word = modulus.multiply(word, factor);
}

void add_row(Modulus modulus, const uint64_t* term, bool negate, Row& row) {
  if (negate) {
    for (uint64_t& word : row) word = modulus.subtract(word, *term++);
  } else {
    for (uint64_t& word : row) word = modulus.add(word, *term++);
  }
}

}  // namespace

void Bgv::check_room(const Ciphertext& x) const {
  if (std::log2(x.noise) + 1 >= ring_->log2_product(ring_->places({x.primes}))) {
    throw std::logic_error("laurent: the modulus chain is too short");
  }
}

Ciphertext Bgv::allocate(size_t parts, unsigned primes, uint64_t plain, double noise) const {
  Ciphertext x = {{}, primes, plain, noise};
  check_room(x);
  for (size_t part = 0; part < parts; ++part) x.parts.push_back(ring_->allocate(ring_->places({primes})));
  return x;
}

Ciphertext Bgv::copy(const Ciphertext& x) const {
  Ciphertext out = allocate(x.parts.size(), x.primes, x.plain, x.noise);
  for_each_prime(ring_->places({x.primes}), [&](unsigned place) {
    for (size_t k = 0; k < x.parts.size(); ++k)
      std::ranges::copy(x.parts[k][place], out.parts[k][place].begin());
  });
  return out;
}

void Bgv::truncate(Ciphertext& x, unsigned primes) const {
  for (; x.primes > primes; --x.primes) {
    for (Polynomial& part : x.parts) part[x.primes - 1] = {};
  }
  check_room(x);
}

void Bgv::accumulate(Ciphertext& x, const Ciphertext& y, bool negate) const {
  if (x.plain != y.plain || x.parts.size() < y.parts.size()) throw std::logic_error("laurent: unlike terms");
  x.noise += y.noise;
  truncate(x, y.primes);
  for_each_prime(ring_->places({x.primes}), [&](unsigned place) {
    for (size_t k = 0; k < y.parts.size(); ++k) {
      add_row((*ring_)[place], y.parts[k][place].data(), negate, x.parts[k][place]);
    }
  });
}

void Bgv::absorb(Ciphertext& x, Ciphertext y) const {
  if (y.primes > x.primes && y.noise > 16 * x.noise) rescale(y, 0, y.primes - 1);
  add(x, y);
}

void Bgv::add(Ciphertext& x, const Plaintext& plaintext) const {
  x.noise += plaintext_bound(ring_->parameters(), x.plain);
  if (x.parts.empty()) return;
  const std::vector<int32_t> coefficients = balanced(plaintext, x.plain);
  for_each_prime(ring_->places({x.primes}), [&](unsigned place) {
    Row row(ring_->degree());
    ring_->transform<int32_t>(coefficients, place, row.data());
    add_row((*ring_)[place], row.data(), false, x.parts[0][place]);
  });
}

Ciphertext Bgv::combine(std::span<const Term> terms, uint32_t constant) const {
  const Ciphertext& first = *terms.front().ciphertext;
  const Modulus plain(first.plain);
  unsigned primes = first.primes;
  double noise = 1;
  for (const Term& term : terms) {
    primes = std::min(primes, term.ciphertext->primes);
    noise += term.ciphertext->noise;
  }
  Ciphertext out =
      allocate(first.parts.size(), primes, first.plain, noise * static_cast<double>(first.plain) / 2);
  for_each_prime(ring_->places({primes}), [&](unsigned place) {
    const Modulus modulus = (*ring_)[place];
    for (size_t k = 0; k < out.parts.size(); ++k) {
      Rows rows;
      std::vector<uint64_t> weights;
      for (const Term& term : terms) {
        rows.push_back(term.ciphertext->parts[k][place].data());
        weights.push_back(modulus.from_signed(plain.centre(term.scalar)));
      }
      weighted_sum(modulus, rows, weights, out.parts[k][place]);
    }
    if (constant == 0 || out.parts.empty()) return;
    const uint64_t shift = modulus.from_signed(plain.centre(constant));
    for (uint64_t& word : out.parts[0][place]) word = modulus.add(word, shift);
  });
  return out;
}

Ciphertext Bgv::dot(std::span<const Ciphertext> x, std::span<const Plaintext> plaintexts) const {
  double noise = 0;
  for (const Ciphertext& term : x) noise += term.noise * plaintext_bound(ring_->parameters(), term.plain);
  Ciphertext out = allocate(x[0].parts.size(), x[0].primes, x[0].plain, noise);
  if (out.parts.empty()) return out;
  std::vector<std::vector<int32_t>> coefficients;
  for (const Plaintext& plaintext : plaintexts) coefficients.push_back(balanced(plaintext, out.plain));
  for_each_prime(ring_->places({out.primes}), [&](unsigned place) {
    thread_local Scratch<uint64_t> scratch;
    uint64_t* row = scratch.get(x.size() * ring_->degree());
    Rows factors;
    for (size_t i = 0; i < x.size(); ++i, row += ring_->degree()) {
      ring_->transform<int32_t>(coefficients[i], place, row);
      factors.push_back(row);
    }
    for (size_t k = 0; k < out.parts.size(); ++k) {
      Rows rows;
      for (const Ciphertext& term : x) rows.push_back(term.parts[k][place].data());
      sum_of_products((*ring_)[place], rows, factors, out.parts[k][place]);
    }
  });
  return out;
}

Ciphertext Bgv::multiply(const Ciphertext& x, const Ciphertext& y) const {
  Ciphertext out =
      allocate(x.parts.empty() ? 0 : 3, std::min(x.primes, y.primes), x.plain, x.noise * y.noise);
  if (out.parts.empty()) return out;
  for_each_prime(ring_->places({out.primes}), [&](unsigned place) {
    const Modulus modulus = (*ring_)[place];
    const std::array left = {x.parts[0][place].data(), x.parts[1][place].data()};
    const std::array right = {y.parts[1][place].data(), y.parts[0][place].data()};
    sum_of_products(modulus, std::span(left).first(1), std::span(right).last(1), out.parts[0][place]);
    sum_of_products(modulus, left, right, out.parts[1][place]);
    sum_of_products(modulus, std::span(left).last(1), std::span(right).first(1), out.parts[2][place]);
  });
  return out;
}

void Bgv::apply_key(Ciphertext& x, const SwitchingKey& key) const {
  const KeyBasis basis = {x.primes, key.basis.special};
  const Polynomial last = std::move(x.parts.back());
  x.parts.pop_back();
  const std::vector<Basis> digits = ring_->digits(basis);
  std::vector<Extension> extensions;
  extensions.reserve(digits.size());
  for (const Basis& digit : digits) extensions.emplace_back(*ring_, last, digit);

  const size_t degree = ring_->degree();
  x.parts.resize(2);
  x.parts[1].resize(ring_->size());
  for_each_prime(ring_->places(basis), [&](unsigned place) {
    thread_local Scratch<uint64_t> scratch;
    uint64_t* row = scratch.get(digits.size() * degree);
    Rows rows;
    for (size_t j = 0; j < digits.size(); ++j, row += degree) {
      const bool is_own = digits[j].front() <= place && place <= digits[j].back();
      if (!is_own) extensions[j].write(place, row);
      rows.push_back(is_own ? last[place].data() : row);
    }
    const Modulus modulus = (*ring_)[place];
    for (size_t k = 0; k < 2; ++k) {
      Rows factors;
      for (size_t j = 0; j < digits.size(); ++j) factors.push_back(key.digits[j][k][place].data());
      Row sum(degree);
      sum_of_products(modulus, rows, factors, sum);
      if (Row& before = x.parts[k][place]; before.size() > 0) {
        scale_row(modulus, ring_->product(ring_->places({0, basis.special}), place), before);
        add_row(modulus, before.data(), false, sum);
      }
      x.parts[k][place] = std::move(sum);
    }
  });
}

void Bgv::rescale(Ciphertext& x, unsigned special, unsigned primes) const {
  Basis divisors = ring_->places({0, special});
  for (; x.primes > primes; --x.primes) {
    const uint64_t prime = (*ring_)[x.primes - 1].value();
    if (prime % x.plain != 1) throw std::logic_error("laurent: the chain has too few upper primes");
    divisors.push_back(x.primes - 1);
    x.noise /= static_cast<double>(prime);
  }
  x.noise += rounding_bound(ring_->parameters(), x.plain);
  if (divisors.empty()) return;
  for (Polynomial& part : x.parts) ring_->divide(part, divisors, primes, x.plain);
}

// The bound is the same whether or not there is a third part, so that a rehearsal takes the same course.
void Bgv::settle(Ciphertext& x) const {
  const double floor = rounding_bound(ring_->parameters(), x.plain);
  x.noise += key_switch_bound(*ring_, {x.primes, square_->basis.special});
  unsigned primes = x.primes;
  // A prime goes once the noise would use more than half of its bits.
  for (double noise = x.noise; primes > 1; --primes) {
    const auto prime = static_cast<double>((*ring_)[primes - 1].value());
    if (noise < floor * std::sqrt(prime)) break;
    noise /= prime;
  }
  const bool is_product = x.parts.size() == 3;
  if (is_product) apply_key(x, *square_);
  rescale(x, is_product ? square_->basis.special : 0, primes);
}

Ciphertext Bgv::substitute(const Ciphertext& x, const SwitchingKey& key) const {
  if (x.primes > key.basis.primes) throw std::logic_error("laurent: a key has too few primes");
  const double noise = x.noise + key_switch_bound(*ring_, {x.primes, key.basis.special});
  Ciphertext out = allocate(x.parts.size(), x.primes, x.plain, noise);
  if (!out.parts.empty()) {
    const std::vector<uint32_t> order = substitution_order(ring_->degree(), key.power);
    for_each_prime(ring_->places({x.primes}), [&](unsigned place) {
      for (size_t k = 0; k < 2; ++k) {
        const uint64_t* from = x.parts[k][place].data();
        std::ranges::transform(order, out.parts[k][place].begin(), [=](uint32_t i) { return from[i]; });
      }
    });
    apply_key(out, key);
  }
  rescale(out, key.basis.special, out.primes);
  return out;
}

void Bgv::divide_by_prime(Ciphertext& x) const {
  const uint32_t prime = ring_->parameters().prime;
  x.plain /= prime;
  x.noise /= prime;
  for_each_prime(ring_->places({x.primes}), [&](unsigned place) {
    const Modulus modulus = (*ring_)[place];
    for (Polynomial& part : x.parts) scale_row(modulus, modulus.inverse(prime), part[place]);
  });
}

}  // namespace lutra::runtime::laurent
