#include "api/print.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <optional>
#include <string_view>
#include <utility>

#include "isa/address.h"

namespace lutra::api {
namespace {

constexpr std::string_view kUnreadable = "(invalid)";
/// Of a width or a precision. C asks for 4,095.
constexpr int64_t kWidestField = 1 << 16;

/// The text at an address, up to its zero or `most` bytes.
std::string string_at(const vm::Interpreter& machine, uint64_t address, size_t most = SIZE_MAX) {
  std::string text;
  while (text.size() < most) {
    const std::optional<uint64_t> byte = machine.load(isa::advance(address, text.size()), 8);
    if (!byte) return text += address == 0 ? "(null)" : kUnreadable;
    if (*byte == 0) break;
    text += static_cast<char>(*byte);
  }
  return text;
}

/// Hands the C library one conversion at a time, rebuilt from parts that have been checked.
class Printf {
 public:
  Printf(const vm::Interpreter& machine, std::string_view format, uint64_t arguments)
      : machine_(machine), rest_(format), arguments_(arguments) {}

  std::string run() {
    for (size_t plain = rest_.find('%'); plain != rest_.npos; plain = rest_.find('%')) {
      text_ += rest_.substr(0, plain);
      rest_.remove_prefix(plain + 1);
      convert();
    }
    return text_ += rest_;
  }

 private:
  std::string_view take_any_of(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(char character) {
    if (!rest_.starts_with(character)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::optional<uint64_t> take_argument() {
    return machine_.load(std::exchange(arguments_, isa::advance(arguments_, 8)), 64);
  }

  int take_field() {
    int64_t number = 0;
    if (accept('*')) {
      number = isa::as_signed(take_argument().value_or(0), 32);
    } else {
      for (const char digit : take_any_of("0123456789"))
        number = std::min(10 * number + digit - '0', kWidestField);
    }
    return static_cast<int>(std::clamp(number, -kWidestField, kWidestField));
  }

  template <class Argument>
  void append(std::string_view conversion, Argument argument) {
    const std::string format = fmt::format("%{}*.*{}", flags_, conversion);
    std::string part(std::max(0, std::snprintf(nullptr, 0, format.c_str(), width_, precision_, argument)),
                     '\0');
    static_cast<void>(
        std::snprintf(part.data(), part.size() + 1, format.c_str(), width_, precision_, argument));
    text_ += part;
  }

  void convert() {
    const std::string_view start = rest_;
    flags_ = take_any_of("-+ #0");
    take_any_of("'");
    width_ = take_field();
    precision_ = accept('.') ? take_field() : -1;
    const std::string_view length = take_any_of("hljztLq");
    const std::string letter(rest_.substr(0, 1));
    rest_.remove_prefix(letter.size());
    const auto is_one_of = [&](std::string_view letters) { return letter.find_first_of(letters) == 0; };
    if (!is_one_of("diouxXeEfFgGaAcspn")) {
      text_ += letter == "%" ? "%" : fmt::format("%{}", start.substr(0, start.size() - rest_.size()));
      return;
    }
    const std::optional<uint64_t> bits = take_argument();
    const unsigned width = length.empty() ? 32 : length == "hh" ? 8 : length == "h" ? 16 : 64;
    if (!bits) {
      text_ += kUnreadable;
    } else if (is_one_of("di")) {
      append("jd", intmax_t{isa::as_signed(*bits, width)});
    } else if (is_one_of("ouxX")) {
      append("j" + letter, uintmax_t{*bits & isa::all_ones(width)});
    } else if (is_one_of("eEfFgGaA")) {
      append(letter, std::bit_cast<double>(*bits));
    } else if (letter == "c") {
      append("c", static_cast<int>(*bits & 0xff));
    } else if (letter == "s") {
      append("s", string_at(machine_, *bits, precision_ < 0 ? SIZE_MAX : precision_).c_str());
    } else if (letter == "p") {
      append("s", (*bits == 0 ? "(nil)" : fmt::format("{:#x}", *bits)).c_str());
    }
  }

  const vm::Interpreter& machine_;
  std::string_view rest_;
  uint64_t arguments_;
  std::string text_;
  std::string_view flags_;
  int width_ = 0;
  int precision_ = -1;  ///< Negative for none.
};

}  // namespace

std::string printed_by(const isa::Instruction& print, const vm::Interpreter& machine) {
  const std::string format = string_at(machine, machine.read(print.sources[0]));
  return Printf(machine, format, machine.read(print.sources[1])).run();
}

}  // namespace lutra::api
