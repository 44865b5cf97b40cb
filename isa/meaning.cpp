#include "isa/meaning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "isa/instructions.h"

namespace lutra::isa {
namespace {

template <class Wide>
Wide unsigned_product(Wide a, Wide b) {
  using Natural = std::conditional_t<sizeof(Wide) == 8, uint64_t, unsigned __int128>;
  return static_cast<Wide>(static_cast<Natural>(a) * b);
}

uint64_t rotated_left(uint64_t value, unsigned count, unsigned width) {
  return count == 0 ? value : value << count | value >> (width - count);
}

/// Dividing in more bits is several times slower, and only the widest operands can need them.
template <class Wide>
Wide quotient(Wide a, Wide b) {
  using Half = std::conditional_t<sizeof(Wide) == 8, int32_t, int64_t>;
  const bool are_short = a == static_cast<Half>(a) && b == static_cast<Half>(b) && b != -1;
  return b == 0 ? -1 : are_short ? static_cast<Half>(a) / static_cast<Half>(b) : a / b;
}
template <class Wide>
Wide remainder_of(Wide a, Wide b) {
  return a - b * quotient(a, b);
}

int64_t sigmoid(double x, int64_t highest) {
  return std::min(static_cast<int64_t>(std::floor(256 / (1 + std::exp(-x)) + 0.5)), highest);
}

/// The result, before it wraps to the destination's width. `Wide` is twice as wide as the operands, so that
/// it holds every sum, signed product and shifted value.
template <class Wide>
[[gnu::always_inline]] inline Wide unwrapped(Op op, const Signature& signature, const Arguments& arguments) {
  const unsigned width = signature.operands[0];
  const Wide a = arguments[0], b = arguments[1], c = arguments[2];
  const Wide ones = all_ones(signature.width);
  const Wide highest = ones >> 1;
  const Wide signed_a = as_signed(arguments[0], width);
  const Wide signed_b = as_signed(arguments[1], width);
  // clang-format off
  switch (op) {
    case Op::Mov: case Op::Zext: case Op::Lo: case Op::Trunc: return a;
    case Op::Not:     return ~a;
    case Op::Neg:     return -a;
    case Op::Abs:     return std::max(signed_a, -signed_a);
    case Op::Relu:    return std::max<Wide>(signed_a, 0);
    case Op::Popcnt:  return std::popcount(arguments[0]);
    case Op::Clz:     return width - std::bit_width(arguments[0]);
    case Op::Add:     return a + b;
    case Op::Sub:     return a - b;
    case Op::Mul: case Op::Mulw: return unsigned_product(a, b);
    case Op::Mulm:    return unsigned_product(a, b) >> width;
    case Op::Smulm:   return signed_a * signed_b >> width;
    case Op::Addsat:  return std::min(a + b, ones);
    case Op::Subsat:  return std::max<Wide>(a - b, 0);
    case Op::Saddsat: return std::clamp(signed_a + signed_b, -highest - 1, highest);
    case Op::Ssubsat: return std::clamp(signed_a - signed_b, -highest - 1, highest);
    case Op::Carry:   return a + b > ones;
    case Op::Div:     return quotient(a, b);
    case Op::Mod:     return remainder_of(a, b);
    case Op::Sdiv:    return quotient(signed_a, signed_b);
    case Op::Smod:    return remainder_of(signed_a, signed_b);
    case Op::Div4:    return quotient<Wide>(a, b & 15);
    case Op::Mod4:    return remainder_of<Wide>(a, b & 15);
    case Op::And:     return a & b;
    case Op::Or:      return a | b;
    case Op::Xor:     return a ^ b;
    case Op::Min:     return std::min(a, b);
    case Op::Max:     return std::max(a, b);
    case Op::Smin:    return std::min(signed_a, signed_b);
    case Op::Smax:    return std::max(signed_a, signed_b);
    case Op::Shl:     return b >= width ? 0 : a << b;
    case Op::Shr:     return a >> std::min<Wide>(b, width);
    case Op::Sar:     return signed_a >> std::min<Wide>(b, width);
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
    case Op::Hi:      return a >> signature.width;
    case Op::Pack:    return a << width | b;
    case Op::Smulw:   return signed_a * signed_b;
    case Op::Qmul:    return signed_a * signed_b >> (signature.operands[2] == 0 ? width / 2 : std::min<Wide>(c, 8 * sizeof(Wide) - 1));
    case Op::Sigmoid: return sigmoid(static_cast<double>(signed_a) / (width == 8 ? 16 : 256), ones);
    default:          throw std::invalid_argument("the instruction does not compute a value from its operands");
  }
  // clang-format on
}

/// With the instruction known at compile time, the loop holds only its own case.
template <class Wide, Op kOp>
void evaluate_all(Signature signature, std::span<uint64_t> results, std::array<const uint64_t*, 3> operands) {
  for (size_t i = 0; i < results.size(); ++i) {
    const Wide result = unwrapped<Wide>(kOp, signature, {operands[0][i], operands[1][i], operands[2][i]});
    results[i] = static_cast<uint64_t>(result) & all_ones(signature.width);
  }
}

template <class Wide, size_t... kRows>
constexpr auto loops_of(std::index_sequence<kRows...> /*rows*/) {
  return std::array{evaluate_all < Wide,
                    has_meaning(kInstructions[kRows].op) ? kInstructions[kRows].op : Op::Nop > ...};
}

struct Relation {
  Op op, negation, mirror;
};

const Relation& relation_of(Op comparison) {
  using enum Op;
  static constexpr auto kRelations = std::to_array<Relation>({{Eq, Ne, Eq},
                                                              {Ne, Eq, Ne},
                                                              {Lt, Gte, Gt},
                                                              {Lte, Gt, Gte},
                                                              {Gt, Lte, Lt},
                                                              {Gte, Lt, Lte},
                                                              {Slt, Sgte, Sgt},
                                                              {Slte, Sgt, Sgte},
                                                              {Sgt, Slte, Slt},
                                                              {Sgte, Slt, Slte}});
  const auto* relation = std::ranges::find(kRelations, comparison, &Relation::op);
  if (relation == kRelations.end()) throw std::invalid_argument("the instruction is not a comparison");
  return *relation;
}

}  // namespace

uint64_t evaluate(const Signature& signature, const Arguments& arguments) {
  return static_cast<uint64_t>(unwrapped<__int128>(signature.op, signature, arguments)) &
         all_ones(signature.width);
}

void evaluate_each(const Signature& signature, std::span<uint64_t> results,
                   const std::array<const uint64_t*, 3>& operands) {
  constexpr auto kRows = std::make_index_sequence<kInstructions.size()>();
  static constexpr std::array kLoops = {loops_of<int64_t>(kRows), loops_of<__int128>(kRows)};
  const auto column = [&](size_t place) { return operands[signature.operands[place] == 0 ? 0 : place]; };
  kLoops[std::ranges::max(signature.operands) > 32].at(static_cast<size_t>(signature.op))(
      signature, results, {column(0), column(1), column(2)});
}

Op negation_of(Op comparison) { return relation_of(comparison).negation; }
Op mirror_of(Op comparison) { return relation_of(comparison).mirror; }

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
