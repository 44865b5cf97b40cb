#include <algorithm>
#include <map>
#include <set>

#include "runtime/core/torus.h"
#include "runtime/core/variance.h"
#include "runtime/trustees/noise.h"
#include "tests/trustees/support.h"

namespace lutra::test {
namespace {

using trustees::WidePolynomial;

trustees::WideDigit random_wide_digit() {
  trustees::WideDigit digit = {};
  runtime::expand_seed(runtime::fresh_seed(), 0, std::as_writable_bytes(std::span(&digit, 1)));
  return digit;
}

/// The sum of the different pieces that some trustees hold, and how many there are.
std::pair<WidePolynomial, size_t> pooled(const std::vector<trustees::Share>& shares,
                                         const std::vector<size_t>& some) {
  std::map<size_t, const WidePolynomial*> pieces;
  for (const size_t index : some) {
    const std::vector<size_t> held = trustees::pieces_of(shares[index].quorum(), shares[index].trustee());
    for (size_t i = 0; i < held.size(); ++i) pieces[held[i]] = &shares[index].piece(i);
  }
  WidePolynomial sum = {};
  for (const auto& [number, piece] : pieces) {
    for (size_t j = 0; j < sum.size(); ++j) sum[j] += (*piece)[j];
  }
  return {sum, pieces.size()};
}

std::vector<uint64_t> flooding_of(const trustees::Share& share, const trustees::WideDigit& digit) {
  const std::vector<trustees::WordPair> partials = share.decrypt_partly(digit);
  std::vector<uint64_t> noise;
  for (size_t index = 0; index < share.size(); ++index) {
    for (size_t bit = 0; bit < 2; ++bit) {
      noise.push_back(partials[index][bit] -
                      trustees::product_at(digit.mask, share.piece(index), trustees::kBitCoefficients[bit]));
    }
  }
  return noise;
}

TEST_CASE("a quorum holds every piece, and one trustee fewer lacks exactly one") {
  for (unsigned count = 2; count <= Quorum::kMostTrustees; ++count) {
    for (unsigned needed = 2; needed <= count; ++needed) {
      const Quorum quorum = {count, needed};
      for (const unsigned size : {needed - 1, needed}) {
        for (const auto& some : choices(count, size)) {
          std::set<size_t> held;
          for (const size_t index : some) {
            for (const size_t piece : trustees::pieces_of(quorum, index + 1)) held.insert(piece);
          }
          CHECK(held.size() + (needed - size) == trustees::count_pieces(quorum));
        }
      }
    }
  }
}

TEST_CASE("a quorum's pieces sum to the key, and those of one trustee fewer to nothing near it") {
  const std::vector<uint64_t> key = dealer().wide_words();
  for (const Quorum& quorum : kQuorums) {
    const auto shares = dealer().deal(quorum);
    CHECK(std::ranges::equal(pooled(shares, choices(quorum.trustees, quorum.needed).back()).first, key));
    for (const auto& some : choices(quorum.trustees, quorum.needed - 1)) {
      const WidePolynomial sum = pooled(shares, some).first;
      std::vector<double> distances(key.size());
      for (size_t j = 0; j < key.size(); ++j) distances[j] = runtime::to_real(sum[j] - key[j]);
      // As far as uniform words are.
      CHECK(std::abs(12 * mean_square(distances) - 1) < 0.1);
      CHECK(std::ranges::none_of(distances, [](double distance) { return std::abs(distance) < 0x1p-52; }));
    }
    for (const size_t index : {size_t{0}, shares.back().size() - 1})
      check_low_bits({shares.back().piece(index).begin(), shares.back().piece(index).end()}, 64);
  }
}

TEST_CASE("flooding is 2^40 times the old noise's bound, random in every bit, and never the same") {
  const trustees::Share share = std::move(dealer().deal({9, 5}).front());
  std::vector<trustees::WideDigit> digits(8);
  std::ranges::generate(digits, random_wide_digit);
  // The least changes to a ciphertext, in its mask and in each body.
  for (size_t i = 0; i < 8; ++i) {
    for (size_t change = 0; change < 3; ++change) {
      digits.push_back(digits[i]);
      ++(change == 2 ? digits.back().mask.back() : digits.back().bodies[change]);
    }
  }
  std::vector<uint64_t> words;
  for (const trustees::WideDigit& digit : digits)
    std::ranges::copy(flooding_of(share, digit), std::back_inserter(words));
  std::vector<double> noise(words.size());
  std::ranges::transform(words, noise.begin(), runtime::to_real<uint64_t>);

  const double width = std::ldexp(1, trustees::kFloodBits - 64);
  const double bound = trustees::wide_noise_bound(dealer().secret.parameters());
  check_figure("flooding", mean_square(noise), runtime::rounding_variance(2 * width), 0.08);
  CHECK(std::sqrt(mean_square(noise)) >= 0x1p40 * bound);
  CHECK(std::ranges::all_of(noise, [&](double value) { return std::abs(value) <= width; }));
  check_low_bits(words, 64);
  CHECK(std::set(words.begin(), words.end()).size() == words.size());
  CHECK((flooding_of(share, digits[0]) == flooding_of(share, digits[0])));
  CHECK((flooding_of(dealer().deal({9, 5}).front(), digits[0]) != flooding_of(share, digits[0])));
}

TEST_CASE("a digit opens through the most flooding that 126 pieces can draw, and not through more") {
  const uint64_t most = uint64_t{1} << trustees::kFloodBits;
  const trustees::WordPair bodies = {trustees::kQuarterTurn, -trustees::kQuarterTurn};
  for (const uint64_t noise : {most, -most}) {
    CHECK(trustees::open_digit(bodies, std::vector(126, trustees::WordPair{noise, noise})) == 1U);
    CHECK_FALSE(trustees::open_digit(bodies, std::vector(3, trustees::WordPair{0, 2 * noise})));
  }
}

}  // namespace
}  // namespace lutra::test
