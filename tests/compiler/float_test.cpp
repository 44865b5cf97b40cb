// The library's floating point against the hardware's, through the interpreter.

#include <bit>
#include <cmath>
#include <functional>
#include <random>

#include "tests/compiler/support.h"
#include "tests/vm/support/harness.h"

namespace lutra::test {
namespace {

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

template <class Real>
struct FloatOperation {
  const char* text;  ///< Of `a` and `b`, and of `n`, which has the bits of both.
  uint64_t (*native)(Real, Real, int64_t);
};

template <class Number>
uint64_t bits_of_result(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    return std::bit_cast<BitsOf<Number>>(number);
  } else {
    return static_cast<std::make_unsigned_t<decltype(+number)>>(+number);
  }
}

// One text serves both sides. Where C leaves a result open (which of two NaNs or zeros, or a conversion that
// does not fit), it keeps clear.
#define OPERATION(...)                                                                              \
  {#__VA_ARGS__, []([[maybe_unused]] Real a, [[maybe_unused]] Real b, [[maybe_unused]] int64_t n) { \
     return bits_of_result(__VA_ARGS__);                                                            \
   }}

template <class Real>
std::vector<FloatOperation<Real>> float_operations() {
  using namespace std;
  return {OPERATION(a + (isnan(a) ? 1 : b)),
          OPERATION(a - b),
          OPERATION(a * (isnan(a) ? 3 : b)),
          OPERATION(a / b),
          OPERATION(sqrt(a)),
          OPERATION(fabs(-a)),
          OPERATION(copysign(a, b)),
          OPERATION(isnan(a) ? Real(isnan(floor(a))) : floor(a)),
          OPERATION(isnan(a) ? Real(isnan(ceil(a))) : ceil(a)),
          OPERATION(isnan(a) ? Real(isnan(trunc(a))) : trunc(a)),
          OPERATION(isnan(a) ? Real(isnan(round(a))) : round(a)),
          OPERATION(isnan(a) ? Real(isnan(rint(a))) : rint(a)),
          OPERATION(a == b ? a : fmin(isnan(a) ? Real(NAN) : a, isnan(b) ? Real(NAN) : b)),
          OPERATION(a == b ? a : fmax(isnan(a) ? Real(NAN) : a, isnan(b) ? Real(NAN) : b)),
          OPERATION((a < b) | (a <= b) << 1 | (a > b) << 2 | (a >= b) << 3),
          OPERATION((a == b) | (a != b) << 1 | islessgreater(a, b) << 2 | isunordered(a, b) << 3),
          OPERATION(isnan(a) | isinf(a) << 1 | isfinite(a) << 2 | isnormal(a) << 3 | signbit(a) << 4 |
                    fpclassify(a) << 5),
          OPERATION(sizeof a == 4 ? bits_of_result(double(a)) : bits_of_result(float(a))),
          OPERATION(ldexp(a, n & 1 ? int(n >> 1) % 70 : int(n >> 1))),
          OPERATION([&] {
            int power = 0;
            const Real part = frexp(a, &power);
            return n & 1 ? part : Real(power);
          }()),
          OPERATION([&] {
            Real whole = 0;
            const Real part = modf(isnan(a) ? 1 : a, &whole);
            return n & 1 ? part : whole;
          }()),
          OPERATION(Real(n)),
          OPERATION(Real(uint64_t(n))),
          OPERATION(Real(int32_t(n))),
          OPERATION(Real(uint32_t(n))),
          OPERATION(a >= Real(-0x1p31) && a < Real(0x1p31) ? int32_t(a) : 0),
          OPERATION(a > -1 && a < Real(0x1p32) ? uint32_t(a) : 0),
          OPERATION(a >= Real(-0x1p63) && a < Real(0x1p63) ? int64_t(a) : 0),
          OPERATION(a > -1 && a < Real(0x1p64) ? uint64_t(a) : 0)};
}

constexpr size_t kFloatBatch = 1000;

template <class Real>
std::string float_program(size_t batch, const std::vector<FloatOperation<Real>>& operations) {
  std::string cases;
  for (size_t k = 0; k < operations.size(); ++k)
    cases += fmt::format("case {}: out[k] = bits_of_result({}); break;\n", k, operations[k].text);
  const Scratch scratch;
  return compile_to_assembly(
      {scratch.write("float.cpp", fmt::format(R"(
    #include <lutra.h>
    #include <math.h>
    #include <stdint.h>
    using Real = {0};
    static uint64_t bits_of_result(float x) {{ return __builtin_bit_cast(uint32_t, x); }}
    static uint64_t bits_of_result(double x) {{ return __builtin_bit_cast(uint64_t, x); }}
    template <class Integer> uint64_t bits_of_result(Integer n) {{ return sizeof n == 4 ? uint32_t(n) : uint64_t(n); }}
    void run(LUTRA_PUBLIC int operation, const Real as[{1}], const Real bs[{1}], const int64_t ns[{1}], LUTRA_OUTPUT uint64_t out[{1}]) {{
      for (int k = 0; k < {1}; ++k) {{
        const Real a = as[k], b = bs[k];
        const int64_t n = ns[k];
        switch (operation) {{ {2} }}
      }}
    }})",
                                              sizeof(Real) == 4 ? "float" : "double", batch, cases))});
}

/// Often a special exponent or one close to `near`, and a fraction with long runs of equal bits.
template <class Real>
uint64_t draw_float(std::mt19937_64& random, uint64_t near) {
  constexpr unsigned kFraction = std::numeric_limits<Real>::digits - 1, kWidth = 8 * sizeof(Real);
  constexpr uint64_t kTop = isa::all_ones(kWidth - 1 - kFraction);
  const uint64_t other = near >> kFraction;
  const std::array<uint64_t, 10> exponents = {random(),
                                              random(),
                                              0,
                                              kTop,
                                              random() % 3 - 2,
                                              other + random() % 3 - 1,
                                              other + random() % 128 - 64,
                                              kTop / 2 + random() % 70 - 3,
                                              kTop / 2 - other + random() % 64 - 60,
                                              other + kTop / 2 + random() % 64 - 4};
  const std::array<uint64_t, 8> fractions = {random(),
                                             random(),
                                             0,
                                             near + random() % 3 - 1,
                                             random() << random() % 64,
                                             ~(random() << random() % 64),
                                             random() >> random() % 64,
                                             (uint64_t{1} << random() % 64) - random() % 2};
  const uint64_t sign = random() % 2, exponent = exponents[random() % exponents.size()] & kTop;
  return sign << (kWidth - 1) | exponent << kFraction |
         (fractions[random() % fractions.size()] & isa::all_ones(kFraction));
}

enum class Way : uint8_t { Interpreted, Planned, Encrypted };

/// Tries `count` values on every `stride`th operation.
template <class Real>
void check_floats(Way way, size_t count, size_t stride = 1) {
  const auto operations = float_operations<Real>();
  const size_t batch = std::min(count, kFloatBatch);
  vm::testing::Trial trial(float_program(batch, operations));
  std::mt19937_64 random(sizeof(Real));
  for (size_t operation = 0; operation < operations.size(); operation += stride) {
    trial.set("operation", {operation});
    for (size_t done = 0; done < count; done += batch) {
      std::vector<uint64_t> as, bs, ns;
      for (size_t k = 0; k < batch; ++k) {
        as.push_back(draw_float<Real>(random, random()));
        bs.push_back(draw_float<Real>(random, as.back()));
        const uint64_t spread = random() << random() % 64;
        ns.push_back(static_cast<int64_t>(spread) >> random() % 64);
      }
      trial.set("as", as);
      trial.set("bs", bs);
      trial.set("ns", ns);
      const auto outcome = way == Way::Interpreted ? trial.interpret()
                           : way == Way::Planned   ? trial.run_clear()
                                                   : trial.run_encrypted();
      for (size_t k = 0; k < batch; ++k) {
        const auto real = [](uint64_t bits) { return std::bit_cast<Real>(static_cast<BitsOf<Real>>(bits)); };
        const uint64_t expected = operations[operation].native(real(as[k]), real(bs[k]), ns[k]),
                       got = outcome.outputs.at(0)[k];
        if (got == expected) continue;
        FAIL(fmt::format("{} of a={:#x} b={:#x} n={:#x} is {:#x}, not {:#x}", operations[operation].text,
                         as[k], bs[k], ns[k], got, expected));
      }
      CHECK(outcome.fault == 0);
    }
  }
}

TEST_CASE("floating point gives the hardware's bits") {
  check_floats<float>(Way::Interpreted, 5000);
  check_floats<double>(Way::Interpreted, 5000);
}

TEST_CASE("floating point gives the hardware's bits in plans, and encrypted") {
  check_floats<float>(Way::Planned, 1);
  check_floats<float>(Way::Encrypted, 1, 14);
}

TEST_CASE("floating point gives the hardware's bits on a million values" * doctest::test_suite("full")) {
  check_floats<float>(Way::Interpreted, 1'000'000);
  check_floats<double>(Way::Interpreted, 1'000'000);
}

TEST_CASE("every floating-point operation is right in plans, and encrypted" * doctest::test_suite("full")) {
  check_floats<float>(Way::Planned, 20);
  check_floats<double>(Way::Planned, 10);
  check_floats<float>(Way::Encrypted, 1);
  check_floats<double>(Way::Encrypted, 1);
}

}  // namespace
}  // namespace lutra::test
