// What can break the encryption and still give right answers.

#include <numbers>
#include <set>

#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using lhe::kRing;

/// Checks noise, as words, from below and above, for its mean, and for the fairness of each low bit.
class NoiseAudit {
 public:
  explicit NoiseAudit(double unit) : unit_(unit) {}

  void add(int64_t noise) {
    const double value = static_cast<double>(noise) * unit_;
    sum_ += value;
    squares_ += value * value;
    fourths_ += value * value * value * value;
    for (size_t bit = 0; bit < ones_.size(); ++bit) ones_[bit] += static_cast<double>(noise >> bit & 1);
    ++count_;
  }

  void check(const char* what, double variance, size_t fair_bits) const {
    INFO(std::string(what));
    const double error = 6 / std::sqrt(count_);
    check_ratio(what, squares_ / count_, variance, 1 - 1.42 * error, 1 + 1.42 * error);
    CHECK(std::abs(sum_ / count_) < error * std::sqrt(variance));
    CHECK(std::abs(fourths_ * count_ / (squares_ * squares_) - 3) < 7 * error);
    for (size_t bit = 0; bit < fair_bits; ++bit) CHECK(std::abs(ones_[bit] / count_ - 0.5) < error / 2);
  }

 private:
  double unit_;
  double count_ = 0, sum_ = 0, squares_ = 0, fourths_ = 0;
  std::array<double, 12> ones_{};
};

double ring_variance() { return std::exp2(2 * lhe::default_parameters().ring_log2_sigma); }

/// Body minus mask times key, exactly.
std::vector<uint64_t> exact_phase(std::span<const uint64_t> ciphertext) {
  std::vector<uint64_t> phase(kRing.degree);
  keys().secret.ring_key().add_product(ciphertext.first(kRing.dimension()), phase);
  for (size_t j = 0; j < phase.size(); ++j) phase[j] = ciphertext[kRing.dimension() + j] - phase[j];
  return phase;
}

/// Walks through the server key's file.
class ServerKeyAudit {
 public:
  ServerKeyAudit() : reader_(keys().server_file, ""), parameters_(lhe::read_parameters(reader_)) {}

  void check_key_switch() {
    const KeySwitchShape shape = key_switch_shape(parameters_);
    const KeySwitchRows rows(reader_, shape);
    const Guarded<int8_t> small = lhe::small_key(keys().secret);
    const size_t degree = shape.to.degree;
    NoiseAudit audit(0x1p-32);
    std::vector<uint32_t> row(shape.to.words());
    for (size_t index = 0; index < shape.rows(); ++index) {
      rows.load(index, row.data());
      repeats_ += !masks_.insert(uint64_t{row[1]} << 32 | row[0]).second;
      for (size_t i = 0; i < degree; ++i) {
        const int8_t message =
            keys().secret.ring_key().coefficients()[index / shape.gadget.levels * degree + i];
        uint32_t noise = row[small.size() + i] -
                         narrow<uint32_t>(message * shape.gadget.weight(index % shape.gadget.levels));
        for (size_t j = 0; j < small.size(); ++j) {
          const uint32_t product = row[j - j % degree + (i - j) % degree] * small[j];
          noise -= j % degree <= i ? product : -product;
        }
        audit.add(static_cast<int32_t>(noise));
      }
    }
    audit.check("noise in the key switch's key", std::exp2(2 * parameters_.small_log2_sigma), 12);
  }

  /// Every message is a small integer times its row's weight, so the noise is what is left over.
  void check_matrices(const char* what, const Shape& shape, size_t count) {
    Seed seed;
    reader_.read_span(seed);
    const auto word_bytes = reader_.read<uint8_t>();
    NoiseAudit audit(0x1p-64);
    std::vector<uint64_t> row(kRing.words());
    for (size_t index = 0; index < count * shape.rows(); ++index) {
      const auto body = reader_.read_bytes(size_t{word_bytes} * kRing.degree);
      const bool measured = index < 128 || index % 61 == 0;
      expand_seed(seed, index,
                  std::as_writable_bytes(std::span(row).first(measured ? kRing.dimension() : 1)));
      repeats_ += !masks_.insert(row[0]).second;
      if (!measured) continue;
      for (size_t j = 0; j < kRing.degree; ++j) {
        uint64_t& word = row[kRing.dimension() + j] = 0;
        for (size_t i = 0; i < word_bytes; ++i) word = word >> 8 | uint64_t{body[j * word_bytes + i]} << 56;
      }
      const unsigned digit = index % shape.digits();
      const unsigned input = std::min(digit / shape.gadget.levels, shape.inputs - 1);
      const uint64_t weight = shape.gadget_of(input).weight(digit - shape.row_of(input, 0));
      for (const uint64_t phase : exact_phase(row)) {
        audit.add(static_cast<int64_t>(phase - std::llrint(to_real(phase) / to_real(weight)) * weight));
      }
    }
    audit.check(what, ring_variance(), 12);
  }

  void check_all() {
    check_key_switch();
    const size_t steps = parameters_.small_dimension / parameters_.step_bits;
    check_matrices("noise in the rotation's key", rotation_shape(parameters_), steps);
    check_matrices("noise in the trace's keys", mask_shape(kRing, parameters_.trace), 10);
    check_matrices("noise in the expansion's keys", mask_shape(kRing, parameters_.expansion),
                   11 - lhe::kFirstFineStage);
    check_matrices("noise in the scheme switch's keys", mask_shape(kRing, parameters_.scheme_switch),
                   kRing.rank);
    CHECK(repeats_ == 0);
    CHECK(reader_.remaining() == 10);  // the section's entry and the count
  }

 private:
  files::Reader reader_;
  lhe::Parameters parameters_;
  std::set<uint64_t> masks_;
  size_t repeats_ = 0;
};

}  // namespace

TEST_CASE("the security line is the published one, and the default keys are on its safe side") {
  CHECK(secure_log2_sigma(2048, 64) == doctest::Approx(-48.3194));
  CHECK(secure_log2_sigma(2048, 32) == -30);
  CHECK(!is_secure(449, -1, 32));
  CHECK(lhe::default_parameters().ring_log2_sigma >= secure_log2_sigma(2048, 64));
  CHECK(lhe::binary_key_parameters().small_log2_sigma >=
        secure_log2_sigma(lhe::binary_key_parameters().small_dimension, 32));
}

TEST_CASE("a block-binary key is taken only from its rated dimension and noise up") {
  lhe::Parameters smaller = lhe::default_parameters();
  smaller.small_dimension = 768;
  CHECK(flaw_of(smaller) != nullptr);
  lhe::Parameters quieter = lhe::default_parameters();
  quieter.small_log2_sigma = -15.7;
  REQUIRE(is_secure(quieter.small_dimension, quieter.small_log2_sigma, 32));  // as a binary key
  CHECK(flaw_of(quieter) != nullptr);
}

TEST_CASE("a block-binary key's blocks are uniform over their four patterns, and its weight is bounded") {
  constexpr size_t kKeys = 200, kSize = lhe::kBlockKeyDimension;
  std::array<int, 8> patterns = {};
  for (size_t number = 0; number < kKeys; ++number) {
    const auto key = keys().secret.derive(std::to_string(number), kSize, Distribution::BlockBinary);
    CHECK(std::ranges::count(key, 1) <= 229);
    for (size_t at = 0; at < kSize; at += kKeyBlock)
      ++patterns.at(key[at] + 2 * key[at + 1] + 4 * key[at + 2]);
  }
  for (const int pattern : {0, 1, 2, 4}) CHECK(std::abs(patterns[pattern] - 14400) < 700);
  for (const int pattern : {3, 5, 6, 7}) CHECK(patterns[pattern] == 0);
}

TEST_CASE("noise is Gaussian with fair low bits, however wide") {
  Sampler sampler;
  for (const double sigma : {0x1p-48, 0x1p-33, 0x1p-15, 0x1p-6}) {
    NoiseAudit audit(0x1p-64);
    for (int i = 0; i < 100000; ++i) audit.add(static_cast<int64_t>(sampler.noise(sigma)));
    audit.check("sampled noise", sigma * sigma, 12);
  }
  CHECK(Sampler().uniform() != Sampler().uniform());
}

TEST_CASE("secrets are uniform, and independent for each label, size and key") {
  constexpr size_t kSize = 30000;
  const SecretKey& secret = keys().secret;
  const auto ternary = secret.derive("a", kSize, Distribution::Ternary);
  const auto binary = secret.derive("a", kSize, Distribution::Binary);
  for (const int value : {-1, 0, 1}) CHECK(std::abs(std::ranges::count(ternary, value) - 10000) < 500);
  for (const int value : {0, 1}) CHECK(std::abs(std::ranges::count(binary, value) - 15000) < 520);
  CHECK(std::ranges::equal(binary, secret.derive("a", kSize, Distribution::Binary)));
  for (const auto& other :
       {secret.derive("b", kSize, Distribution::Binary), secret.derive("a", kSize + 1, Distribution::Binary),
        SecretKey::generate().derive("a", kSize, Distribution::Binary)}) {
    long equal = 0;
    for (size_t i = 0; i < kSize; ++i) equal += binary[i] == other[i];
    CHECK(std::abs(equal - 15000) < 520);
  }
  static_assert(!std::is_copy_constructible_v<SecretKey> && !std::is_copy_constructible_v<Guarded<int8_t>>);
}

TEST_CASE("every part of a server key has its full noise and masks of its own") {
  ServerKeyAudit().check_all();
}

TEST_CASE("a public key has its full noise") {
  NoiseAudit audit(0x1p-64);
  std::set<uint64_t> masks;
  for (int i = 0; i < 16; ++i) {
    const std::vector<uint64_t> rows = PublicKey::generate(keys().secret).rows();
    for (size_t at = 0; at < rows.size(); at += kRing.words()) {
      CHECK(masks.insert(rows[at]).second);
      for (const uint64_t noise : exact_phase({&rows[at], kRing.words()}))
        audit.add(static_cast<int64_t>(noise));
    }
  }
  audit.check("noise in the public key", ring_variance(), 12);
}

TEST_CASE("an encryption under the public key draws new noise for every polynomial, and a new combination") {
  const double sigma = std::sqrt(ring_variance());
  const std::vector<uint64_t> rows = keys().public_key.rows();
  const std::vector<uint64_t> no_rows(rows.size());
  Sampler sampler;
  std::vector<NoiseAudit> parts(kRing.polynomials(), NoiseAudit(0x1p-64));
  Spread whole;
  for (int i = 0; i < 16; ++i) {
    std::vector<uint64_t> bare(kRing.words()), real(kRing.words());
    encrypt_with_zeros(kRing, no_rows, bare, sigma, sampler);  // leaves the noise alone
    for (size_t j = 0; j < bare.size(); ++j) parts[j / kRing.degree].add(static_cast<int64_t>(bare[j]));
    encrypt_with_zeros(kRing, rows, real, sigma, sampler);
    for (const uint64_t noise : exact_phase(real)) whole.add(to_real(noise));
  }
  for (const NoiseAudit& part : parts) part.check("noise in one polynomial", ring_variance(), 12);
  check_ratio("an encryption under the public key", whole.variance(),
              stage_noise(lhe::default_parameters()).public_key, 0.85, 1.15);
}

TEST_CASE("no two ciphertexts of bundles share a mask") {
  const std::vector<uint8_t> zeros(1024);
  std::set<std::array<int16_t, 6>> masks;  // to the precision of a page
  Buffer<lhe::Leaf> leaf(1);
  for (int i = 0; i < 4; ++i) {
    const auto bundle = i % 2 == 0 ? lhe::Bundle::encrypt(keys().secret, zeros)
                                   : lhe::Bundle::encrypt(keys().public_key, zeros);
    for (size_t index = 0; index < 4 + 32; ++index) {
      index < 4 ? bundle.page(index, leaf[0]) : bundle.block(index - 4, leaf[0]);
      for (size_t at = 0; at < kRing.dimension(); at += kRing.degree) {
        std::array<int16_t, 6> start;
        std::transform(&leaf[0].coefficients[at], &leaf[0].coefficients[at + 6], start.begin(),
                       to_word<uint16_t>);
        masks.insert(start);
      }
    }
  }
  CHECK(masks.size() == 4 * 36 * kRing.rank);
}

// A block keeps 32 bits of its body, far fewer than reach down to the noise. The noise still shows: it moves
// a body across a rounding boundary with probability E|noise| / step.
TEST_CASE("a bundle under the secret key has its full noise") {
  constexpr size_t kBlocks = 6000;
  const auto bundle = lhe::Bundle::encrypt(keys().secret, std::vector<uint8_t>(kBlocks * lhe::kBlockBytes));
  Buffer<lhe::Leaf> leaf(1);
  double crossings = 0;
  for (size_t index = 0; index < kBlocks; ++index) {
    bundle.block(index, leaf[0]);
    for (const double error : phase_of(leaf[0])) crossings += std::abs(error) > 0x1p-33;
  }
  const double expected = kBlocks * kRing.degree * std::sqrt(2 / std::numbers::pi * ring_variance()) * 0x1p32;
  check_ratio("bodies that noise rounds the other way", crossings, expected, 0.4, 1.8);
}

}  // namespace lutra::runtime::test
