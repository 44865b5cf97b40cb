// Sealed programs as their users run them: encrypted, through the command.
#include "tests/cli/shell.h"

namespace lutra::test {
namespace {

/// A folder with keys, in which `run` and `decrypt` have theirs.
class Desk : public Shell {
 public:
  Desk() { ok("lutra keygen -o keys"); }

  static std::string run(std::string_view words) {
    return fmt::format("lutra run --key keys/server.key {}\n", words);
  }
  static std::string decrypt(std::string_view words) {
    return fmt::format("lutra decrypt --key keys/secret.key {}\n", words);
  }
  /// Makes NAME.sealed and NAME.ct from NAME.lasm.
  void prepare(std::string_view name, std::string_view values, std::string_view options = "") const {
    ok(
        fmt::format("lutra seal {0}.lasm --key keys/secret.key -o {0}.sealed {2}\n"
                    "lutra encrypt {0}.lasm --key keys/secret.key {1} -o {0}.ct",
                    name, values, options));
  }
};

const Desk& desk() {
  static const Desk shared;
  return shared;
}

/// Runs a sample for just the cycles that `sim --sealed` asks for.
void check_sample(const std::string& name, std::string_view values, std::string_view size_class = "tiny") {
  desk().write("sample.lasm", read_file(LUTRA_SOURCE_DIR "/programs/" + name + ".lasm"));
  const std::string option = fmt::format("--class {}", size_class);
  desk().prepare("sample", values, option);
  const Reply counted = desk()(fmt::format("lutra sim sample.lasm --sealed {} {}", option, values));
  check_has(counted.err, fmt::format("class {}", size_class));
  const int cycles = std::stoi(counted.err.substr(counted.err.find_first_of("0123456789")));
  const std::string found =
      desk().ok(Desk::run(fmt::format("sample.sealed sample.ct --cycles {} -o sample.out", cycles)) +
                Desk::decrypt("sample.out"));
  CHECK(!found.empty());
  CHECK(found == counted.out);
  CHECK(found == desk().ok(fmt::format("lutra sim sample.lasm {}", values)));
}

}  // namespace

TEST_CASE("a sealed program takes wide values and their notation, and an .inout that is not given") {
  const Desk& at = desk();
  at.write("wide.lasm", ".input u32 a\n.inout u32 b\n.scale b, 0.01\n.reg u32 x\nld x, a\nst b, x\n");
  at.prepare("wide", "a=4000000001");
  CHECK(at.ok(Desk::run("wide.sealed wide.ct --cycles 8 -o wide.out") + Desk::decrypt("wide.out")) ==
        "b = 40000000.01\n");
}

TEST_CASE("a sealed run says that it has not finished, and goes on from its result") {
  const Desk& at = desk();
  at.write("pick.lasm",
           ".input u8 v[3]\n.public u8 i\n.output u8 x\nld r0, i\nld r1, v[r0]\nassert r1\nst x, r1\n");
  at.write("next.lasm", ".input u8 x\n.output u8 y\nld r0, x\nst y, r0\n");
  at.prepare("pick", "v=0,77,5");
  const Reply counted = at("lutra sim pick.lasm --sealed v=0,77,5 i=1");
  CHECK(counted.out == "x = 77\n");
  CHECK(counted.err == "sealed in class tiny, it needs 5 cycles\n");

  // It stops between an address and its use, so the pointer must be saved too.
  at.ok(Desk::run("pick.sealed pick.ct i=1 --cycles 2 -o early.ct") +
        Desk::run("next.lasm early.ct -o fed.ct"));
  at.refuses(Desk::decrypt("early.ct"), "has not finished", 3);
  at.refuses(Desk::decrypt("fed.ct"), "had not finished", 3);
  CHECK(at.ok(Desk::run("pick.sealed early.ct --cycles 3 -o late.ct") + Desk::decrypt("late.ct --json") +
              Desk::run("next.lasm late.ct -o fed.ct") + Desk::decrypt("fed.ct")) == "{\"x\": 77}\ny = 77\n");

  at.ok("lutra encrypt pick.sealed --key keys/public.key v=0,1,2 -o zero.ct\n" +
        Desk::run("pick.sealed zero.ct i=0 --cycles 5 -o fault.ct"));
  at.refuses(Desk::decrypt("fault.ct"), "faulted at line 6", 3);

  check_has(at.ok("lutra inspect pick.sealed --json"), R"("tiny")");
  at.ok("lutra seal pick.lasm --key keys/public.key -o other.sealed\nhead -c 9000 pick.sealed > cut.sealed");
  at.refuses(Desk::run("other.sealed early.ct i=1 --cycles 1 -o no.ct"), "from another sealed file");
  at.refuses(Desk::run("cut.sealed pick.ct i=1 --cycles 1 -o no.ct"), "cut.sealed");
  at.refuses(Desk::run("pick.sealed pick.ct i=1 -o no.ct"), "needs --cycles", 2);
  at.refuses(Desk::run("pick.lasm pick.ct i=1 --cycles 1 -o no.ct"), "goes with a sealed program");
  at.write("endless.lasm", ".input u8 a\nld r0, a\n1: rol r0, r0, 1\nbnz r0, 1b\n");
  at.refuses("lutra seal endless.lasm --key keys/secret.key -o no.sealed", "endless.lasm:");
}

TEST_CASE("a sealed program's state feeds a new run, a restart and a fold") {
  const Desk& at = desk();
  at.write("count.lasm", ".state u8 n\nld r0, n\nadd r0, r0, 2\nst n, r0\n");
  at.prepare("count", "n=5");
  CHECK(at.ok(Desk::run("count.sealed count.ct --cycles 3 -o n.ct") +
              Desk::run("count.sealed n.ct --cycles 1 -o n.ct") + Desk::decrypt("n.ct") +
              Desk::run("count.sealed n.ct --cycles 3 --restart -o n.ct") + Desk::decrypt("n.ct")) ==
        "n = 7\nn = 9\n");

  at.write("sum.lasm",
           ".state u8 n\n.input u8 a\nld r0, a\nbz r0, 1f\nld r1, n\nadd r1, r1, r0\nst n, r1\n1:\n");
  at.write("a.csv", "a\n30\n0\n");
  at.prepare("sum", "--partial --inputs a.csv");
  CHECK(at.ok(Desk::run("sum.sealed n.ct sum.ct --fold --cycles 5 -o total.ct") +
              Desk::decrypt("total.ct")) == "n = 39\n");
  // The last record finishes, but the first does not.
  at.ok(Desk::run("sum.sealed total.ct sum.ct --fold --cycles 2 -o short.ct"));
  at.refuses(Desk::decrypt("short.ct"), "has not finished", 3);
}

TEST_SUITE("full") {
  TEST_CASE("gcd, bubble sort and a decision tree run sealed") {
    check_sample("gcd", "a=252 b=105");
    check_sample("bubble_sort", "values=200,3,77,3,255");
    check_sample("decision_tree", "age=41 income=58 debt=12 missed=0");
  }

  TEST_CASE("every larger class runs encrypted") {
    check_sample("gcd", "a=144 b=233", "small");
    for (const char* size_class : {"medium", "large"}) check_sample("gcd", "a=200 b=123", size_class);
    check_sample("ballot", "tally=4,9,2,0 choice=1", "huge");
  }
}

}  // namespace lutra::test
