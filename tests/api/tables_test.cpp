#include <fmt/format.h>

#include "tests/api/support.h"

namespace lutra::test {
namespace {

/// Gives tables to a program that gives them back.
class TableDesk {
 public:
  explicit TableDesk(std::string_view source) : program(Program::assemble(source)) {}

  Values values(const std::string& name, std::string_view table) const {
    Values given;
    const std::string path = scratch.write(name, table);
    return (by_columns ? given.add_columns(path) : given.add_file(path)).set_table_options(options);
  }

  /// The rows that are printed, or else the complaint.
  std::string read(std::string_view table, const std::string& name = "a.csv") {
    std::string printed;
    warnings.clear();
    try {
      Machine({.warn = [&](std::string_view text) {
        warnings.append(text).append("\n");
      }}).simulate(program, values(name, table), [&](const Outcome& it) {
        printed += to_string(it, Format::Csv);
      });
    } catch (const ValueError& error) {
      return error.what();
    }
    return printed.substr(printed.find('\n') + 1);
  }

  Scratch scratch;
  Program program;
  TableOptions options;
  bool by_columns = false;
  std::string warnings;
};

TEST_CASE("money is read wherever it has one reading") {
  TableDesk desk(".state i64 loan\n.scale loan, 0.01");
  const auto cell = [&](std::string_view text) {
    return desk.read(fmt::format("id,loan\n1,\"{}\"\n", text));
  };
  for (const char* text : {"$1,263.50", "1.263,50 €", "1 263,5", "1\u00a0263.50", "1\u202f263,50\u00a0€",
                           "CHF 1'263.50", "+1263.5 USD", "1,2635e3"}) {
    CHECK_MESSAGE(cell(text) == "1263.5\n", text);
  }
  for (const char* text : {"\u22125", "-$5.00", "$-5", "($5.00)", "\u2212 5,0 €"})
    CHECK_MESSAGE(cell(text) == "-5\n", text);
  CHECK(cell("1,234,567") == "1234567\n");
  CHECK(cell("₹12,34,567.80") == "1234567.8\n");
  CHECK(cell("0,750") == "0.75\n");
  CHECK(cell("1.250") == "1.25\n");
  for (const char* text : {"1,200", "$1,200", "1.200 €"}) check_has(cell(text), "--decimal");
  for (const char* text : {"1,2,3", "12 34", "1,234 567", "$", "-(5)", "5 kg", "5%"})
    check_has(cell(text), fmt::format("'{}' is not a plain number", text));
  for (const char* table : {"loan;id\n1.200;1\n7,5;2\n", "loan;id\n7,5;1\n1.200;2\n"})
    check_has(desk.read(table), "--decimal");

  desk.options.skip_bad_rows = true;
  check_has(desk.read("id,loan\n1,5\n2,\"1,200\"\n"), "--decimal");
  desk.options = {.decimal = '.'};
  CHECK(cell("1,200") == "1200\n");
  check_has(cell("7,5"), "decimal mark is '.'");
  desk.options.decimal = ',';
  CHECK(cell("1,200") == "1.2\n");
  CHECK(cell("1.200") == "1200\n");
}

TEST_CASE("headings and keys match across case, spaces, hyphens and underscores") {
  TableDesk desk(".state u8 blood_pressure, heartRate");
  CHECK(desk.read("# Blood Pressure,heart-rate\n1,2\n") == "1,2\n");
  CHECK(desk.read("bloodpressure,blood_pressure,HEART_RATE\n9,1,2\n") == "1,2\n");
  const std::string warning = "warning: passing over columns that name no input: 'bloodpressure'";
  check_has(desk.warnings, warning);
  CHECK(desk.read(R"({"id": {"a": [[1], {}]}, "Blood Pressure": 1, "note": null, "HEARTRATE": 2})",
                  "a.json") == "1,2\n");
  check_has(desk.warnings, "warning: passing over columns that name no input: 'id', 'note'\n");

  TableDesk features(".state u8 x[2]\n.headings x, \"mean radius\", \"area [mm]\"");
  CHECK(features.read("Area [mm],class,Mean_Radius\n2,a,1\n") == "1,2\n");
  check_has(features.read("mean radius\n1\n"), "missing a value for x[1] ('area [mm]')");
}

TEST_CASE("gaps are filled, skipped or refused") {
  TableDesk desk(".state u8 id, glucose\n.state char name[4]");
  const std::string table = "id,name,glucose\n1,al,77\n2,,NA\n3,NA,\n4,d,?\n5,e,null\n6,f,NaN\n7,g,300\n";
  const std::string refusal = desk.read(table);
  for (const char* part : {"row 3, column 3: glucose: 'NA'", "5 more rows", "--missing", "--skip-bad-rows"})
    check_has(refusal, part);
  desk.options.skip_bad_rows = true;
  CHECK(desk.read(table) == "1,77,al\n");
  desk.options.missing = values_of({"Glucose=0"}).entries();
  CHECK(desk.read(table) == "1,77,al\n2,0,\n3,0,NA\n4,0,d\n5,0,e\n6,0,f\n");
  check_has(desk.warnings, "row 8, column 3: warning: skipping this row: glucose: 300 is out of range");
  CHECK(desk.read(
            R"([{"id": 1, "name": "a"}, {"id": [], "name": "b"}, {"id": 3, "glucose": null, "name": null}])",
            "a.json") == "1,0,a\n3,0,\n");
  check_has(desk.read("id,name\n1,a\n2,b\n"), "missing a value for glucose");
  check_has(desk.read("id,name,glucose\nx,a,1\ny,b,1\n"), "every row is bad");
  desk.options.missing = values_of({"sugar=0"}).entries();
  check_has(desk.read(table), "--missing: unknown input 'sugar'");
}

TEST_CASE("a bad row is dropped from every table that is paired with it") {
  TableDesk desk(".state u8 a, b");
  desk.options.skip_bad_rows = true;
  Values values = desk.values("a.csv", "a\n1\nNA\n3\n4\n");
  values.add_file(desk.scratch.write("b.csv", "b\n5\n6\n7\n?\n"));
  CHECK(simulated(desk.program, values, Format::Csv) == "a,b\n1,5\n3,7\n");
}

TEST_CASE("UTF-16 is read after its byte-order mark") {
  TableDesk desk(".state char s[4]");
  CHECK(desk.read(std::string_view("\xff\xfes\0\r\0\n\0\xe9\0", 10)) == "é\n");
  CHECK(desk.read(std::string_view("\xfe\xff\0s\0\n\0\xe9", 8)) == "é\n");
  check_has(desk.read(std::string_view("\xff\xfes\0\n", 5)), "cut short");
}

TEST_CASE("a table is read by columns") {
  TableDesk desk(".state u16 salary[3]\n.state char staff[3].name[4]");
  desk.by_columns = true;
  CHECK(desk.read("Name,Salary\nal,10\nbo,20\ncy,30\n") == "10,20,30,al,bo,cy\n");
  check_has(desk.read("name,salary\nal,10\nbo,20\n"), "it gives 2 rows, but the program takes u16 salary[3]");
  const std::string table = "name,salary\nal,10\nxx,NA\nbo,20\ncy,30\n";
  check_has(desk.read(table), "row 3, column 2: salary: 'NA'");
  desk.options.skip_bad_rows = true;
  CHECK(desk.read(table) == "10,20,30,al,bo,cy\n");
  check_has(desk.read(table + "di,40\n"), "it gives 4 rows");
}

TEST_CASE("results stand beside their own rows, and formulas stay text") {
  TableDesk desk(".state u8 n\n.state char s[8]");
  desk.options.skip_bad_rows = true;
  const std::string table = "Ward B\n\nn;s;note\n1;=1+1;-1,5\nNA;b;x\n3;c;@cmd\n";
  const Ciphertext inputs = encrypted(desk.program, desk.values("a.csv", table));
  const Ciphertext result = evaluated(desk.program, {inputs});
  Beside beside(desk.scratch.path("a.csv"), result);
  std::string printed;
  machine().decrypt(keys().secret_key, result,
                    [&](const Outcome& outcome) { printed += beside.row_of(outcome); });
  CHECK(printed == "n,s,note,n,s\n1,'=1+1,\"-1,5\",1,'=1+1\n3,c,'@cmd,3,c\n");
  check_has(message_of<ValueError>([&] { Beside(desk.scratch.write("b.csv", table + "4;d;y\n"), result); }),
            "it has 4 rows under its header, but the result comes from a table of 3");

  const Ciphertext numbers = encrypted(desk.program, desk.values("c.csv", "n\n1\nNA\n3\n"));
  const Ciphertext names = encrypted(desk.program, desk.values("d.csv", "s\nfar too long\nb\nc\n"));
  check_has(message_of<ValueError>([&] { evaluated(desk.program, {numbers, names}); }),
            "other rows were skipped");
}

}  // namespace
}  // namespace lutra::test
