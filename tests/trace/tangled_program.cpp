#include "tests/trace/tangled_program.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "isa/instructions.h"

namespace lutra::vm::testing {
namespace {

class TangledWriter {
 public:
  TangledWriter(uint64_t seed, bool pointers) : random_(seed), pointers_(pointers) {}

  std::string write(unsigned statements) {
    for (const unsigned width : isa::kWidths) {
      line(".input u{0} in{0}[3]\n.output u{0} out{0}[3]\n.reg u{0} v{0}_0, v{0}_1, v{0}_2", width);
      for (unsigned i = 0; i < 3; ++i) {
        line("ld v{0}_{1}, in{0}[{1}]", width, i);
        if (below(2) == 0) line("and v{0}_{1}, v{0}_{1}, {2}", width, i, isa::all_ones(1 + below(8)));
      }
    }
    line(".state u8 bytes[300]\n.output u16 words[80]\n.state u32 few[6]\n.var u64 kept[2]");
    line(".const u16 table[20] = 7, 0, 300, 12, 65535, 1, 2, 9, 40000");
    line(".reg u64 p0, p1, pframe, step\n.reg u8 depth, turn0, turn1, turn2");
    if (pointers_) line("mov p0, address(words)\nmov p1, address(bytes) + 16\nstore p0, address(kept)");
    block(statements, 0);
    line("end:");
    for (const unsigned width : isa::kWidths) {
      for (unsigned i = 0; i < 3; ++i) line("st out{0}[{1}], v{0}_{1}", width, i);
    }
    line("halt\nroutine:");
    if (!pointers_) return text_;
    line("save v32_0, v32_2\nsave pframe, pframe\nalloca pframe, 12\nstore v32_1, pframe, 4");
    compute();
    line("bz depth, 1f\nsub depth, depth, 1\n{} 1f\ncall routine\n1:", condition());
    line("load v16_0, pframe, {}", 2 * below(6));
    if (below(8) == 0) line("mov p1, pframe");
    line("ret");
    return text_;
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  unsigned below(unsigned limit) { return random_() % limit; }
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  unsigned any_width() { return isa::kWidths[below(4)]; }
  std::string reg(unsigned width) { return fmt::format("v{}_{}", width, below(3)); }
  std::string pointer() { return fmt::format("p{}", below(2)); }
  std::string label() { return fmt::format("L{}", labels_++); }

  std::string constant(unsigned width) {
    const uint64_t all = isa::all_ones(width);
    return std::to_string(
        one_of<uint64_t>({below(4), below(20), below(256), all - below(3), all / 2 + below(2), random_()}) &
        all);
  }
  std::string value(unsigned width) { return below(2) == 0 ? constant(width) : reg(width); }

  std::string condition() {
    const unsigned width = any_width();
    if (below(4) == 0) return fmt::format("{} {},", one_of({"bz", "bnz"}), reg(width));
    const char* const branch =
        one_of({"beq", "bne", "blt", "ble", "bgt", "bge", "bslt", "bsle", "bsgt", "bsge"});
    const std::string first = reg(width);
    return fmt::format("{} {}, {},", branch, first, value(width));
  }

  void compute() {
    static const std::vector<isa::Signature> signatures = isa::all_signatures(64);
    isa::Signature signature = signatures[below(signatures.size())];
    if (below(3) == 0) {
      const uint8_t width = any_width();
      signature = {one_of({isa::Op::Add, isa::Op::Sub, isa::Op::And, isa::Op::Or, isa::Op::Xor}),
                   width,
                   {width, width}};
    }
    const isa::Family family = isa::family_of(signature.op);
    // Wide products and quotients are slow to plan, and tell no more than narrow ones.
    const bool is_dear =
        family == isa::Family::Product || family == isa::Family::Quotient || family == isa::Family::Curve;
    if (is_dear && (signature.width > 16 || signature.operands[0] > 8)) return compute();
    std::string text = fmt::format("{} {}", isa::mnemonic_of(signature.op), reg(signature.width));
    for (size_t place = 0; place < 3 && signature.operands[place] != 0; ++place) {
      const bool is_count = isa::form_of(signature.op).slots[place + 1].role == isa::Slot::Role::Count;
      const unsigned width = signature.operands[place];
      text += ", " + (place == 0                  ? reg(width)
                      : is_count && below(2) == 0 ? std::to_string(below(40))
                      : is_count                  ? reg(width)
                                                  : value(width));
    }
    line("{}", text);
  }

  void use_element() {
    const auto [array, width] =
        one_of<std::pair<const char*, unsigned>>({{"bytes", 8}, {"words", 16}, {"few", 32}});
    const std::string index = below(4) == 0 ? std::to_string(below(6))
                                            : fmt::format("{} + {}", reg(any_width()), one_of({0, 0, 3, -2}));
    if (below(6) == 0) return line("ld {}, table[{}]", reg(16), index);
    if (below(2) == 0) return line("ld {}, {}[{}]", reg(width), array, index);
    line("st {}[{}], {}", array, index, value(width));
  }

  /// Mostly a short way, so that many runs end with no fault.
  std::string offset() {
    if (below(3) == 0) return std::to_string(one_of({0, 0, 1, 2, 4, 8}));
    const unsigned width = one_of({8, 16, 32});
    const std::string index = reg(width);
    if (below(8) != 0) line("and {0}, {0}, {1}", index, one_of({1, 3, 3, 5, 31, 127}));
    line("{} step, {}\nmul step, step, {}", one_of({"zext", "sext"}), index, one_of({1, 1, 2, 2, 4, 6, -2}));
    return "step";
  }

  void use_pointer() {
    const std::string p = pointer();
    // clang-format off
    switch (below(16)) {
      case 0:  return line("mov {}, address({})", p, one_of({"bytes", "words", "few", "table"}));
      case 1:  return line("csel {}, {}, {}, address({})", p, reg(8), pointer(), one_of({"bytes", "words"}));
      case 2:  return line("alloc {}, {}", p, one_of({24, 100}));
      case 3:  return below(3) == 0 ? line("free {}", p) : line("mov depth, 2\ncall routine");
      case 4:  return line("store {}, address(kept)", p);
      case 5:  return line("load {}, address(kept)", p);
      case 6: case 7: return line("advance {}, {}, {}", p, pointer(), offset());
      default: return line("{} {}, {}, {}", one_of({"load", "store"}), reg(any_width()), p, offset());
    }
    // clang-format on
  }

  void loop(unsigned size, unsigned depth) {
    const std::string head = label(), exit = label();
    const bool by_range = below(2) == 0;
    by_range ? line("and turn{}, {}, 3", depth, reg(8)) : line("mov turn{}, 4", depth);
    line("{}: bz turn{}, {}", head, depth, exit);
    if (below(2) == 0) line("st words[turn{} + 8], {}", depth, value(16));
    block(size / 2, depth + 1);
    line("{} {}", condition(), below(4) == 0 ? "end" : exit);
    block(size - size / 2, depth + 1);
    line("sub turn{0}, turn{0}, 1\njmp {1}\n{2}:", depth, head, exit);
  }

  void block(unsigned statements, unsigned depth) {
    for (; statements > 0; --statements) {
      const unsigned choice = below(20);
      if (choice < 5 && depth < 3 && statements > 2) {
        const unsigned size = 1 + below(std::min(statements - 1, 6U));
        statements -= size;
        if (choice == 0 && depth < 2) {
          loop(size, depth);
          continue;
        }
        const std::string other = label(), after = label();
        line("{} {}", condition(), other);
        block(size - size / 3, depth + 1);
        line("jmp {}\n{}:", after, other);
        block(size / 3, depth + 1);
        line("{}:", after);
      } else if (choice < 9) {
        use_element();
      } else if (choice < 14 && pointers_) {
        use_pointer();
      } else if (below(40) == 0) {
        line("assert {}", reg(any_width()));
      } else {
        compute();
      }
    }
  }

  std::mt19937_64 random_;
  bool pointers_;
  std::string text_;
  unsigned labels_ = 0;
};

}  // namespace

std::string tangled_program(uint64_t seed, unsigned statements, bool pointers) {
  return TangledWriter(seed, pointers).write(statements);
}

}  // namespace lutra::vm::testing
