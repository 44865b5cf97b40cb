// One more term must not make a sum much dearer.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "tests/vm/support/harness.h"
#include "vm/plan/cost.h"

namespace lutra::vm::testing {
namespace {

constexpr unsigned kLongestProduct = 64, kMostFurtherRefreshes = 6;

struct DotProduct {
  unsigned element_bits, total_bits;
  bool is_signed, has_public_weights = false;

  /// As C has it: the elements are extended, and then multiplied.
  std::string source(unsigned length) const {
    std::mt19937_64 random(element_bits + total_bits);
    std::vector<uint64_t> weights(length);
    for (uint64_t& weight : weights) weight = random() & isa::all_ones(element_bits);
    return fmt::format(
        ".input u{0} u[{2}]\n{3}\n.output u{1} out\n.reg u{0} x, y\n.reg u{1} a, b, s\n"
        "1: ld x, u[r0]\nld y, v[r0]\n{4} a, x\n{4} b, y\nmul a, a, b\nadd s, s, a\n"
        "add r0, r0, 1\nblt r0, {2}, 1b\nst out, s",
        element_bits, total_bits, length,
        has_public_weights ? fmt::format(".const u{} v[] = {}", element_bits, fmt::join(weights, ", "))
                           : fmt::format(".input u{} v[{}]", element_bits, length),
        element_bits == total_bits ? "mov"
        : is_signed                ? "sext"
                                   : "zext");
  }

  /// Calls `check` with the work of each length and of the one before it.
  template <class Check>
  void for_each_length(const Check& check) const {
    Work before = Trial(source(1)).cost().total;
    for (unsigned length = 2; length <= kLongestProduct; ++length) {
      INFO(source(length));
      const Trial trial(source(length), length);
      const Work work = trial.cost().total;
      check(before, work);
      if (length % 10 == 1) CHECK(trial.run_clear() == trial.interpret());
      before = work;
    }
  }
};

void check_refreshes(const DotProduct& product) {
  product.for_each_length([](const Work& before, const Work& work) {
    CHECK(work.blind_rotations <= before.blind_rotations + kMostFurtherRefreshes);
  });
}

}  // namespace

TEST_CASE("one more product of secret bytes never adds more than six refreshes") {
  check_refreshes({8, 16, false});
  check_refreshes({8, 32, false});
  check_refreshes({8, 32, true});
}

// A total of fresh bits takes a refresh for each digit, in place of expansions that took as long.
TEST_CASE("one more public weight never adds more than the time of six refreshes") {
  for (const DotProduct product : {DotProduct{8, 32, false, true}, DotProduct{16, 64, true, true}}) {
    product.for_each_length([](const Work& before, const Work& work) {
      CHECK(work.seconds <= before.seconds + kMostFurtherRefreshes * refresh_seconds());
    });
  }
}

TEST_SUITE("full") {
  TEST_CASE("other dot products grow by six refreshes at most") {
    check_refreshes({8, 16, true});
    check_refreshes({8, 64, false});
    check_refreshes({8, 64, true});
    check_refreshes({16, 16, false});
    for (const bool is_signed : {false, true}) check_refreshes({8, 16, is_signed, true});
    check_refreshes({16, 16, false, true});
  }
}

}  // namespace lutra::vm::testing
