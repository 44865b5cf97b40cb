#include "tests/vm/support/random_program.h"

#include <fmt/core.h>

#include <random>
#include <vector>

#include "isa/instructions.h"

namespace lutra::vm::testing {
namespace {

using isa::Op;

char letter_of(unsigned width) { return width == 8 ? 'r' : 'w'; }

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), style_(below(4)) {}

  std::string program(unsigned statements) {
    text_ = fmt::format(
        ".input u8 a[4], many[{}]\n.input u16 b[4]\n.public u8 p\n.state u8 few[5]\n.state u16 wide[{}]\n"
        ".output u8 bytes[4], bits[16]\n.output u16 words[4]\n.var u8 scratch[40]\n"
        ".func u8 f(u8 x) = (x * x * 7 + x / 3) & 255\n.func u16 g(u8 x) = x * 251\n.const u8 k[256] = f\n"
        ".const u16 short[] = 5, 700, 65535\n",
        below(4) == 0 ? 300 : 20, below(4) == 0 ? 130 : 3);
    for (unsigned i = 0; i < kRegisters; ++i) {
      if (below(5) > 0) line(fmt::format("ld r{0}, a[{0}]", i));
      if (below(5) > 0) line(fmt::format("ld w{0}, b[{0}]", i));
    }
    line("call main");
    for (unsigned i = 0; i < kRegisters; ++i)
      line(fmt::format("st bytes[{0}], r{0}\nst words[{0}], w{0}", i));
    line("halt\nmain:");
    block(statements);
    line("ret\nhelper:");
    in_helper_ = true;
    block(statements / 5);
    line("ret");
    return text_;
  }

 private:
  static constexpr unsigned kRegisters = 4;

  unsigned below(size_t limit) { return random_() % limit; }
  void line(const std::string& text) { text_ += text + "\n"; }
  std::string label() { return fmt::format("l{}", labels_++); }
  unsigned width() { return 8 << below(2); }
  std::string reg(unsigned width) { return fmt::format("{}{}", letter_of(width), below(kRegisters)); }
  std::string value(unsigned width) {
    return below(4) > 0 ? reg(width) : std::to_string(below(2) ? below(10) : below(1 << width));
  }

  void compute() {
    // A style favours one family, since the optimiser's work is in long runs of it.
    static const std::vector<std::vector<Op>> kFamilies = {
        {Op::Add, Op::Sub, Op::Mul, Op::Mulw, Op::Popcnt, Op::Zext, Op::Lo, Op::Neg, Op::Shl},
        {Op::Xor, Op::And, Op::Or, Op::Rol, Op::Shr, Op::Add, Op::Not, Op::Hi, Op::Pack},
        {Op::Min, Op::Max, Op::Csel, Op::Lt, Op::Eq, Op::Sub, Op::Mov}};
    const bool any = style_ == kFamilies.size() || below(5) == 0;
    const Op op = any ? static_cast<Op>(below(static_cast<size_t>(Op::Lut)))
                      : kFamilies[style_][below(kFamilies[style_].size())];
    std::vector<isa::Signature> choices;
    for (const isa::Signature& signature : isa::all_signatures()) {
      if (signature.op == op) choices.push_back(signature);
    }
    const isa::Signature signature = choices[below(choices.size())];
    std::string text =
        fmt::format("{} {}, {}", isa::mnemonic_of(op), reg(signature.width), reg(signature.operands[0]));
    for (size_t place = 1; place < 3 && signature.operands[place] != 0; ++place)
      text += ", " + value(signature.operands[place]);
    line(text);
  }

  void access() {
    static const std::vector<std::pair<std::string, unsigned>> kArrays = {
        {"few", 8}, {"many", 8}, {"scratch", 8}, {"wide", 16}, {"b", 16}, {"k", 8}, {"short", 16}};
    const unsigned which = below(kArrays.size());
    const auto& [name, bits] = kArrays[which];
    const unsigned index_width = width();
    std::string index = below(4) == 0 ? std::to_string(below(3)) : reg(index_width);
    if (index.size() > 1 && below(3) > 0) {
      line(fmt::format("and {}9, {}, {}", letter_of(index_width), index, (4 << below(5)) - 1));
      index = fmt::format("{}9 + {}", letter_of(index_width),
                          below(3) > 0 ? 0 : static_cast<int>(below(260)) % (below(2) ? 260 : 5) - 2);
    }
    line(which < 5 && below(2) ? fmt::format("st {}[{}], {}", name, index, value(bits))
                               : fmt::format("ld {}, {}[{}]", reg(bits), name, index));
  }

  void branch_to(const std::string& target) {
    const auto op = static_cast<Op>(static_cast<unsigned>(Op::Bz) + below(12));
    const unsigned bits = width();
    line(fmt::format("{} {}, {}{}", isa::mnemonic_of(op), reg(bits), op > Op::Bnz ? value(bits) + ", " : "",
                     target));
  }

  void choice(unsigned size) {
    const std::string other = label();
    const std::string end = label();
    branch_to(other);
    exits_.push_back(end);
    block(size / 2);
    line(fmt::format("jmp {}\n{}:", end, other));
    block(below(2) * size / 2);
    exits_.pop_back();
    line(end + ":");
  }

  /// Counted, bounded, or bounded and entered at its test.
  void loop(unsigned size) {
    const std::string head = label();
    const std::string next = label();
    const std::string end = label();
    const std::string counter = fmt::format("r{}", 10 + loops_++ + 10 * in_helper_);
    const unsigned kind = below(4);
    if (kind < 2) line(fmt::format("mov {}, 0", counter));
    if (kind == 3) line("jmp " + next);
    if (kind >= 2) line(fmt::format(".bound {}", 1 + below(3)));
    line(head + ": nop");
    exits_.insert(exits_.end(), {next, end});
    block(size / 2);
    exits_.resize(exits_.size() - 2);
    line(next + ":");
    if (kind < 2) {
      line(fmt::format("add {0}, {0}, 1\nblt {0}, {1}, {2}", counter, 2 + below(2), head));
    } else {
      line(fmt::format("shr {0}, {0}, 3\nbnz {0}, {1}", reg(8), head));
    }
    line(end + ":");
    --loops_;
  }

  void other() {
    switch (below(10)) {
      case 0:
        return line(fmt::format("ld {}, p", reg(8)));
      case 1:
        return line(fmt::format("lut {}, f, {}", reg(8), reg(8)));
      case 2:
        return line(fmt::format("lut {}, g, {}", reg(16), reg(8)));
      case 3:
        return line(fmt::format("dc bits, {}\nst bits[{}], {}\nrc {}", reg(16), below(16), reg(8),
                                reg(16) + ", bits"));
      case 4:
        return line(fmt::format("ne r9, {}, 1\nassert r9", reg(8)));
      case 5: {
        const std::string stay = label();
        branch_to(stay);
        return line(fmt::format("{}\n{}:", below(3) ? "ret" : "halt", stay));
      }
      case 6:
      case 7:
        return exits_.empty() ? compute() : branch_to(exits_[below(exits_.size())]);
      default:
        return in_helper_ ? compute() : line("call helper");
    }
  }

  void block(unsigned size) {
    while (size > 0) {
      const unsigned kind = below(20);
      const unsigned inner = kind < 3 ? 1 + below(std::min(size, 10U)) : 1;
      size -= inner;
      if (kind < 2) {
        choice(inner + 1);
      } else if (kind < 3 && loops_ < 2) {
        loop(inner + 1);
      } else if (kind < 5) {
        access();
      } else if (kind < 8) {
        other();
      } else {
        compute();
      }
    }
  }

  std::mt19937_64 random_;
  unsigned style_;
  std::string text_;
  std::vector<std::string> exits_;  ///< Where a `break` or a `continue` may go.
  unsigned labels_ = 0, loops_ = 0;
  bool in_helper_ = false;
};

}  // namespace

std::string random_program(uint64_t seed, unsigned statements) { return Generator(seed).program(statements); }

std::string instruction_program(const isa::Signature& signature, unsigned secrets) {
  std::string text = fmt::format(".output u{} out\n", signature.width);
  std::string instruction = fmt::format("{} {}9", isa::mnemonic_of(signature.op), letter_of(signature.width));
  for (unsigned place = 0; place < 3 && signature.operands[place] != 0; ++place) {
    const unsigned width = signature.operands[place];
    text += fmt::format(".{0} u{1} x{2}\nld {3}{2}, x{2}\n", secrets >> place & 1 ? "input" : "public", width,
                        place, letter_of(width));
    instruction += fmt::format(", {}{}", letter_of(width), place);
  }
  return fmt::format("{}{}\nst out, {}9\n", text, instruction, letter_of(signature.width));
}

}  // namespace lutra::vm::testing
