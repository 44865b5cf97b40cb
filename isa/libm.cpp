#include "isa/libm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace lutra::isa {
namespace {

struct UnaryFunction {
  std::string_view name;
  float (*of_float)(float);
  double (*of_double)(double);
};

struct BinaryFunction {
  std::string_view name;
  float (*of_floats)(float, float);
  double (*of_doubles)(double, double);
};

constexpr auto kUnaryFunctions = std::to_array<UnaryFunction>(
    {{"acos", acosf, acos},      {"acosh", acoshf, acosh}, {"asin", asinf, asin},
     {"asinh", asinhf, asinh},   {"atan", atanf, atan},    {"atanh", atanhf, atanh},
     {"cbrt", cbrtf, cbrt},      {"cos", cosf, cos},       {"cosh", coshf, cosh},
     {"erf", erff, erf},         {"erfc", erfcf, erfc},    {"exp", expf, exp},
     {"exp2", exp2f, exp2},      {"expm1", expm1f, expm1}, {"lgamma", lgammaf, lgamma},
     {"log", logf, log},         {"log10", log10f, log10}, {"log1p", log1pf, log1p},
     {"log2", log2f, log2},      {"logb", logbf, logb},    {"sin", sinf, sin},
     {"sinh", sinhf, sinh},      {"tan", tanf, tan},       {"tanh", tanhf, tanh},
     {"tgamma", tgammaf, tgamma}});

constexpr auto kBinaryFunctions = std::to_array<BinaryFunction>({{"atan2", atan2f, atan2},
                                                                 {"fdim", fdimf, fdim},
                                                                 {"fmod", fmodf, fmod},
                                                                 {"hypot", hypotf, hypot},
                                                                 {"nextafter", nextafterf, nextafter},
                                                                 {"pow", powf, pow},
                                                                 {"remainder", remainderf, remainder}});

}  // namespace

unsigned libm_arity(std::string_view name) {
  return std::ranges::count(kUnaryFunctions, name, &UnaryFunction::name) +
         2 * std::ranges::count(kBinaryFunctions, name, &BinaryFunction::name);
}

uint64_t call_libm(std::string_view name, unsigned width, uint64_t a, uint64_t b) {
  const auto* unary = std::ranges::find(kUnaryFunctions, name, &UnaryFunction::name);
  const auto* binary = std::ranges::find(kBinaryFunctions, name, &BinaryFunction::name);
  const bool is_unary = unary != kUnaryFunctions.end();
  if (width == 32) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(a));
    const auto y = std::bit_cast<float>(static_cast<uint32_t>(b));
    return std::bit_cast<uint32_t>(is_unary ? unary->of_float(x) : binary->of_floats(x, y));
  }
  const auto x = std::bit_cast<double>(a);
  const auto y = std::bit_cast<double>(b);
  return std::bit_cast<uint64_t>(is_unary ? unary->of_double(x) : binary->of_doubles(x, y));
}

}  // namespace lutra::isa
