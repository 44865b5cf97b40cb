#include <fmt/core.h>

#include "tests/api/support.h"

namespace lutra::test {
namespace {

/// What a program that gives back its one input `v` prints, or else its complaint.
std::string echo(std::string_view declaration, std::initializer_list<std::string_view> assignments) {
  try {
    return simulated(Program::assemble(fmt::format(".state {}", declaration)), values_of(assignments),
                     Format::Text);
  } catch (const ValueError& error) {
    return error.what();
  }
}

const Program& patients() {
  static const Program program =
      Program::assemble(".state u16 weight\n.state i8 v[2]\n.state q8.8 x\n.public u8 n");
  return program;
}

constexpr std::string_view kTwoPatients =
    "{\"weight\": 1200, \"v\": [3, -4], \"x\": 0.75}\n{\"weight\": 7, \"v\": [0, 1], \"x\": -12.125}\n";

std::string from_file(const std::string& name, std::string_view contents) {
  const Scratch scratch;
  try {
    return simulated(patients(), Values().set("n", 1).add_file(scratch.write(name, contents)));
  } catch (const ValueError& error) {
    return error.what();
  }
}

TEST_CASE("every form of value is read") {
  CHECK(echo("u8 v", {"v=255"}) == "v = 255\n");
  CHECK(echo("u8 v", {"v=042"}) == "v = 42\n");
  CHECK(echo("u8 v[4]", {"v=0x2a, 0b11,+5,1e2"}) == "v = 42, 3, 5, 100\n");
  CHECK(echo("i8 v[3]", {"v=-128,127,-0"}) == "v = -128, 127, 0\n");
  CHECK(echo("i16 v[2]", {"v[1]=-32768", "v[0]=-0x10"}) == "v = -16, -32768\n");
  CHECK(echo("u8 v[3]", {"v=hex:00Ff10"}) == "v = 0, 255, 16\n");
  CHECK(echo("i16 v[2]", {"v=hex:0102ffff"}) == "v = 258, -1\n");
  CHECK(echo("u8 v[5]", {"v=text:a,= "}) == "v = 97, 44, 61, 32, 0\n");
  CHECK(echo("q8.8 v[4]", {"v=0.75,-128,127.996,0.1"}) == "v = 0.75, -128, 127.99609375, 0.1015625\n");
  CHECK(echo("q8.8 v[3]", {"v=0.001953125,-0.001953125,-0.001"}) == "v = 0.00390625, -0.00390625, 0\n");
}

TEST_CASE("every q8.8 value is printed exactly") {
  const Program program = Program::assemble(".state q8.8 v[65536]");
  std::vector<double> all;
  std::string expected = "v = ";
  for (int raw = -32768; raw < 32768; ++raw) {
    all.push_back(raw / 256.0);
    std::string digits = fmt::format("{:.8f}", all.back());
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.ends_with('.')) digits.pop_back();
    expected += digits + (raw < 32767 ? ", " : "\n");
  }
  CHECK((simulated(program, Values().set("v", all), Format::Text) == expected));
}

TEST_CASE("a bad value is named, and nothing wraps") {
  check_has(echo("u8 v", {"v=256"}), "v: 256 is out of range for u8 (0 to 255)");
  check_has(echo("u8 v", {"v=-1"}), "out of range");
  check_has(echo("i8 v", {"v=0xff"}), "out of range");
  check_has(echo("u16 v", {"v=18446744073709551617"}), "out of range");
  check_has(echo("q8.8 v", {"v=127.999"}), "out of range");
  check_has(echo("u8 v[2]", {"v=1,300"}), "v: element 1: 300");
  check_has(echo("u8 v", {"v=1.5"}), "not a whole number");
  for (const char* bad : {"v=nan", "v=inf", "v=1x", "v=--1", "v=0x", "v=0x-1", "v=1 2"}) {
    check_has(echo("q8.8 v", {bad}), "not a plain number");
  }
  check_has(echo("u8 v[2]", {"v=1,"}), "a number is missing");
  check_has(echo("u8 v[2]", {"v=1,2,3"}), "expected 2 values, but got 3");
  check_has(echo("u16 v[2]", {"v=hex:0001"}), "expected 8 hex digits");
  check_has(echo("u8 v", {"v=hex:-1"}), "not hexadecimal");
  check_has(echo("u8 v[2]", {"v=text:abc"}), "only 2 fit");
  check_has(echo("u8 v[2]", {"v[2]=1"}), "v[2] is out of range");
  check_has(echo("u8 v", {"v[0]=1"}), "not an array");
  check_has(echo("u8 v[2]", {"v=1,2", "v[1]=2"}), "v[1] is given more than once");
  check_has(echo("u8 v[3]", {"v[1]=2"}), "missing a value for v[0], v[2]");
  check_has(echo("u8 v", {"V=1"}), "unknown input 'V'");
  check_has(echo("u8 v", {"v"}), "name=value");
}

TEST_CASE("JSON as people save it") {
  const std::string first = R"({"weight": 1200, "v": [3, -4], "x": 0.75})";
  const std::string second = R"({"x": -1.2125e1, "v[1]": 1.0, "v[0]": "0", "weight": "hex:0007"})";
  for (const std::string& text :
       {fmt::format("{}\n{}", first, second), fmt::format("[{},\n{}]\n", first, second),
        fmt::format("\xef\xbb\xbf// note\r\n{}\r\n  \r\n{}\r\n\r\n", first, second)}) {
    CHECK(from_file("a.json", text) == kTwoPatients);
  }
  check_has(from_file("a.json", first + "\n{\"weight\": 1, \"weight\": 1}"),
            "a.json:2: weight is given more than once");
  check_has(from_file("a.json", first + "\n{\"weight\": 1}"), "a.json:2: missing a value for v, x");
  check_has(from_file("a.json", "{\"n\": 1}"), "n is given more than once");
  check_has(from_file("a.json", "{\"id\": 1}"), "missing a value for weight");
  check_has(from_file("a.json", "{\"x\": null}"), "null marks a gap");
  check_has(from_file("a.json", "{\"v\": [[1]]}"), "nested");
  check_has(from_file("a.json", "{\"x\": 1,\n}"), "a.json:2: invalid JSON");
  check_has(from_file("a.json", "[" + first), "invalid JSON");
  check_has(from_file("a.json", "[" + first + "] 1"), "more follows");
  check_has(from_file("a.json", "[1, 2]"), "expected a record");
  check_has(from_file("a.json", "[]"), "no records");
  check_has(from_file("a.json", " \n"), "empty");
}

TEST_CASE("CSV as people save it") {
  for (const char* text : {
           "weight,v[0],v[1],x\n1200,3,-4,0.75\n7,0,1,-12.125",
           "\xef\xbb\xbfweight,v[0],v[1],x\r\n1200,3,-4,0.75\r\n\r\n7,0,1,-12.125\r\n,,,\r\n",
           "weight,v[0],v[1],x\r1200,3,-4,0.75\r7,0,1,-12.125\r",
           "sep=;\nWeight;V[0];V[1];X;\n1200;3;-4;0,75;\n7;0;1;-12,125;\n",
           "x\tv\tweight\n0.75\t3,-4\t1200\n-12.125\thex:0001\t7.0\n",
           "Ward \"B\", weight\n\n,\"weight\" , v ,x\n0, \"1200\", \"3,-4\",\"0,75\"\n1,7,\"0,1\",-12.125\n",
           "note,weight,v[0],v[1],x\n\"a,\n\"\"b\"\"\",1200,3,-4,0.75\n5\" tall,7,0,1,-12.125\n",
       }) {
    CHECK(from_file("a.csv", text) == kTwoPatients);
  }
  const Scratch scratch;
  CHECK(simulated(Program::assemble(".state q8.8 x"),
                  Values().add_file(scratch.write("x.csv", "x\n0,5\n2\n")), Format::Csv) == "x\n0.5\n2\n");
}

TEST_CASE("an ambiguous or bad cell is named by its row and column") {
  const auto with_row = [](const char* row) {
    return from_file("a.csv", fmt::format("weight,v[0],v[1],x\r\n\r\n{}\r\n", row));
  };
  check_has(with_row("1.000,3,4,1"),
            "a.csv: row 3, column 1: weight: '1.000' may hold a thousands separator");
  check_has(with_row("\"65,000\",3,4,1"), "thousands");
  check_has(with_row("1,3,4,\"1,250\""), "row 3, column 4");
  check_has(with_row("1,3,4,0,75"), "row 3, column 5: '75' is under no heading");
  check_has(with_row("1,,4,1"), "row 3, column 2: v[0]: the cell is empty");
  check_has(with_row("1,3,4"), "column 4: x: the cell is empty");
  check_has(with_row("1,3,4,n/a"), "'n/a' is not a plain number");
  check_has(with_row("1,3,4,\"1"), "never closed");
  check_has(from_file("a.csv", "name,weight,v,x\n\"Al,1,hex:0000,1\n\"Bo\",2,hex:0000,2\n"),
            "row 2: a quote is never closed");
  check_has(from_file("a.csv", "weight,v[0],x\n1,2,3\n"), "missing a value for v[1]");
  check_has(from_file("a.csv", "weight,Weight\n1,2\n"), "more than once");
  check_has(from_file("a.csv", "weight,v[0],v[1],x\n"), "no records");
  check_has(from_file("a.csv", "1,2,3,4\n"), "no CSV header");
  check_has(from_file("a.csv", std::string_view("w\0e\0", 4)), "UTF-8");
}

TEST_CASE("a row of empty cells is never dropped without a word") {
  const Scratch scratch;
  std::string warnings;
  const Machine noting({.warn = [&](std::string_view text) { warnings += text; }});
  const auto read = [&](const char* source, const char* table) {
    noting.simulate(Program::assemble(source), Values().add_file(scratch.write("a.csv", table)),
                    [](const Outcome&) {});
  };
  check_has(message_of<ValueError>([&] { read(".state u8 x", "x\n1\n\"\"\n3\n"); }),
            "row 3, column 1: x: the cell is empty");
  read(".state u8 x", "x\n1\n3\n\n");
  CHECK(warnings.empty());
  read(".state u8 x, y", "x,y\n1,2\n,\n3,4\n");
  check_has(warnings, "row 3: warning: passing over this row of empty cells");
}

TEST_CASE("a cell is quoted as it was written") {
  check_has(from_file("a.csv", "weight,v,x\n\"$42,338.00 or so\",hex:0000,1\n"), "'$42,338.00 or so'");
}

TEST_CASE("records and long rows are read across blocks of the file") {
  const Scratch scratch;
  const Program program = Program::assemble(".state u16 n");
  std::string csv = "note,n\r\n";
  std::string json;
  std::string expected = "n\n";
  for (int n = 0; n < 3000; ++n) {
    const std::string padding(n == 7 ? 200'000 : n % 97, ' ');
    csv += fmt::format("\"a{}b\",{}\r\n", padding, n);
    json += fmt::format("// {0}\n{0}{{\"n\": {1}}}\n", padding, n);
    expected += fmt::format("{}\n", n);
  }
  CHECK((simulated(program, Values().add_file(scratch.write("a.csv", csv)), Format::Csv) == expected));
  CHECK((simulated(program, Values().add_file(scratch.write("a.json", json)), Format::Csv) == expected));
  check_has(message_of<ValueError>(
                [&] { simulated(program, Values().add_file(scratch.write("b.json", json + "x"))); }),
            "b.json:6001:");
}

TEST_CASE("sources of clear records pair by position") {
  const Program program = Program::assemble(".state u8 a, b, c");
  const auto counting = [](const char* name) {
    return [name](uint64_t record) { return Record{{name, std::to_string(record)}}; };
  };
  CHECK(
      simulated(
          program,
          Values().add_records(2, counting("a")).add_records(1, counting("b")).add_records(2, counting("c")),
          Format::Csv) == "a,b,c\n0,0,0\n1,0,1\n");
  check_has(message_of<ValueError>([&] {
              simulated(program, Values().add_records(2, counting("a")).add_records(3, counting("b")));
            }),
            "has 3 records");
}

}  // namespace
}  // namespace lutra::test
