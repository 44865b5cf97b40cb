#include "runtime/core/ntt.h"

#include <bit>

namespace lutra::runtime {
namespace {

std::vector<uint32_t> bit_reversal(unsigned size) {
  std::vector<uint32_t> reversed(size);
  for (unsigned i = 1; i < size; ++i) reversed[i] = reversed[i / 2] / 2 + i % 2 * (size / 2);
  return reversed;
}

uint64_t root_of_minus_one(Modulus modulus, unsigned degree) {
  for (uint64_t base = 2;; ++base) {
    const uint64_t root = modulus.power(base, (modulus.value() - 1) / (2 * degree));
    if (modulus.power(root, degree) == modulus.value() - 1) return root;
  }
}

/// Two Cooley-Tukey stages on a block of four quarters. Each adds at most 2q to a value.
inline void forward_block(uint64_t* x, size_t quarter, Factor outer, Factor left, Factor right, uint64_t q) {
  const uint64_t twice = 2 * q;
  for (const uint64_t* end = x + quarter; x < end; ++x) {
    const uint64_t c = lazy_product(x[2 * quarter], outer, q);
    const uint64_t d = lazy_product(x[3 * quarter], outer, q);
    const uint64_t low = lazy_product(x[quarter] + d, left, q);
    const uint64_t high = lazy_product(x[quarter] + twice - d, right, q);
    const uint64_t sum = x[0] + c;
    const uint64_t difference = x[0] + twice - c;
    x[0] = sum + low;
    x[quarter] = sum + twice - low;
    x[2 * quarter] = difference + high;
    x[3 * quarter] = difference + twice - high;
  }
}

/// Two Gentleman-Sande stages, by the negated inverse roots. Values come and go below 4q.
inline void inverse_block(uint64_t* x, size_t quarter, Factor outer, Factor left, Factor right, uint64_t q) {
  const uint64_t bound = 4 * q;
  for (const uint64_t* end = x + quarter; x < end; ++x) {
    const uint64_t first = x[0] + x[quarter];
    const uint64_t second = x[2 * quarter] + x[3 * quarter];
    const uint64_t low = lazy_product(x[quarter] + bound - x[0], left, q);
    const uint64_t high = lazy_product(x[3 * quarter] + bound - x[2 * quarter], right, q);
    x[0] = fold(fold(first + second, 2 * bound), bound);
    x[quarter] = low + high;
    x[2 * quarter] = lazy_product(second + 2 * bound - first, outer, q);
    x[3 * quarter] = lazy_product(high + bound - low, outer, q);
  }
}

}  // namespace

Ntt::Ntt(Modulus modulus, unsigned degree) : modulus_(modulus), degree_(degree), roots_(degree) {
  const Factor root = modulus.factor(root_of_minus_one(modulus, degree));
  uint64_t power = 1;
  for (const uint32_t place : bit_reversal(degree)) {
    roots_[place] = modulus.factor(power);
    power = modulus.multiply(power, root);
  }
}

void Ntt::forward(uint64_t* data) const {
  const Modulus modulus = modulus_;
  const uint64_t q = modulus.value();
  const size_t degree = degree_;
  size_t blocks = 1;
  if (std::countr_zero(degree) % 2 == 1) {
    for (size_t i = 0, half = degree / 2; i < half; ++i) {
      const uint64_t product = lazy_product(data[half + i], roots_[1], q);
      data[half + i] = data[i] + 2 * q - product;
      data[i] += product;
    }
    blocks = 2;
  }
  for (; blocks < degree; blocks *= 4) {
    const size_t quarter = degree / blocks / 4;
    uint64_t* block = data;
    for (size_t k = blocks; k < 2 * blocks; ++k, block += 4 * quarter) {
      forward_block(block, quarter, roots_[k], roots_[2 * k], roots_[2 * k + 1], q);
    }
  }
  for (size_t i = 0; i < degree; ++i) data[i] = modulus.reduce(data[i]);
}

// Within a stage, the roots read backwards are the negated inverses, so one table serves both directions.
void Ntt::inverse(uint64_t* data) const {
  const Modulus modulus = modulus_;
  const uint64_t q = modulus.value();
  const size_t degree = degree_;
  for (size_t blocks = degree / 4; blocks > 0; blocks /= 4) {
    const size_t quarter = degree / blocks / 4;
    uint64_t* block = data;
    for (size_t k = 2 * blocks; k-- > blocks; block += 4 * quarter) {
      inverse_block(block, quarter, roots_[k], roots_[2 * k + 1], roots_[2 * k], q);
    }
  }
  if (std::countr_zero(degree) % 2 == 1) {
    for (size_t i = 0, half = degree / 2; i < half; ++i) {
      const uint64_t difference = data[half + i] + 4 * q - data[i];
      data[i] += data[half + i];
      data[half + i] = lazy_product(difference, roots_[1], q);
    }
  }
  const Factor scale = modulus.factor(q - (q - 1) / degree);
  for (size_t i = 0; i < degree; ++i) data[i] = modulus.multiply(data[i], scale);
}

std::vector<uint32_t> entry_exponents(unsigned degree) {
  std::vector<uint32_t> exponents = bit_reversal(degree);
  for (uint32_t& exponent : exponents) exponent = 2 * exponent + 1;
  return exponents;
}

std::vector<uint32_t> substitution_order(unsigned degree, unsigned power) {
  const std::vector<uint32_t> reversed = bit_reversal(degree);
  std::vector<uint32_t> order(degree);
  for (unsigned i = 0; i < degree; ++i)
    order[i] = reversed[((2 * reversed[i] + 1) * power / 2) & (degree - 1)];
  return order;
}

}  // namespace lutra::runtime
