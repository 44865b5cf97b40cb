#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "runtime/lhe/noise.h"
#include "runtime/toolkit/lhe_search.h"
#include "tests/cli/shell.h"

namespace lutra::test {
namespace {

namespace lhe = runtime::lhe;
using runtime::toolkit::cheapest_parameters;
using runtime::toolkit::depth_of;
using runtime::toolkit::refresh_seconds;

constexpr std::string_view kAesKey = "2b7e151628aed2a6abf7158809cf4f3c";

double json_number(const std::string& json, std::string_view name) {
  const std::string label = fmt::format("\"{}\":", name);
  REQUIRE_MESSAGE(json.find(label) != std::string::npos, json);
  return std::stod(json.substr(json.find(label) + label.size()));
}

/// Leaves `length` bytes in data.enc, and gives the options for them and what a result should print.
std::pair<std::string, std::string> encrypt_with_openssl(const Shell& shell, size_t length,
                                                         std::string_view iv) {
  std::vector<uint8_t> plain(length);
  for (size_t i = 0; i < length; ++i) plain[i] = 37 * i + 11;
  shell.write("data", std::string(plain.begin(), plain.end()));
  shell.ok(fmt::format("openssl enc -aes-128-ctr -K {} -iv {} -in data -out data.enc", kAesKey, iv));
  return {fmt::format("-D N={} iv=hex:{} data=hex:$(od -An -v -tx1 data.enc | tr -d ' \\n')", length, iv),
          fmt::format("values = {}\n", fmt::join(plain, ", "))};
}

TEST_CASE("the search meets its goal, and asks more time for a harder one") {
  double seconds = 0;
  for (const auto& [failure, depth] :
       {std::pair{-40.0, 132U}, {-128.0, depth_of(lhe::default_parameters())}, {-140.0, 2000U}}) {
    const auto found = cheapest_parameters(failure, depth);
    REQUIRE(found.has_value());
    CHECK(lhe::flaw_of(*found) == nullptr);
    const lhe::NoiseModel model = lhe::noise_model(*found);
    CHECK(model.log2_failure(depth * model.cmux) <= failure + 1e-3);
    CHECK(refresh_seconds(*found) > seconds);
    seconds = refresh_seconds(*found);
    if (failure == lhe::kLog2Failure) CHECK(seconds <= refresh_seconds(lhe::default_parameters()));
  }
}

TEST_CASE("keys from a weaker search come with a warning, work, and report their own failure rate") {
  const Shell shell;
  shell.ok("lutra params --search --failure 2^-40 --depth 132 > weak.json");
  const Reply keygen = shell("lutra keygen --params weak.json -o keys");
  CHECK(keygen.status == 0);
  check_has(keygen.err, "WEAKER THAN THE DEFAULT");
  check_has(shell.ok("lutra inspect keys/public.key"), "2^-40.0");
  shell.write(
      "p.lasm",
      ".input u16 a, b\n.output u16 y\nld w0, a\nld w1, b\nmul w0, w0, w1\ndiv w0, w0, 7\nst y, w0\n");
  CHECK(shell.ok("lutra encrypt p.lasm --key keys/public.key a=123 b=456 -o in.ct\n"
                 "lutra run p.lasm --key keys/server.key in.ct -o out.ct --stats stats.json\n"
                 "lutra decrypt --key keys/secret.key out.ct") == "y = 8012\n");
  const double failure = json_number(shell.read("stats.json"), "log2_failure");
  CHECK(failure > -128);
  CHECK(failure < -40 + std::log2(json_number(shell.read("stats.json"), "blind_rotations")));
  CHECK(json_number(shell.ok("lutra cost p.lasm --params weak.json --json"), "log2_failure") ==
        doctest::Approx(failure));

  shell.ok("lutra params --search --failure 1e-40 > strong.json");
  CHECK(shell("lutra cost p.lasm --params strong.json").err.empty());
  shell.refuses("lutra keygen --params strong.json --backend lhe -o keys", "with other parameters");
  const auto edited = [](std::string_view name, std::string_view value) {
    return fmt::format(R"(lutra keygen -o new --params <(sed -E 's/"{0}":[^,]*/"{0}":{1}/' strong.json))",
                       name, value);
  };
  shell.refuses(edited("small_log2_sigma", "-20"), "too small for 128-bit security");
  shell.refuses(edited("log2_failure_bound", "-300"), "too large for the failure rate");
  shell.refuses(edited("trace_levels", "2.5"), "trace_levels is not a 32-bit count");
  shell.refuses(edited("trace_base", "null"), "trace_base is missing");
  const Reply coarse = shell(edited("selector_base", "15") + " --backend tree-bml");
  CHECK(coarse.status == 1);
  check_has(coarse.err, "too coarse or too noisy");
  shell.refuses("lutra keygen -o new --params p.lasm", "not the one JSON object");
}

TEST_CASE("the search refuses goals that make no sense") {
  const Shell shell;
  shell.refuses("lutra params --search --depth 131", "at least 132");
  shell.refuses("lutra params --search --depth 2000000000", "no secure parameters");
  shell.refuses("lutra params --search --failure 0.01", "between 2^-512 and 2^-20");
  shell.refuses("lutra params --search --failure 40", "not a probability", 2);
  shell.refuses("lutra params --depth 200", "--search", 2);
}

TEST_CASE("counter mode undoes OpenSSL's, for any length and across the counter's carries") {
  const Shell shell;
  for (const auto& [length, iv] : {std::pair{1, "000102030405060708090a0b0c0d0e0f"},
                                   {33, "0001020304050607ffffffffffffffff"},
                                   {300, "fffffffffffffffffffffffffffffffd"}}) {
    const auto [options, expected] = encrypt_with_openssl(shell, length, iv);
    CHECK(shell.ok(fmt::format("lutra sim '{}/programs/aes128_ctr.lasm' key=hex:{} {}", LUTRA_SOURCE_DIR,
                               kAesKey, options)) == expected);
  }
}

TEST_CASE("a transciphered result feeds another program" * doctest::test_suite("full")) {
  const Shell shell;
  const auto [options, expected] = encrypt_with_openssl(shell, 20, "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff");
  shell.ok(
      fmt::format("ln -s '{}/programs' programs\n"
                  "lutra keygen -o keys\n"
                  "lutra encrypt programs/aes128_ctr.lasm --key keys/public.key key=hex:{} -o key.ct\n"
                  "lutra run programs/aes128_ctr.lasm --key keys/server.key key.ct {} -o values.ct\n"
                  "lutra run programs/maximum.lasm -D N=20 --key keys/server.key values.ct -o result.ct",
                  LUTRA_SOURCE_DIR, kAesKey, options));
  CHECK(shell.ok("lutra decrypt --key keys/secret.key values.ct") == expected);
  CHECK(shell.ok("lutra decrypt --key keys/secret.key result.ct") ==
        shell.ok("lutra sim programs/maximum.lasm -D N=20 values=hex:$(od -An -v -tx1 data | tr -d ' \\n')"));
}

}  // namespace
}  // namespace lutra::test
