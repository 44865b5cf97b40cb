#include "isa/recipe.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <random>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "isa/listing.h"

namespace lutra::isa {
namespace {

/// The widest are slow to build on bytes, so mixed widths of counts and conditions are left to nibbles.
std::vector<unsigned> limbs_for(const Signature& signature) {
  const bool is_uniform = std::ranges::all_of(
      signature.operands, [&](unsigned width) { return width == 0 || width == signature.operands[0]; });
  const bool is_narrow = signature.width <= 16 && std::ranges::max(signature.operands) <= 16;
  return is_uniform || is_narrow ? std::vector{8U, 4U} : std::vector{4U};
}

std::vector<uint64_t> edges_of(unsigned width) {
  const uint64_t ones = all_ones(width);
  if (width > 16)
    return {0, 1, width - 1, width, 0x100, all_ones(width / 2), ones / 3, ones / 2, ones / 2 + 1, ones};
  if (width == 0) return {0};
  if (width == 8) return {0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 0x55, 0x7f, 0x80, 0x81, 0xf0, 0xfe, 0xff};
  return {0,    1,     2,     7,      8,      15,     16,     17,     0x7f,   0x80,
          0xff, 0x100, 0xfff, 0x5555, 0x7fff, 0x8000, 0x8001, 0xff00, 0xfffe, 0xffff};
}

unsigned input_bits(const Signature& signature) {
  return signature.operands[0] + signature.operands[1] + signature.operands[2];
}

void check_shape(const Recipe& recipe, unsigned limb) {
  for (const Recipe::Step& step : recipe.steps) {
    const Table& table = *step.table;
    REQUIRE((table.input_bits >= 1 && table.input_bits <= 2 * limb && table.output_bits <= limb));
    REQUIRE((step.inputs.size() == table.input_bits && table.entries.size() == 1U << table.input_bits));
  }
}

size_t mistakes_on_edges(const Recipe& recipe, const Signature& signature, const KnownOperands& known = {}) {
  const auto values = [&](size_t i) {
    return known[i] ? std::vector{*known[i]} : edges_of(signature.operands[i]);
  };
  size_t mistakes = 0;
  for (const uint64_t a : values(0)) {
    for (const uint64_t b : values(1)) {
      for (const uint64_t c : values(2))
        mistakes += evaluate(recipe, {a, b, c}) != evaluate(signature, {a, b, c});
    }
  }
  return mistakes;
}

TEST_CASE("recipes of up to 16 input bits match their meaning on all inputs") {
  for (const Signature& signature : all_signatures(16)) {
    if (input_bits(signature) > 16) continue;
    for (const unsigned limb : {8, 4}) {
      INFO(name_of(signature), ", limb ", limb);
      const Recipe& recipe = recipe_of(signature, limb);
      const unsigned first = signature.operands[0];
      size_t mistakes = 0;
      for (unsigned index = 0; index >> input_bits(signature) == 0; ++index) {
        const Arguments arguments = {static_cast<uint16_t>(index % (1 << first)),
                                     static_cast<uint16_t>(index >> first)};
        mistakes += evaluate(recipe, arguments) != evaluate(signature, arguments);
      }
      CHECK(mistakes == 0);
      if (limb == 8) CHECK(recipe.steps.size() <= signature.width / 8);
    }
  }
}

TEST_CASE("every recipe keeps to its limb and matches its meaning on edges") {
  for (const Signature& signature : all_signatures(64)) {
    for (const unsigned limb : limbs_for(signature)) {
      INFO(name_of(signature), ", limb ", limb);
      check_shape(recipe_of(signature, limb), limb);
      CHECK(mistakes_on_edges(recipe_of(signature, limb), signature) == 0);
    }
  }
}

TEST_CASE("every recipe matches its meaning on random values") {
  std::mt19937_64 random(1);
  for (const Signature& signature : all_signatures(64)) {
    for (const unsigned limb : limbs_for(signature)) {
      INFO(name_of(signature), ", limb ", limb);
      const Recipe& recipe = recipe_of(signature, limb);
      size_t mistakes = 0;
      for (unsigned trial = 0; trial < 200; ++trial) {
        Arguments arguments{};
        for (size_t i = 0; i < arguments.size(); ++i) {
          // Short divisors and small counts are as likely as long ones.
          const unsigned width = signature.operands[i];
          arguments[i] = random() & all_ones(random() % 2 == 0 ? width : random() % (width + 1));
        }
        mistakes += evaluate(recipe, arguments) != evaluate(signature, arguments);
      }
      CHECK(mistakes == 0);
    }
  }
}

TEST_CASE("known operands are folded into the tables") {
  std::mt19937 random(2);
  for (const Signature& signature : all_signatures(64)) {
    for (size_t operand = 0; operand < 3 && signature.operands[operand] != 0; ++operand) {
      for (const unsigned limb : limbs_for(signature)) {
        const std::vector<uint64_t> edges = edges_of(signature.operands[operand]);
        KnownOperands known;
        known[operand] = edges[random() % edges.size()];
        INFO(name_of(signature), ", limb ", limb, ", operand ", operand, " = ", *known[operand]);
        const Recipe recipe = specialised_recipe(signature, known, limb);
        check_shape(recipe, limb);
        CHECK(mistakes_on_edges(recipe, signature, known) == 0);
      }
    }
  }
  CHECK(specialised_recipe({Op::Rol, 16, {16, 16}}, {std::nullopt, 5}, 4).steps.empty());
  CHECK(specialised_recipe({Op::And, 16, {16, 16}}, {std::nullopt, 0x0ff0}, 4).steps.empty());
}

TEST_CASE("wiring needs no table, and equal tables are one") {
  for (const Signature& signature : all_signatures(64)) {
    for (const unsigned limb : limbs_for(signature))
      CHECK(recipe_of(signature, limb).steps.empty() == (family_of(signature.op) == Family::Move));
  }
  CHECK(recipe_of({Op::Lt, 8, {8, 8}}).steps[0].table == recipe_of({Op::Borrow, 8, {8, 8}}).steps[0].table);
  CHECK(recipe_of({Op::Xor, 8, {8, 8}}).steps[0].table == recipe_of({Op::Xor, 16, {16, 16}}).steps[1].table);
  CHECK(recipe_of({Op::Add, 16, {16, 16}}).steps.size() == 3);
  CHECK(recipe_of({Op::Add, 8, {8, 8}}, 4).steps.size() == 3);
}

/// Checks a lowered table on every `stride`-th index, and gives its size.
size_t lowered_size(unsigned index_bits, unsigned width, unsigned limb,
                    const std::function<unsigned(unsigned)>& formula, unsigned stride = 1) {
  std::vector<uint16_t> values(size_t{1} << index_bits);
  for (unsigned x = 0; x < values.size(); ++x) values[x] = formula(x) % (1U << width);
  const Recipe recipe = recipe_of(values, width, limb);
  check_shape(recipe, limb);
  size_t mistakes = 0;
  for (unsigned x = 0; x < values.size(); x += stride)
    mistakes += evaluate(recipe, {static_cast<uint16_t>(x)}) != values[x];
  CHECK(mistakes == 0);
  return recipe.steps.size();
}

TEST_CASE("wide tables become trees that share what is equal") {
  std::mt19937 random(3);
  const auto noise = [&](unsigned) { return static_cast<unsigned>(random()); };
  CHECK(lowered_size(16, 16, 8, noise) == 2);
  CHECK(lowered_size(8, 8, 4, noise) == 2);
  CHECK(lowered_size(16, 8, 4, noise, 37) < 1300);
  CHECK(lowered_size(16, 8, 4, [](unsigned) { return 42; }) == 0);
  CHECK(lowered_size(16, 8, 4, [](unsigned x) { return x >> 8 ^ x; }) == 2);
  CHECK(lowered_size(16, 8, 4, [](unsigned x) { return x % 7; }) < 10);
  CHECK(lowered_size(16, 8, 4, [](unsigned x) { return (x >> 8) * (x % 256 % 3); }) < 20);
}

TEST_CASE("the listing's declarations assemble to the same variables") {
  const Object object = assembler::assemble(
      ".inout i16 o[2].m[3]\n.scale o.m[4], 0.01, -3\n.clamp o.m\n.input i8 e\n.labels e, \"a\\\"b\" = "
      "-1\n.reg u32 t",
      "t");
  const std::string text = listing(object);
  const Object again = assembler::assemble(text.substr(0, text.find("\n\n")), "t");
  REQUIRE(again.variables.size() == 2);
  for (const size_t i : {0, 1}) CHECK(again.variables[i].notation == object.variables[i].notation);
  CHECK(again.registers.size() == 1);
}

TEST_CASE("the listing shows each instruction's tables") {
  const std::string text =
      listing(assembler::assemble(".input u8 v[2]\n.func u8 f(u8 x) = 255 - x\ntop: .bound 3\nadd r0, r1, "
                                  "r2\nshl w0, w0, 3\nlut r0, f, r0\nnot r0, r0\nblt r0, r1, top",
                                  "t"));
  for (const char* part : {".input  u8 v[2]", "top:\n", ".bound 3", "T0 add 16->8", "wiring", "T1 f 8->8",
                           "16->1", "3 distinct tables"}) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, text);
  }
}

}  // namespace
}  // namespace lutra::isa
