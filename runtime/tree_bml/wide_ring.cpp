#include "runtime/tree_bml/wide_ring.h"

#include "runtime/crossing.h"

namespace lutra::runtime {
namespace {

static_assert(kWideRing.dimension() + 1 == kRingLweWords);

/// Where a coefficient of the wide ring's key lies in the ring key.
constexpr size_t ring_index_of(size_t wide) { return wide % 2 * lhe::kDegree + wide / 2; }

}  // namespace

GlweKey wide_ring_key(const SecretKey& secret) {
  Guarded<int8_t> wide(kWideRing.dimension());
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = secret.ring_key().coefficients()[ring_index_of(i)];
  return {kWideRing, std::move(wide)};
}

Lwe to_wide_ring(std::span<const double> lwe) {
  Lwe wide(kRingLweWords, lwe.back());
  for (size_t i = 0; i < kWideRing.dimension(); ++i) wide[i] = lwe[ring_index_of(i)];
  return wide;
}

void leave_wide_ring(const Lwe& quarters, lhe::Leaf& out) {
  Lwe lwe(kRingLweWords, quarters.back() + 1.0 / 8);
  for (size_t i = 0; i < kWideRing.dimension(); ++i) lwe[ring_index_of(i)] = quarters[i];
  embed(lwe, out);
}

}  // namespace lutra::runtime
