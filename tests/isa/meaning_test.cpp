#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "isa/instructions.h"

namespace lutra::isa {
namespace {

struct Example {
  const char* name;
  std::array<int64_t, 3> arguments;
  int64_t result;
};

// Worked out from the language's definition; negative numbers stand for their two's complement.
// clang-format off
constexpr auto kExamples = std::to_array<Example>({
  {"mov16", {513}, 513}, {"not8", {0x0f}, 0xf0}, {"not16", {0}, 65535}, {"neg8", {1}, 255}, {"neg16", {0}, 0},
  {"abs8", {-5}, 5}, {"abs8", {-128}, 128}, {"abs16", {200}, 200}, {"abs16", {-32768}, 32768},
  {"relu8", {-1}, 0}, {"relu8", {127}, 127}, {"relu16", {255}, 255}, {"relu16", {-32768}, 0},
  {"popcnt8", {0xa7}, 5}, {"popcnt16", {65535}, 16}, {"clz8", {0}, 8}, {"clz8", {16}, 3}, {"clz16", {0}, 16}, {"clz16", {255}, 8},
  {"add8", {200, 100}, 44}, {"add16", {65535, 2}, 1}, {"sub8", {1, 2}, 255}, {"sub16", {256, 1}, 255},
  {"mul8", {20, 13}, 4}, {"mul16", {65535, 65535}, 1}, {"mulm8", {255, 255}, 254}, {"mulm16", {65535, 65535}, 65534},
  {"smulm8", {-1, 1}, -1}, {"smulm8", {-128, -128}, 64}, {"smulm16", {-32768, 32767}, -16384},
  {"addsat8", {200, 100}, 255}, {"addsat16", {200, 100}, 300}, {"subsat8", {3, 200}, 0}, {"subsat16", {65535, 1}, 65534},
  {"saddsat8", {100, 100}, 127}, {"saddsat8", {-100, -100}, -128}, {"saddsat16", {32767, -1}, 32766},
  {"ssubsat8", {0, -128}, 127}, {"ssubsat16", {-32768, 1}, -32768},
  {"carry8", {255, 1}, 1}, {"carry8", {254, 1}, 0}, {"carry16", {255, 1}, 0}, {"borrow8", {1, 2}, 1}, {"borrow16", {2, 2}, 0},
  {"div8", {200, 7}, 28}, {"div8", {5, 0}, 255}, {"div16", {5, 0}, 65535}, {"mod8", {200, 7}, 4}, {"mod16", {999, 0}, 999},
  {"sdiv8", {-7, 2}, -3}, {"sdiv8", {-7, 0}, -1}, {"sdiv8", {-128, -1}, -128}, {"sdiv16", {-32768, -1}, -32768},
  {"smod8", {-7, 2}, -1}, {"smod8", {7, -2}, 1}, {"smod8", {-7, 0}, -7}, {"smod16", {-32768, -1}, 0},
  {"div4_8", {100, 0x13}, 33}, {"div4_16", {100, 16}, 65535}, {"mod4_8", {100, 0xf7}, 2}, {"mod4_16", {1000, 32}, 1000},
  {"and8", {12, 10}, 8}, {"or8", {12, 10}, 14}, {"xor16", {0xff00, 0x0ff0}, 0xf0f0},
  {"min8", {200, 1}, 1}, {"max8", {200, 1}, 200}, {"smin8", {-56, 1}, -56}, {"smax16", {-1, 200}, 200},
  {"shl8", {0x81, 1}, 2}, {"shl8", {1, 8}, 0}, {"shl8.8.16", {1, 256}, 0}, {"shl16.16.8", {1, 15}, 32768},
  {"shr8", {0x80, 7}, 1}, {"shr16", {65535, 64}, 0}, {"sar8", {-128, 2}, -32}, {"sar8", {-128, 200}, -1}, {"sar16", {32767, 16}, 0},
  {"rol8", {0x81, 9}, 3}, {"rol16", {0x1234, 4}, 0x2341}, {"ror8.8.16", {0x81, 65535}, 3}, {"ror16", {0x1234, 16}, 0x1234},
  {"eq8", {4, 4}, 1}, {"eq8.16.16", {256, 0}, 0}, {"ne16.8.8", {4, 5}, 1},
  {"lt8", {1, 200}, 1}, {"lt8", {1, 1}, 0}, {"lte8", {1, 1}, 1}, {"lte8", {200, 1}, 0},
  {"gt8", {200, 1}, 1}, {"gt8", {1, 1}, 0}, {"gte8", {1, 1}, 1}, {"gte8", {1, 200}, 0},
  {"slt16.8.8", {-1, 1}, 1}, {"slt8.16.16", {255, 1}, 0}, {"slte8", {-1, -1}, 1}, {"slte8", {1, -1}, 0},
  {"sgt8", {1, -1}, 1}, {"sgt8", {1, 1}, 0}, {"sgte16", {-1, 0}, 0}, {"sgte16", {0, 0}, 1},
  {"csel8.16.8.8", {256, 1, 2}, 1}, {"csel8", {0, 1, 2}, 2}, {"cdup8", {2, 9}, 9}, {"cdup8", {0, 9}, 0},
  {"ncdup8", {2, 9}, 0}, {"ncdup16.8.16", {0, 999}, 999},
  {"zext16.8", {200}, 200}, {"sext16.8", {-56}, -56}, {"lo8.16", {0x1234}, 0x34}, {"hi8.16", {0x1234}, 0x12},
  {"pack16.8.8", {0x12, 0x34}, 0x1234}, {"mulw16.8.8", {255, 255}, 65025}, {"smulw16.8.8", {-128, 127}, -16256},
  {"qmul16", {384, -512}, -768}, {"qmul16", {-1, 1}, -1}, {"qmul16", {32767, 32767}, -256},
  {"sigmoid8", {0}, 128}, {"sigmoid8", {16}, 187}, {"sigmoid8", {127}, 255}, {"sigmoid8", {-128}, 0},
  {"sigmoid16.8", {127}, 256}, {"sigmoid16", {-256}, 69}, {"sigmoid16", {32767}, 256}, {"sigmoid8.16", {32767}, 255},
  {"not64", {0}, -1}, {"abs64", {INT64_MIN}, INT64_MIN}, {"abs32", {-5}, 5}, {"popcnt64", {-1}, 64}, {"clz64", {0}, 64}, {"clz32", {1}, 31},
  {"add64", {-1, 2}, 1}, {"sub32", {0, 1}, 0xffffffff}, {"mul64", {-1, -1}, 1}, {"mulm64", {-1, -1}, -2}, {"mulm32", {1 << 30, 12}, 3},
  {"smulm64", {INT64_MIN, INT64_MIN}, 1LL << 62}, {"smulm64", {-1, 1}, -1}, {"addsat64", {-2, 5}, -1}, {"subsat64", {1, -1}, 0},
  {"saddsat64", {INT64_MAX, 1}, INT64_MAX}, {"ssubsat64", {INT64_MIN, 1}, INT64_MIN}, {"carry64", {-1, 1}, 1}, {"borrow32", {1, 2}, 1},
  {"div64", {-1, 2}, INT64_MAX}, {"div64", {5, 0}, -1}, {"mod64", {-1, 10}, 5}, {"sdiv64", {INT64_MIN, -1}, INT64_MIN},
  {"smod64", {INT64_MIN, -1}, 0}, {"sdiv32", {-7, 2}, -3}, {"smod32", {-7, 0}, -7}, {"min64", {-1, 1}, 1}, {"smin64", {-1, 1}, -1},
  {"shl64", {1, 63}, INT64_MIN}, {"shl64", {1, 64}, 0}, {"shr64", {-1, 64}, 0}, {"shr32.32.64", {8, 1LL << 32}, 0}, {"sar64", {INT64_MIN, -1}, -1},
  {"rol64", {INT64_MIN + 1, 65}, 3}, {"ror32", {1, 33}, 0x80000000}, {"ror64", {5, 0}, 5}, {"lt8.64.64", {1, -1}, 1}, {"slt8.64.64", {1, -1}, 0},
  {"csel8.64.8.8", {1LL << 40, 1, 2}, 1}, {"zext64.8", {200}, 200}, {"sext64.32", {-56}, -56}, {"trunc8.64", {0x1234}, 0x34},
  {"lo32.64", {0x100000002}, 2}, {"hi32.64", {0x100000002}, 1}, {"pack64.32.32", {1, 2}, 0x100000002},
  {"mulw64.32.32", {-1, -1}, -0x1ffffffff}, {"smulw64.32.32", {INT32_MIN, 2}, -(1LL << 32)},
  {"qmul8", {24, -32}, -48}, {"qmul32", {0x18000, -0x20000}, -0x30000}, {"qmul64", {3LL << 40, 1LL << 40}, 3LL << 48},
  {"qmul32.32.32.16", {-3, 1, 1}, -2}, {"qmul64.64.64.16", {INT64_MIN, INT64_MIN, 126}, 1}, {"qmul64.64.64.16", {-1, 1, 999}, -1},
});
// clang-format on

TEST_CASE("every instruction means what the language says") {
  std::set<Op> covered;
  const std::vector<Signature> signatures = all_signatures(64);
  for (const Example& example : kExamples) {
    INFO(std::string(example.name), " ", example.arguments[0], ", ", example.arguments[1]);
    const auto signature =
        std::ranges::find_if(signatures, [&](const Signature& s) { return name_of(s) == example.name; });
    REQUIRE(signature != signatures.end());
    Arguments arguments{};
    for (size_t i = 0; i < arguments.size(); ++i)
      arguments[i] = example.arguments[i] & all_ones(signature->operands[i]);
    CHECK(evaluate(*signature, arguments) == (example.result & all_ones(signature->width)));
    uint64_t each = 0;
    evaluate_each(*signature, {&each, 1}, {&arguments[0], &arguments[1], &arguments[2]});
    CHECK(each == (example.result & all_ones(signature->width)));
    covered.insert(signature->op);
  }
  for (const Definition& row : kInstructions) CHECK(covered.contains(row.op) == has_meaning(row.op));
}

TEST_CASE("a branch makes the comparison that its name says") {
  for (const Definition& row : kInstructions) {
    if (row.form == &forms::kBranch)
      CHECK(comparison_of(row.op) == find_instruction(row.mnemonic.substr(1))->op);
  }
  CHECK(comparison_of(Op::Bz) == Op::Eq);
  CHECK(comparison_of(Op::Bnz) == Op::Ne);
}

}  // namespace
}  // namespace lutra::isa
