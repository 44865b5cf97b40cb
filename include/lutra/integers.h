#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

/// Tables on encrypted integers, with no program: the integer-input leveled mode of Wang, Ha and others.
/// Keys and ciphertexts are their own, and live in memory. Every refusal is an `Error`.
///
///     const SecretKey secret(parameters_for(6, 2));
///     const ServerKey server(secret);
///     const Selectors x = server.bootstrap(secret.encrypt(41));
///     const unsigned y = secret.decrypt(server.look_up(table, {x})[0]);  // table[41]
namespace lutra::integers {

/// A table's index has at most this many bits, over all its operands.
inline constexpr unsigned kMaxIndexBits = 16;

/// `levels` balanced digits, in a base that need not be a power of two.
struct Gadget {
  uint32_t base = 0;
  uint32_t levels = 0;
};

/// The ring key is ternary and the small key binary. Deviations are on the unit torus.
struct Parameters {
  unsigned bits = 0;               ///< In one ciphertext: 1 to 8.
  unsigned bits_per_rotation = 0;  ///< 1 to 3. The last rotation takes what is left.
  bool padding = false;            ///< Leaves the top bit of the torus empty.
  double log2_failure = -128;      ///< Keys are refused if one bootstrap could fail more often.
  unsigned ring_rank = 0;
  unsigned ring_degree = 0;
  double ring_log2_sigma = 0;
  unsigned small_dimension = 0;
  double small_log2_sigma = 0;
  Gadget key_switch;
  Gadget rotation;
  Gadget trace;
  Gadget scheme_switch;
  Gadget selector;
};

/// Searches for the quickest parameters that have 128-bit security and that failure probability.
Parameters parameters_for(unsigned bits, unsigned bits_per_rotation, double log2_failure = -128);

/// Of one bootstrap, of the output of the largest table.
double log2_failure(const Parameters& parameters);

/// One integer.
class Ciphertext {
  friend class SecretKey;
  friend class ServerKey;
  uint64_t key_ = 0;
  std::vector<double> words_;
};

/// One integer, ready to index any number of tables. Copies share it.
class Selectors {
  friend class ServerKey;
  struct Bits;
  uint64_t key_ = 0;
  std::shared_ptr<const Bits> bits_;
};

/// Copies share the secret, which is in guarded memory.
class SecretKey {
 public:
  /// Makes a new key. Refuses parameters below 128-bit security, or that miss their failure probability.
  explicit SecretKey(const Parameters& parameters);

  Ciphertext encrypt(unsigned value) const;
  unsigned decrypt(const Ciphertext& ciphertext) const;

 private:
  friend class ServerKey;
  struct Material;
  std::shared_ptr<const Material> material_;
};

/// Holds no secret. Each call works on the caller's thread, and several may run at once.
class ServerKey {
 public:
  explicit ServerKey(const SecretKey& secret);

  Selectors bootstrap(const Ciphertext& ciphertext) const;
  /// Quicker than one at a time, since they share each pass over the key.
  std::vector<Selectors> bootstrap(std::span<const Ciphertext> ciphertexts) const;

  /// The entry of `table` whose index has the `operands` as its digits, as `digits` ciphertexts of 32 bits in
  /// all at most. Digits have `bits` bits, and the least significant comes first.
  std::vector<Ciphertext> look_up(std::span<const uint32_t> table, const std::vector<Selectors>& operands,
                                  unsigned digits = 1) const;

 private:
  struct Material;
  std::shared_ptr<const Material> material_;
};

}  // namespace lutra::integers
