#include "tests/vm/support/random_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "isa/instructions.h"

namespace lutra::vm::testing {
namespace {

using isa::Op;

const std::vector<isa::Signature>& signatures_up_to(unsigned widest) {
  static const std::array kAll = {isa::all_signatures(16), isa::all_signatures(32), isa::all_signatures(64)};
  return kAll[widest / 32];
}

class Generator {
 public:
  Generator(uint64_t seed, unsigned widest) : random_(seed), widest_(widest), style_(below(4)) {}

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
    for (unsigned bits = 32; bits <= widest_; bits *= 2) {
      line(fmt::format(".input u{0} in{0}[4]\n.state u{0} array{0}[{1}]\n.output u{0} out{0}[4]", bits,
                       below(4) == 0 ? 70 : 3));
      text_ += wide_registers(bits);
      for (unsigned i = 0; i < kRegisters; ++i) {
        if (below(5) > 0) line(fmt::format("ld {}{}, in{}[{}]", letter_of(bits), i, bits, i));
      }
    }
    line("call main");
    for (unsigned bits = 32; bits <= widest_; bits *= 2) {
      for (unsigned i = 0; i < kRegisters; ++i)
        line(fmt::format("st out{}[{}], {}{}", bits, i, letter_of(bits), i));
    }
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
  unsigned width() { return 8 << below(std::countr_zero(widest_ / 4)); }
  std::string reg(unsigned width) { return fmt::format("{}{}", letter_of(width), below(kRegisters)); }
  std::string value(unsigned width) {
    return below(4) > 0
               ? reg(width)
               : std::to_string(below(2) ? below(10) : random_() >> (64 - width + below(2) * below(width)));
  }

  void compute() {
    // A style favours one family, since the optimiser's work is in long runs of it.
    static const std::vector<std::vector<Op>> kFamilies = {
        {Op::Add, Op::Sub, Op::Mul, Op::Mulw, Op::Popcnt, Op::Zext, Op::Sext, Op::Lo, Op::Neg, Op::Shl},
        {Op::Xor, Op::And, Op::Or, Op::Rol, Op::Shr, Op::Add, Op::Not, Op::Hi, Op::Pack},
        {Op::Min, Op::Max, Op::Csel, Op::Lt, Op::Eq, Op::Sub, Op::Mov}};
    const bool any = style_ == kFamilies.size() || below(5) == 0;
    Op op = Op::Lut;
    while (!isa::has_meaning(op))
      op = any ? static_cast<Op>(below(isa::kInstructions.size()))
               : kFamilies[style_][below(kFamilies[style_].size())];
    std::vector<isa::Signature> choices;
    for (const isa::Signature& signature : signatures_) {
      if (signature.op == op) choices.push_back(signature);
    }
    const isa::Signature signature = choices[below(choices.size())];
    std::string text =
        fmt::format("{} {}, {}", isa::mnemonic_of(op), reg(signature.width), reg(signature.operands[0]));
    for (size_t place = 1; place < 3 && signature.operands[place] != 0; ++place)
      text += ", " + (op == Op::Qmul && place == 2 ? std::to_string(below(signature.width))
                                                   : value(signature.operands[place]));
    line(text);
  }

  void access() {
    static const std::vector<std::pair<std::string, unsigned>> kArrays = {
        {"k", 8},     {"short", 16}, {"few", 8},      {"many", 8},    {"scratch", 8},
        {"wide", 16}, {"b", 16},     {"array32", 32}, {"array64", 64}};
    const unsigned which = below(7 + widest_ / 32);
    const auto& [name, bits] = kArrays[which];
    const unsigned index_width = width();
    std::string index = below(4) == 0 ? std::to_string(below(3)) : reg(index_width);
    if (index.size() > 1 && below(3) > 0) {
      line(fmt::format("and {}9, {}, {}", letter_of(index_width), index, (4 << below(5)) - 1));
      index = fmt::format("{}9 + {}", letter_of(index_width),
                          below(3) > 0 ? 0 : static_cast<int>(below(260)) % (below(2) ? 260 : 5) - 2);
    }
    line(which >= 2 && below(2) ? fmt::format("st {}[{}], {}", name, index, value(bits))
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
  unsigned widest_, style_;
  const std::vector<isa::Signature>& signatures_ = signatures_up_to(widest_);
  std::string text_;
  std::vector<std::string> exits_;  ///< Where a `break` or a `continue` may go.
  unsigned labels_ = 0, loops_ = 0;
  bool in_helper_ = false;
};

}  // namespace

char letter_of(unsigned width) { return "rwdq"[std::countr_zero(width / 8)]; }

std::string wide_registers(unsigned width) {
  std::string text;
  for (unsigned number = 0; width > 16 && number < 15; ++number)
    text += fmt::format(".reg u{} {}{}\n", width, letter_of(width), number);
  return text;
}

std::string random_program(uint64_t seed, unsigned statements, unsigned widest) {
  return Generator(seed, widest).program(statements);
}

std::string instruction_program(const isa::Signature& signature, unsigned secrets) {
  std::string text = fmt::format(".output u{} out\n", signature.width);
  for (const unsigned width : {32, 64}) {
    if (signature.width == width || std::ranges::count(signature.operands, width) > 0)
      text += wide_registers(width);
  }
  std::string instruction = fmt::format("{} {}9", isa::mnemonic_of(signature.op), letter_of(signature.width));
  for (unsigned place = 0; place < 3 && signature.operands[place] != 0; ++place) {
    const unsigned width = signature.operands[place];
    const bool is_secret = (secrets >> place & 1) != 0 && (signature.op != Op::Qmul || place < 2);
    text += fmt::format(".{0} u{1} x{2}\nld {3}{2}, x{2}\n", is_secret ? "input" : "public", width, place,
                        letter_of(width));
    instruction += fmt::format(", {}{}", letter_of(width), place);
  }
  return fmt::format("{}{}\nst out, {}9\n", text, instruction, letter_of(signature.width));
}

}  // namespace lutra::vm::testing
