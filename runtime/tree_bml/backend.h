#pragma once

#include "runtime/table_backend.h"
#include "runtime/tree_bml/evaluator.h"

namespace lutra::runtime::tree_bml {

/// A limb is one digit: an LWE ciphertext under the wide ring's key, times kDigitScale.
class Key final : public TableBackend {
 public:
  static constexpr Backend kBackend = Backend::TreeBml;

  explicit Key(files::Reader& reader) : evaluator_(reader, default_parameters()) {}

  const Evaluator& evaluator() const { return evaluator_; }
  uint64_t evaluate(std::span<const TableJob> jobs) const override;

 private:
  uint64_t evaluate_one(const TableJob& job) const;

  Evaluator evaluator_;
};

Guarded<int8_t> small_key(const SecretKey& secret);

void write_key(const SecretKey& secret, files::Writer& writer);
std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& parameters);
const TableQuotes& quotes();

}  // namespace lutra::runtime::tree_bml
