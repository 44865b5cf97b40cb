#pragma once

#include <vector>

#include "runtime/toolkit/integer_parameters.h"

/// Integer inputs. Nothing here checks its parameters, so that published sets can be measured as they are.
namespace lutra::runtime::toolkit {

/// An LWE ciphertext under the ring key: the masks, then the body.
using Lwe = std::vector<double>;

/// The selectors of one integer, the least significant first. Each bit but the top one of its rotation is
/// XORed with that one.
using MaskedBits = std::vector<Ggsw>;

/// A new encryption of the torus values in `message`, and zeros after them.
Buffer<double> encrypt_leaf(const GlweKey& key, double sigma, std::span<const double> message);

struct IntegerSecret {
  explicit IntegerSecret(const integers::Parameters& parameters,
                         Distribution of_ring = Distribution::Ternary);

  Lwe encrypt(unsigned value) const;
  double phase(const Lwe& ciphertext) const;
  unsigned decrypt(const Lwe& ciphertext) const;

  IntegerShapes shapes;
  GlweKey ring_key;
  Guarded<int8_t> small_key;
};

class IntegerEvaluator {
 public:
  explicit IntegerEvaluator(const IntegerSecret& secret);

  const IntegerShapes& shapes() const { return shapes_; }
  const Converter& converter() const { return converter_; }
  /// Of the keys, seeded.
  size_t stored_bytes() const { return stored_bytes_; }

  /// The paper's Algorithm 4: from the lowest up, each group of bits is moved to the top of the torus,
  /// rotated into selectors, and taken away.
  std::vector<MaskedBits> bootstrap(std::vector<Lwe> ciphertexts) const;

  /// Its first stage, for ciphertexts whose bits below `low` are gone: a leaf each, for Converter::convert.
  void rotate(std::span<const Lwe> ciphertexts, unsigned low, double* leaves) const;

  /// As integers::ServerKey::look_up.
  std::vector<Lwe> look_up(std::span<const uint32_t> table, std::span<const MaskedBits* const> operands,
                           unsigned digits) const;

 private:
  IntegerEvaluator(const IntegerShapes& shapes, files::Reader reader);

  void start_leaf(unsigned turn, double* leaf) const;
  void take_away(std::span<const Ggsw> group, unsigned low, Lwe& ciphertext) const;

  IntegerShapes shapes_;
  size_t stored_bytes_;
  KeySwitch key_switch_;
  Matrices rotation_;
  Converter converter_;
};

}  // namespace lutra::runtime::toolkit
