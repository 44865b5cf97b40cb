#pragma once

#include <random>
#include <vector>

#include "runtime/amortized/backend.h"
#include "tests/files/written.h"

/// Encrypts, bootstraps and decrypts, for the tests and the benchmarks.
namespace lutra::runtime::amortized::trials {

/// An LWE ciphertext of exactly `phase`.
void encrypt_phase(std::span<const int8_t> key, double phase, std::mt19937_64& random, double* lwe);

double phase_of(std::span<const int8_t> key, const double* lwe);

struct BatchResult {
  size_t wrong = 0;
  double switch_variance = 0;  ///< What packing and both switches added to the messages.
  double switch_mean = 0;
  double output_variance = 0;
  uint64_t key_bytes = 0;
  double seconds = 0;  ///< Of the processor, over all threads, from packing to extraction.
};

/// Algorithm 6 under new keys: a whole batch of random messages of `bits`, each through a table of its own.
BatchResult run_batch(const BatchParameters& parameters, unsigned bits);

/// Jobs for a backend, with their ciphertexts and their right answers.
class Jobs {
 public:
  /// An encrypted limb and what it should hold.
  struct Value {
    const Limb* limb;
    unsigned clear;
  };

  struct Errors {
    size_t wrong = 0;
    double limb_variance = 0;
    double digit_variance = 0;
  };

  explicit Jobs(const SecretKey& secret) : secret_(secret) {}

  /// Adds a job on entered limbs that make up `index`. Returns the limbs among its results.
  std::vector<Value> enter(const LimbTable& table, unsigned index);
  std::vector<Value> add(const LimbTable& table, std::span<const Value> inputs);

  std::span<const TableJob> jobs() const { return jobs_; }

  /// Decrypts every result, once the jobs have been evaluated.
  Errors check() const;

 private:
  struct Storage {
    std::vector<Limb> entered;
    std::vector<const Limb*> inputs;
    std::vector<TableJob::Result> results;
    std::vector<Limb> limbs;
    std::vector<lhe::Leaf> digits;
    unsigned index = 0;
  };

  const SecretKey& secret_;
  std::vector<Storage> storage_;
  std::vector<TableJob> jobs_;
};

/// Outputs are given as widths of limbs and of digits.
LimbTable random_table(std::vector<unsigned> inputs, std::initializer_list<unsigned> limbs,
                       std::initializer_list<unsigned> digits, std::mt19937_64& random);

}  // namespace lutra::runtime::amortized::trials
