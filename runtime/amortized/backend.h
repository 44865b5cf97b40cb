#pragma once

#include <memory>

#include "runtime/amortized/batch_rotation.h"
#include "runtime/amortized/coefficients.h"
#include "runtime/amortized/lone_rotation.h"

namespace lutra::runtime::amortized {

/// The ring key's two polynomials as one: z(X) = s0(X^2) + X s1(X^2). The even half of a sample under it is a
/// sample under the ring key, so it is no easier to find, and no key switch is needed between the two.
GlweKey output_key(const SecretKey& secret);

SparseKey sparse_key(const SecretKey& secret, const SparseShape& shape);
Guarded<int8_t> lone_key(const SecretKey& secret, const LoneParameters& parameters);

/// Tables of up to four bits. A limb that it makes is an LWE ciphertext under the output key, of its value
/// times kUnit.
class Evaluator : public TableBackend {
 public:
  static constexpr Backend kBackend = Backend::Amortized;

  /// The keys alone. The output ring has the dimension of the ring key.
  static void write(files::Writer& writer, const SecretKey& secret, const Parameters& parameters);

  Evaluator(files::Reader& reader, const Parameters& parameters);

  uint64_t evaluate(std::span<const TableJob> jobs) const override;

  const Packing& packing() const { return packing_; }
  const BatchRotation& batch_rotation() const { return batch_rotation_; }
  const LoneRotation& lone_rotation() const { return lone_rotation_; }

 private:
  void bootstrap(std::span<const Coefficient> coefficients) const;

  Parameters parameters_;
  Packing packing_;
  BatchRotation batch_rotation_;
  LoneRotation lone_rotation_;
};

/// The registry's entries, all for kSafeParameters.
void write_key(const SecretKey& secret, files::Writer& writer);
std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& parameters);
const TableQuotes& quotes();

}  // namespace lutra::runtime::amortized
