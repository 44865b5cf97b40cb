#pragma once

#include <bit>
#include <cmath>
#include <cstdio>
#include <vector>

#include "api/keys.h"
#include "runtime/trustees/sharing.h"
#include "runtime/trustees/wide_key.h"
#include "tests/api/support.h"

namespace lutra::test {

namespace trustees = runtime::trustees;

inline constexpr Quorum kTwoOfThree = {.trustees = 3, .needed = 2};
inline constexpr std::array<Quorum, 3> kQuorums = {kTwoOfThree, Quorum{5, 3}, Quorum{9, 5}};

inline const std::string kTrusteeFixtures = LUTRA_SOURCE_DIR "/tests/trustees/fixtures/1/";

/// A dealer who keeps the secret, so that noise can be measured.
struct Dealer {
  explicit Dealer(const runtime::lhe::Parameters& parameters)
      : secret(runtime::SecretKey::generate(parameters)),
        wide(trustees::wide_secret(secret)),
        public_key(api::make_public_key(secret)),
        server_key(api::make_server_key(secret, {}, &kTwoOfThree)) {}

  const runtime::ServerKey& server() const { return server_key.material().key; }
  std::vector<uint64_t> wide_words() const { return {wide.begin(), wide.end()}; }
  std::vector<trustees::Share> deal(const Quorum& quorum) const {
    return trustees::Share::deal(secret.id(), quorum, wide);
  }

  runtime::SecretKey secret;
  runtime::Guarded<int8_t> wide;
  PublicKey public_key;
  ServerKey server_key;
};

/// At the default parameters, made on first use.
inline const Dealer& dealer() {
  static const Dealer shared(runtime::lhe::default_parameters());
  return shared;
}

/// Every way to choose `size` of `count` things.
inline std::vector<std::vector<size_t>> choices(unsigned count, unsigned size) {
  std::vector<std::vector<size_t>> all;
  for (unsigned set = 0; set < 1U << count; ++set) {
    if (static_cast<unsigned>(std::popcount(set)) != size) continue;
    all.emplace_back();
    for (size_t index = 0; index < count; ++index) {
      if ((set >> index & 1) != 0) all.back().push_back(index);
    }
  }
  return all;
}

inline double mean_square(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return sum / static_cast<double>(values.size());
}

/// Checks that `measured` / `predicted` is within `tolerance` of 1. With LUTRA_TEST_FIGURES set, it prints
/// both.
inline void check_figure(const std::string& what, double measured, double predicted, double tolerance) {
  if (std::getenv("LUTRA_TEST_FIGURES") != nullptr)
    std::printf("%-44s measured 2^%.2f, predicted 2^%.2f\n", what.c_str(), std::log2(measured),
                std::log2(predicted));
  INFO(what);
  CHECK(measured >= predicted * (1 - tolerance));
  CHECK(measured <= predicted * (1 + tolerance));
}

/// Each of the `bits` lowest bits must be set in half of the words, to within six deviations.
inline void check_low_bits(const std::vector<uint64_t>& words, unsigned bits) {
  const auto size = static_cast<double>(words.size());
  for (unsigned bit = 0; bit < bits; ++bit) {
    double ones = 0;
    for (const uint64_t word : words) ones += static_cast<double>(word >> bit & 1);
    CAPTURE(bit);
    CHECK(std::abs(ones - size / 2) < 3 * std::sqrt(size));
  }
}

}  // namespace lutra::test
