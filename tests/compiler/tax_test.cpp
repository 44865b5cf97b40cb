#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

/// In CMuxes.
double work_of(const Program& program) {
  constexpr double kCmuxesInRefresh = 400;
  const Statistics cost = machine().cost(program);
  return kCmuxesInRefresh * cost.blind_rotations + cost.cmuxes;
}

TEST_CASE("plain C with int costs little more than the assembly samples") {
  const std::pair<const char*, const char*> twins[] = {{"auction", R"(
        void auction(const uint16_t bids[8], uint16_t *price, uint8_t *winner) {
          int best = 0, leader = 0;
          for (int i = 0; i < 8; i++) {
            if (bids[i] > best) best = bids[i], leader = i;
          }
          *price = best;
          *winner = leader;
        })"},
                                                       {"hamming", R"(
        int hamming(const uint8_t a[8], const uint8_t b[8]) {
          int distance = 0;
          for (int i = 0; i < 8; i++) distance += __builtin_popcount(a[i] ^ b[i]);
          return distance;
        })"},
                                                       {"bubble_sort", R"(
        void sort(uint8_t values[5]) {
          for (int last = 4; last > 0; last--) {
            for (int i = 0; i < last; i++) {
              const int a = values[i], b = values[i + 1];
              if (a > b) values[i] = b, values[i + 1] = a;
            }
          }
        })"},
                                                       {"maximum", R"(
        int maximum(const uint8_t values[5]) {
          int largest = 0;
          for (int i = 0; i < 5; i++) {
            if (values[i] > largest) largest = values[i];
          }
          return largest;
        })"},
                                                       {"decision_tree", R"(
        int risk(uint8_t age, uint8_t income, uint8_t debt, uint8_t missed) {
          if (missed >= 3) return 2;
          if (income < 30) return debt < 5 ? 1 : 2;
          if (debt >= income) return 2;
          return age < 25 ? 1 : 0;
        })"},
                                                       {"gcd", R"(
        #include <lutra.h>
        int gcd(uint8_t first, uint8_t second) {
          int a = first, b = second;
          LUTRA_BOUND(12)
          while (b != 0) {
            const int rest = a % b;
            a = b;
            b = rest;
          }
          return a;
        })"}};
  for (const auto& [name, text] : twins) {
    const double in_assembly =
        work_of(Program::load(fmt::format(LUTRA_SOURCE_DIR "/programs/{}.lasm", name)));
    const double in_c = work_of(compile(fmt::format("#include <stdint.h>\n{}", text)));
    INFO(std::string(name));
    CHECK(in_c <= 1.2 * in_assembly);
  }
}

TEST_CASE("filling and moving from a secret place cost about as much as a selection for each element") {
  const auto work = [](std::string_view statement) {
    return work_of(compile(fmt::format(
        "#include <string.h>\nvoid f(unsigned short a[32], unsigned char k) {{ k &= 31; {}; }}", statement)));
  };
  const double selecting = work("for (int i = 0; i < 31; i++) a[i] = i >= k ? a[i + 1] : a[i]");
  for (const char* statement :
       {"memset(a + k, 0, (32 - k) * sizeof *a)", "memmove(a + k, a + k + 1, (31 - k) * sizeof *a)",
        "memmove(a + k + 1, a + k, (31 - k) * sizeof *a)"}) {
    INFO(std::string(statement));
    CHECK(work(statement) <= 4 * selecting);
  }
}

TEST_CASE("what C spells in several steps becomes one instruction") {
  const Scratch scratch;
  const std::string assembly = compile_to_assembly({scratch.write("idioms.c", R"(
    #include <stdint.h>
    void f(uint8_t a, uint8_t b, int16_t h, uint32_t x, uint8_t out[5], uint32_t *turned) {
      out[0] = a < b ? a : b;
      out[1] = a > b ? a - b : 0;
      out[2] = a + b > 255 ? 255 : a + b;
      out[3] = a * 3 + b;
      out[4] = a << 3 | a >> 5;
      *turned = (x >> 7 | x << 25) + (h < 0 ? -h : h);
    })")});
  for (const char* start :
       {"min f.t8", "subsat f.t8", "addsat f.t8", "mul f.t8", "rol f.t8", "rol f.t32", "abs f."})
    check_has(assembly, start);
  CHECK(assembly.find("\tmov") == std::string::npos);
  CHECK(assembly.find("\tb") == std::string::npos);
}

}  // namespace
}  // namespace lutra::test
