#include "lutra/debugger.h"
#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

TEST_CASE("the debugger steps by C lines, and prints C variables with their secrecy") {
  const Program program = compile(R"(struct point { int x, y; };
    static int square(const struct point *p) {
      return p->x * p->x;
    }
    int f(unsigned char n) {
      int total = 0;
      for (int i = 0; i < 2; i++) {
        struct point p = {n, i};
        total += square(&p);
      }
      return total;
    })");
  std::ostringstream out;
  Debugger debugger(program, values_of({"n=3"}), out);
  const auto type = [&](std::string_view command) {
    out.str("");
    debugger.execute(command);
    return out.str();
  };
  type("break 9");
  check_has(type("run"), "f at source.c:9");
  CHECK(type("print total") == "total = 0 (public)\n");
  check_has(type("step"), "return p->x * p->x;");
  CHECK(type("print p->x") == "p->x = 3 (secret)\n");
  CHECK(type("print p->y") == "p->y = 0 (public)\n");
  type("continue");
  CHECK(type("print total") == "total = 9 (secret)\n");
  CHECK(type("print i") == "i = 1 (public)\n");
  check_has(type("next"), "for (int i = 0;");
}

}  // namespace
}  // namespace lutra::test
