#include <fmt/format.h>

#include <random>

#include "tests/api/support.h"

namespace lutra::test {
namespace {

/// What a program that gives back its inputs prints, or else its complaint.
std::string given_back(std::string_view source, const Values& values, Format format = Format::Text) {
  try {
    return simulated(Program::assemble(source), values, format);
  } catch (const ValueError& error) {
    return error.what();
  }
}

std::string given_back(std::string_view source, std::initializer_list<std::string_view> assignments,
                       Format format = Format::Text) {
  return given_back(source, values_of(assignments), format);
}

Outcome only_outcome(const Program& program, const Values& values) {
  Outcome found;
  machine().simulate(program, values, [&](const Outcome& outcome) { found = outcome; });
  return found;
}

TEST_CASE("64-bit integers are exact in every form") {
  const Scratch scratch;
  constexpr std::string_view kSource = ".state u64 a\n.state i64 b";
  constexpr std::string_view kJson = "{\"a\": 18446744073709551615, \"b\": -9223372036854775807}\n";
  CHECK(given_back(kSource, {"a=18446744073709551615", "b=-9223372036854775807"}, Format::Json) == kJson);
  CHECK(given_back(kSource, {"a=0xffffffffffffffff", "b=-9.223372036854775807e18"}, Format::Json) == kJson);
  CHECK(given_back(kSource, Values().add_file(scratch.write("a.json", kJson)), Format::Json) == kJson);
  const Values exact = Values().set("a", UINT64_MAX).set("b", -INT64_MAX);
  const Outcome outcome = only_outcome(Program::assemble(kSource), exact);
  CHECK(outcome.value("a").bits[0] == UINT64_MAX);
  CHECK(outcome.value("b").integer() == -INT64_MAX);
  CHECK(outcome.value("b").text() == "-9223372036854775807");
  check_has(given_back(kSource, {"a=18446744073709551616"}),
            "out of range for u64 (0 to 18446744073709551615)");
  check_has(given_back(kSource, {"b=9007199254740993.5"}), "not a whole number");
  check_has(given_back(kSource, {"b=1e99999999999999999999"}), "out of range");
  check_has(given_back(kSource, {"b=1e-99999999999999999999"}), "not a whole number");
}

TEST_CASE("code written for doubles keeps its meaning") {
  const Outcome outcome = only_outcome(Program::assemble(".state u8 v[2], n\n.state q8.8 x"),
                                       Values().set("v", {1, 2}).set("n", 3).set("x", 1));
  const auto& [field, elements] = outcome.outputs[0];
  CHECK(field.name == "v");
  CHECK(elements == std::vector<double>{1, 2});
  CHECK(to_string(outcome) == "v = 1, 2\nn = 3\nx = 1\n");
  CHECK(to_string(Outcome{.outputs = {{{"y", Type::Q8_8}, {-0.5}}}}) == "y = -0.5\n");
}

TEST_CASE("fixed point, floats, truth values and text") {
  CHECK(given_back(".state q32.32 x[2]", {"x=-2147483648,0.1"}) ==
        "x = -2147483648, 0.1000000000931322574615478515625\n");
  CHECK(given_back(".state q4.4 x", {"x=-0.03125"}) == "x = -0.0625\n");
  CHECK(given_back(".state f32 x[5]", {"x=0.1,16777217,1e-60,-Inf,NaN"}) ==
        "x = 0.1, 16777216, 0, -inf, nan\n");
  // Through a double this would be rounded twice, and down.
  CHECK(given_back(".state f32 x", {"x=16777217.00000000001"}) == "x = 16777218\n");
  check_has(given_back(".state f32 x", {"x=1e39"}), "out of range for f32");
  CHECK(given_back(".state bool b[6]", {"b=TRUE,false,Yes,no,1,0"}) ==
        "b = true, false, true, false, true, false\n");
  for (const char* bad : {"b=2", "b=hex:02", "b=maybe"})
    check_has(given_back(".state bool b", {bad}), "is not true, false");
  CHECK(given_back(".state char s[12]", {"s=text:1,\"é\""}, Format::Json) ==
        "{\"s\": \"text:1,\\\"é\\\"\"}\n");
  CHECK(given_back(".state char s[2], c, d", {"s=hex:00ff", "c=A", "d=66"}) ==
        "s = hex:00ff\nc = A\nd = B\n");
  check_has(given_back(".state char s[2]", {"s=abc"}), "the text has 3 bytes, but only 2 fit");
}

TEST_CASE("scales are exact, and clamps are counted once") {
  constexpr std::string_view kCents = ".state u64 v\n.scale v, 0.01";
  CHECK(given_back(kCents, {"v=184467440737095516.15"}) == "v = 184467440737095516.15\n");
  CHECK(given_back(kCents, {"v=1.005"}) == "v = 1.01\n");
  CHECK(given_back(kCents, Values().set("v", 1.005)) == "v = 1.01\n");
  CHECK(only_outcome(Program::assemble(kCents), values_of({"v=0.07"})).at("v")[0] == 0.07);
  CHECK(given_back(".state i8 v[2]\n.scale v, 10\n.scale v[1], 0.5, -40", {"v=-15,-39.3"}) ==
        "v = -20, -39.5\n");
  check_has(given_back(".state u8 v\n.scale v, 0.5, -40", {"v=88"}),
            "v: 88 is out of range for u8 (-40 to 87.5)");

  const Scratch scratch;
  std::vector<std::string> warnings;
  std::string printed;
  Machine({.warn = [&](std::string_view text) { warnings.emplace_back(text); }})
      .simulate(Program::assemble(".state u8 v, w\n.clamp v\n.clamp w"),
                values_of({"w=999"}).add_file(scratch.write("a.csv", "v\n-3\n7\n1e30\n")),
                [&](const Outcome& outcome) { printed += to_string(outcome, Format::Csv); });
  CHECK(printed == "v,w\n0,255\n7,255\n255,255\n");
  REQUIRE(warnings.size() == 1);
  check_has(warnings[0], "3 values of v, w were out of range");
}

TEST_CASE("labels are given in any case, and printed") {
  constexpr std::string_view kSource = ".state u8 v[3]\n.labels v, \"no\", \"mild, Émile\", \"3\"";
  CHECK(given_back(kSource, {"v=NO,\"MILD, émile\",7"}, Format::Json) ==
        "{\"v\": [\"no\", \"mild, Émile\", 7]}\n");
  check_has(given_back(kSource, {"v=no,no,severe"}), "element 2: 'severe' is none of its labels: 'no', ");
}

TEST_CASE("arrays of several dimensions, and structures") {
  const Scratch scratch;
  constexpr std::string_view kMatrix = ".state u8 m[2][3]";
  constexpr std::string_view kPrinted = "m = [[1, 2, 3], [4, 5, 6]]\n";
  CHECK(given_back(kMatrix, {"m=[[1,2,3],[4,5,6]]"}) == kPrinted);
  CHECK(given_back(kMatrix, {"m=1,2,3,4,5,6"}) == kPrinted);
  CHECK(given_back(kMatrix, {"m[0]=1,2,3", "m[1][0]=4", "m[1][2]=6", "m[1][1]=5"}) == kPrinted);
  check_has(given_back(kMatrix, {"m=[[1,2],[3,4],[5,6]]"}), "do not fit the shape of m[2][3]");
  check_has(given_back(kMatrix, {"m[0][3]=1"}), "m[0][3] is out of range");
  check_has(
      given_back(kMatrix, Values().add_file(scratch.write("m.json", R"({"m": [[1, 2], [3, 4, 5, 6]]})"))),
      "m[0]: expected 3 values, but got 2");

  constexpr std::string_view kOrders =
      ".state u16 orders[2].price\n.state char orders[2].who[4]\n.state bool shop.open";
  constexpr std::string_view kJson =
      R"({"orders": [{"price": 5, "who": "al"}, {"price": 7, "who": "bo"}], "shop": {"open": true}})"
      "\n";
  const Values typed =
      values_of({"orders.price=5,7", "orders[0].who=al", "orders[1].who=bo", "shop.open=yes"});
  CHECK(given_back(kOrders, typed, Format::Json) == kJson);
  CHECK(given_back(kOrders, Values().add_file(scratch.write("a.json", kJson)), Format::Csv) ==
        "orders[0].price,orders[0].who,orders[1].price,orders[1].who,shop.open\n5,al,7,bo,true\n");
}

TEST_CASE("whatever is printed reads back as the same bits") {
  const Scratch scratch;
  std::mt19937_64 random(1);
  for (const char* source :
       {".state u64 v[4]", ".state i32 v[2][2]", ".state q0.64 v[3]", ".state q24.8 v", ".state f32 v[9]",
        ".state f64 v[9]", ".state char v[3]", ".state char v", ".state char v[2][2]", ".state char v[2][1]",
        ".state i64 v[2]\n.scale v, 0.003, -7.25", ".state i16 v[2]\n.scale v, 1e-9",
        ".state u8 v[9]\n.labels v, \"2\", \"=a, \\\"b\\\"\", \"NA\" = 255"}) {
    CAPTURE(std::string(source));
    const Program program = Program::assemble(source);
    const Field field = program.outputs()[0];
    for (int trial = 0; trial < 60; ++trial) {
      // Bytes that make zeros, NaNs, signs, quotes and separators.
      constexpr std::array<uint8_t, 14> kBytes = {0, 0,   0xff, 0xff, 0x7f, 0x80, 1,
                                                  2, '"', ',',  '=',  '\'', ' ',  '\n'};
      std::string given = "v=hex:";
      for (unsigned byte = 0; byte < field.length * width_of(field.type) / 8; ++byte)
        given += fmt::format("{:02x}", trial % 3 == 0 ? random() % 256 : kBytes[random() % kBytes.size()]);
      CAPTURE(given);
      const Outcome first = only_outcome(program, values_of({given}));
      std::vector<Values> again = {
          values_of({"v=" + first.outputs[0].text()}),
          Values().add_file(scratch.write("a.json", to_string(first, Format::Json)))};
      // A row of nothing but blanks is no record.
      if (const std::string csv = to_string(first, Format::Csv);
          csv.find_first_not_of(",\" \n\t", csv.find('\n')) != csv.npos)
        again.push_back(Values().add_file(scratch.write("a.csv", csv)));
      for (const Values& values : again)
        CHECK(only_outcome(program, values).outputs[0].bits == first.outputs[0].bits);
    }
  }
}

TEST_CASE("a result carries its types and notation, and an optional input may be left out") {
  const Program program = Program::assemble(R"(
      .state u64 cents
      .state u8 grade
      .state char who[2][3]
      .inout i32 spare
      .scale cents, 0.01
      .labels grade, "no", "mild"
      st spare, -1)");
  const Ciphertext result = evaluated(
      program, {encrypted(program, values_of({"cents=184467440737095516.15", "grade=MILD", "who=al,bob"}))});
  CHECK(decrypted(result) ==
        R"({"cents": 184467440737095516.15, "grade": "mild", "who": ["al", "bob"], "spare": -1})"
        "\n");
  check_has(message_of<ValueError>([&] { evaluated(Program::assemble(".state u64 cents"), {result}); }),
            "cents with another scale");
}

}  // namespace
}  // namespace lutra::test
