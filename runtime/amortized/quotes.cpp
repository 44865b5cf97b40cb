#include <bit>

#include "runtime/amortized/backend.h"
#include "runtime/amortized/noise.h"
#include "runtime/crossing.h"

namespace lutra::runtime::amortized {
namespace {

/// One core's time for one step of a lone rotation, with its share of everything else.
constexpr double kSecondsPerStep = 12e-6;

TableLimits safe_limits() {
  const auto& [batch, lone] = kSafeParameters;
  const TableNoise noise = table_noise(kSafeParameters);
  const size_t degree = batch.output.degree;
  const size_t selectors =
      batch.sparse.gaps() * batch.sparse.selectors_per_gap() + batch.sparse.weight + lone.dimension;
  const size_t rows = selectors * batch.output.selector_shape().rows() +
                      std::bit_width(degree) * batch.output.automorphism.levels;
  const KeySwitchShape key_switch = lone.switch_from(batch.output);
  constexpr size_t kStoredWordBytes = 7;
  const size_t narrow_words = batch.reduction.levels * degree + key_switch.rows() * key_switch.to.degree;
  const size_t loaded = (rows + batch.reduction.levels) * batch.output.ring().words() * sizeof(double) +
                        key_switch.rows() * key_switch.to.words() * sizeof(uint32_t);
  const size_t working = batch.sparse.degree * (batch.output.ring().words() + kRingLweWords) * sizeof(double);
  return {.input_bits = kMessageBits,
          .limb_bits = kMessageBits,
          .batch = batch.sparse.degree,
          .exit_noise = noise.digit,
          .log2_failure = noise.log2_failure,
          .key_bytes = rows * degree * kStoredWordBytes + narrow_words * sizeof(uint32_t),
          .memory_bytes = loaded + working,
          .limb_bytes = kRingLweWords * sizeof(double)};
}

class SafeQuotes : public TableQuotes {
 public:
  TableLimits limits() const override { return limits_; }

  /// A narrow index keeps the unit of a wide one, so that it can share a coefficient.
  double entry_scale(unsigned /*input_bits*/, unsigned shift) const override { return kUnit * (1U << shift); }

  TableQuote quote(std::span<const TableUse> uses) const override {
    const auto& [batch, lone] = kSafeParameters;
    const size_t messages = count_coefficients(uses);
    const size_t full = batch.sparse.degree * batch.steps();
    const size_t left_over = messages % batch.sparse.degree;
    const size_t steps = messages / batch.sparse.degree * full +
                         (left_over >= kSafeParameters.break_even() ? full : left_over * lone.dimension);
    return {.seconds = static_cast<double>(steps) * kSecondsPerStep, .bootstraps = messages};
  }

 private:
  TableLimits limits_ = safe_limits();
};

}  // namespace

const TableQuotes& quotes() {
  static const SafeQuotes kQuotes;
  return kQuotes;
}

}  // namespace lutra::runtime::amortized
