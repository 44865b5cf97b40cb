#include "lutra/integers.h"

#include <fmt/core.h>

#include <algorithm>

#include "lutra/error.h"
#include "runtime/toolkit/integer_evaluator.h"

namespace lutra::integers {

namespace toolkit = runtime::toolkit;

struct Selectors::Bits : toolkit::MaskedBits {};

struct SecretKey::Material : toolkit::IntegerSecret {
  using IntegerSecret::IntegerSecret;
  uint64_t identity = runtime::Sampler().uniform();
};

struct ServerKey::Material : toolkit::IntegerEvaluator {
  explicit Material(const SecretKey::Material& secret)
      : IntegerEvaluator(secret), identity(secret.identity) {}
  uint64_t identity;
};

namespace {

void expect_key(uint64_t key, uint64_t identity, bool is_empty) {
  if (is_empty) throw Error("the ciphertext is empty");
  if (key != identity) throw Error("the ciphertext belongs to another key");
}

void check_table(std::span<const uint32_t> table, size_t index_bits, size_t entry_bits) {
  if (index_bits == 0 || index_bits > kMaxIndexBits) {
    throw Error(fmt::format("an index has 1 to {} bits, not {}", kMaxIndexBits, index_bits));
  }
  if (entry_bits == 0 || entry_bits > 32)
    throw Error(fmt::format("an entry has 1 to 32 bits, not {}", entry_bits));
  if (table.size() != size_t{1} << index_bits) {
    throw Error(fmt::format("the table needs {} entries, not {}", size_t{1} << index_bits, table.size()));
  }
  const uint64_t largest = std::ranges::max(table);
  if (largest >> entry_bits != 0) {
    throw ValueError(fmt::format("the table's entry {} does not fit {} bits", largest, entry_bits));
  }
}

}  // namespace

SecretKey::SecretKey(const Parameters& parameters) {
  toolkit::check_usable(parameters);
  material_ = std::make_shared<const Material>(parameters);
}

Ciphertext SecretKey::encrypt(unsigned value) const {
  const unsigned bits = material_->shapes.bits;
  if (value >> bits != 0) throw ValueError(fmt::format("{} does not fit {} bits", value, bits));
  Ciphertext ciphertext;
  ciphertext.key_ = material_->identity;
  ciphertext.words_ = material_->encrypt(value);
  return ciphertext;
}

unsigned SecretKey::decrypt(const Ciphertext& ciphertext) const {
  expect_key(ciphertext.key_, material_->identity, ciphertext.words_.empty());
  return material_->decrypt(ciphertext.words_);
}

ServerKey::ServerKey(const SecretKey& secret)
    : material_(std::make_shared<const Material>(*secret.material_)) {}

Selectors ServerKey::bootstrap(const Ciphertext& ciphertext) const {
  return bootstrap({&ciphertext, 1}).front();
}

std::vector<Selectors> ServerKey::bootstrap(std::span<const Ciphertext> ciphertexts) const {
  std::vector<toolkit::Lwe> inputs;
  for (const Ciphertext& ciphertext : ciphertexts) {
    expect_key(ciphertext.key_, material_->identity, ciphertext.words_.empty());
    inputs.push_back(ciphertext.words_);
  }
  std::vector<Selectors> all;
  for (toolkit::MaskedBits& bits : material_->bootstrap(std::move(inputs))) {
    all.emplace_back().key_ = material_->identity;
    all.back().bits_ = std::make_shared<const Selectors::Bits>(Selectors::Bits{std::move(bits)});
  }
  return all;
}

std::vector<Ciphertext> ServerKey::look_up(std::span<const uint32_t> table,
                                           const std::vector<Selectors>& operands, unsigned digits) const {
  const size_t bits = material_->shapes().bits;
  check_table(table, operands.size() * bits, digits * bits);
  std::vector<const toolkit::MaskedBits*> index;
  for (const Selectors& operand : operands) {
    expect_key(operand.key_, material_->identity, !operand.bits_);
    index.push_back(operand.bits_.get());
  }
  std::vector<Ciphertext> entry;
  for (toolkit::Lwe& digit : material_->look_up(table, index, digits)) {
    entry.emplace_back().key_ = material_->identity;
    entry.back().words_ = std::move(digit);
  }
  return entry;
}

}  // namespace lutra::integers
