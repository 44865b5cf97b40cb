#pragma once

#include "runtime/sorted/evaluator.h"
#include "runtime/table_backend.h"

namespace lutra::runtime::sorted {

inline constexpr unsigned kLimbBits = 4;

/// A limb is an LWE ciphertext under the wide ring's key, times scale_for(kLimbBits), and then a bound on the
/// variance of its noise. All the results of a table come from one multi-value bootstrap, which leaves them
/// too coarse and noisy for a wide index. So a narrow bootstrap, a tenth the cost, puts each in its place
/// there.
class Key final : public TableBackend {
 public:
  static constexpr Backend kBackend = Backend::Sorted;

  explicit Key(files::Reader& reader) : evaluator_(reader) {}

  const Evaluator& evaluator() const { return evaluator_; }
  uint64_t evaluate(std::span<const TableJob> jobs) const override;

  /// The sum of a job's limbs, each in its place. The bootstraps that this takes are added to `bootstraps`.
  NoisyLwe index_of(const TableJob& job, uint64_t* bootstraps = nullptr) const;

 private:
  uint64_t evaluate_one(const TableJob& job) const;

  Evaluator evaluator_;
};

Guarded<int8_t> small_key(const SecretKey& secret);

void write_key(const SecretKey& secret, files::Writer& writer);
std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& parameters);
const TableQuotes& quotes();

}  // namespace lutra::runtime::sorted
