#include "isa/meaning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace lutra::isa {
namespace {

int64_t sign_extended(int64_t value, unsigned width) {
  return width == 8 ? static_cast<int64_t>(static_cast<int8_t>(value)) : static_cast<int16_t>(value);
}

int64_t rotated_left(int64_t value, int64_t count, unsigned width) {
  return value << count | value >> (width - count);
}

int64_t quotient(int64_t a, int64_t b) { return b == 0 ? -1 : a / b; }
int64_t remainder_of(int64_t a, int64_t b) { return b == 0 ? a : a % b; }

int64_t sigmoid(double x, int64_t highest) {
  return std::min(static_cast<int64_t>(std::floor(256 / (1 + std::exp(-x)) + 0.5)), highest);
}

/// The result, before it wraps to the destination's width.
int64_t unwrapped(const Signature& signature, int64_t a, int64_t b, int64_t c) {
  const unsigned width = signature.operands[0];
  const int64_t ones = (int64_t{1} << signature.width) - 1;
  const int64_t highest = ones >> 1;
  const int64_t signed_a = sign_extended(a, width);
  const int64_t signed_b = sign_extended(b, width);
  // clang-format off
  switch (signature.op) {
    case Op::Mov: case Op::Zext: case Op::Lo: return a;
    case Op::Not:     return ~a;
    case Op::Neg:     return -a;
    case Op::Abs:     return std::abs(signed_a);
    case Op::Relu:    return std::max<int64_t>(signed_a, 0);
    case Op::Popcnt:  return std::popcount(static_cast<uint16_t>(a));
    case Op::Clz:     return width - std::bit_width(static_cast<unsigned>(a));
    case Op::Add:     return a + b;
    case Op::Sub:     return a - b;
    case Op::Mul: case Op::Mulw: return a * b;
    case Op::Mulm:    return a * b >> width;
    case Op::Smulm:   return signed_a * signed_b >> width;
    case Op::Addsat:  return std::min(a + b, ones);
    case Op::Subsat:  return std::max<int64_t>(a - b, 0);
    case Op::Saddsat: return std::clamp(signed_a + signed_b, -highest - 1, highest);
    case Op::Ssubsat: return std::clamp(signed_a - signed_b, -highest - 1, highest);
    case Op::Carry:   return a + b > ones;
    case Op::Div:     return quotient(a, b);
    case Op::Mod:     return remainder_of(a, b);
    case Op::Sdiv:    return quotient(signed_a, signed_b);
    case Op::Smod:    return remainder_of(signed_a, signed_b);
    case Op::Div4:    return quotient(a, b & 15);
    case Op::Mod4:    return remainder_of(a, b & 15);
    case Op::And:     return a & b;
    case Op::Or:      return a | b;
    case Op::Xor:     return a ^ b;
    case Op::Min:     return std::min(a, b);
    case Op::Max:     return std::max(a, b);
    case Op::Smin:    return std::min(signed_a, signed_b);
    case Op::Smax:    return std::max(signed_a, signed_b);
    case Op::Shl:     return a << std::min<int64_t>(b, width);
    case Op::Shr:     return a >> std::min<int64_t>(b, width);
    case Op::Sar:     return signed_a >> std::min<int64_t>(b, width);
    case Op::Rol:     return rotated_left(a, b & (width - 1), width);
    case Op::Ror:     return rotated_left(a, -b & (width - 1), width);
    case Op::Eq:      return a == b;
    case Op::Ne:      return a != b;
    case Op::Lt: case Op::Borrow: return a < b;
    case Op::Lte:     return a <= b;
    case Op::Gt:      return a > b;
    case Op::Gte:     return a >= b;
    case Op::Slt:     return signed_a < signed_b;
    case Op::Slte:    return signed_a <= signed_b;
    case Op::Sgt:     return signed_a > signed_b;
    case Op::Sgte:    return signed_a >= signed_b;
    case Op::Csel:    return a != 0 ? b : c;
    case Op::Cdup:    return a != 0 ? b : 0;
    case Op::Ncdup:   return a == 0 ? b : 0;
    case Op::Sext:    return signed_a;
    case Op::Hi:      return a >> 8;
    case Op::Pack:    return a << 8 | b;
    case Op::Smulw:   return signed_a * signed_b;
    case Op::Qmul:    return signed_a * signed_b >> 8;
    case Op::Sigmoid: return sigmoid(static_cast<double>(signed_a) / (width == 8 ? 16 : 256), ones);
    default:          throw std::invalid_argument("the instruction does not compute a value from its operands");
  }
  // clang-format on
}

}  // namespace

uint16_t evaluate(const Signature& signature, const Arguments& arguments) {
  const int64_t result = unwrapped(signature, arguments[0], arguments[1], arguments[2]);
  return static_cast<uint16_t>(result & ((1 << signature.width) - 1));
}

Op comparison_of(Op branch) {
  // clang-format off
  switch (branch) {
    case Op::Bz:  case Op::Beq: return Op::Eq;
    case Op::Bnz: case Op::Bne: return Op::Ne;
    case Op::Blt:  return Op::Lt;
    case Op::Ble:  return Op::Lte;
    case Op::Bgt:  return Op::Gt;
    case Op::Bge:  return Op::Gte;
    case Op::Bslt: return Op::Slt;
    case Op::Bsle: return Op::Slte;
    case Op::Bsgt: return Op::Sgt;
    case Op::Bsge: return Op::Sgte;
    default:       throw std::invalid_argument("the instruction is not a conditional branch");
  }
  // clang-format on
}

}  // namespace lutra::isa
