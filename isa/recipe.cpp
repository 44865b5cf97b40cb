#include "isa/recipe.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <stdexcept>

#include "isa/arithmetic.h"
#include "isa/instructions.h"

namespace lutra::isa {
namespace {

/// One instruction on its way to tables. Results may be narrower than the destination.
class Lowering {
 public:
  Lowering(Circuit& circuit, const Signature& signature, const std::vector<Bits>& operands)
      : circuit_(circuit), signature_(signature), a_(operands[0]), b_(operands[1]), c_(operands[2]) {}

  Bits run() {
    const bool is_one_table = signature_.width <= 16 && circuit_.fits({a_, b_, c_});
    return is_one_table ? direct(signature_, {a_, b_, c_}, signature_.width) : composed();
  }

 private:
  Bits composed() {
    using namespace arithmetic;
    const size_t width = a_.size();
    const Op op = signature_.op;
    // clang-format off
    switch (op) {
      case Op::Mov: case Op::Zext: case Op::Lo: case Op::Trunc: return a_;
      case Op::Sext:    return resized(a_, signature_.width, a_.back());
      case Op::Hi:      return slice(a_, signature_.width);
      case Op::Pack:    return joined(b_, a_);
      case Op::Not:     return inverted(a_);
      case Op::Neg:     return negate_if(circuit_, ~Bit{}, a_);
      case Op::Abs:     return magnitude(a_);
      case Op::Relu:    return pick(a_.back(), Bits(width), a_);
      case Op::Popcnt:  return population();
      case Op::Clz:     return leading_zeros(a_);
      case Op::Add:     return add(circuit_, a_, b_);
      case Op::Sub:     return subtract(circuit_, a_, b_);
      case Op::Mul:     return multiply(circuit_, a_, b_, width, false);
      case Op::Mulm: case Op::Smulm: return slice(multiply(circuit_, a_, b_, 2 * width, op == Op::Smulm), width);
      case Op::Mulw: case Op::Smulw: return multiply(circuit_, a_, b_, 2 * width, op == Op::Smulw);
      case Op::Qmul:    return scaled_product();
      case Op::Addsat: case Op::Subsat: case Op::Saddsat: case Op::Ssubsat: return saturated();
      case Op::Div: case Op::Mod: case Op::Div4: case Op::Mod4: return unsigned_division();
      case Op::Sdiv: case Op::Smod: return signed_division();
      case Op::And: case Op::Or: case Op::Xor: return bitwise();
      case Op::Min:     return pick(comparison(Op::Lt), a_, b_);
      case Op::Max:     return pick(comparison(Op::Gt), a_, b_);
      case Op::Smin:    return pick(comparison(Op::Slt), a_, b_);
      case Op::Smax:    return pick(comparison(Op::Sgt), a_, b_);
      case Op::Shl: case Op::Shr: case Op::Sar: case Op::Rol: case Op::Ror: return shift(circuit_, op, a_, b_);
      case Op::Csel:    return pick(any(circuit_, a_), b_, c_);
      case Op::Cdup:    return pick(any(circuit_, a_), b_, Bits(b_.size()));
      case Op::Ncdup:   return pick(any(circuit_, a_), Bits(b_.size()), b_);
      case Op::Sigmoid: return tree();
      default:          return {comparison(op)};
    }
    // clang-format on
  }

  Bit comparison(Op op) {
    using arithmetic::compare;
    // clang-format off
    switch (op) {
      case Op::Carry:  return compare(circuit_, Op::Lt, inverted(a_), b_);
      case Op::Borrow: return compare(circuit_, Op::Lt, a_, b_);
      case Op::Gt:     return compare(circuit_, Op::Lt, b_, a_);
      case Op::Gte:    return compare(circuit_, Op::Lte, b_, a_);
      case Op::Slt:    return compare(circuit_, Op::Lt, biased(a_), biased(b_));
      case Op::Slte:   return compare(circuit_, Op::Lte, biased(a_), biased(b_));
      case Op::Sgt:    return compare(circuit_, Op::Lt, biased(b_), biased(a_));
      case Op::Sgte:   return compare(circuit_, Op::Lte, biased(b_), biased(a_));
      default:         return compare(circuit_, op, a_, b_);
    }
    // clang-format on
  }

  /// Flipping the sign bit puts signed numbers in unsigned order.
  static Bits biased(Bits bits) {
    bits.back() = ~bits.back();
    return bits;
  }

  Bits direct(const Signature& signature, const std::vector<Bits>& operands, size_t width) {
    return circuit_.look_up(mnemonic_of(signature.op), operands, width,
                            [&](std::span<const uint64_t> values) {
                              Arguments arguments{};
                              std::copy(values.begin(), values.end(), arguments.begin());
                              return evaluate(signature, arguments);
                            });
  }

  Bits pick(Bit condition, const Bits& if_set, const Bits& otherwise) {
    return arithmetic::choose(circuit_, {condition}, {otherwise, if_set});
  }

  Bits magnitude(const Bits& value) {
    if (value.size() == 8) return direct({Op::Abs, 8, {8}}, {value}, 8);
    return arithmetic::negate_if(circuit_, value.back(), value);
  }

  Bits bitwise() {
    Bits result;
    for (size_t first = 0, limb = circuit_.limb(); first < a_.size(); first += limb) {
      result = joined(result, direct(signature_, {slice(a_, first, limb), slice(b_, first, limb)}, limb));
    }
    return result;
  }

  Bits population() {
    std::vector<Bits> columns(std::bit_width(a_.size()));
    columns[0] = a_;
    return arithmetic::sum(circuit_, std::move(columns));
  }

  Bits leading_zeros(const Bits& value) {
    if (value.size() == 8) return direct({Op::Clz, 8, {8}}, {value}, 4);
    const Bits high = leading_zeros(slice(value, value.size() / 2));
    const Bits low = leading_zeros(slice(value, 0, value.size() / 2));
    if (value.size() == 16)
      return circuit_.look_up("clz", {high, low}, 5, [](auto v) { return v[0] < 8 ? v[0] : 8 + v[1]; });
    // A count's top bit says that its half is all zeros.
    const size_t top = high.size() - 1;
    return pick(high[top], joined(slice(low, 0, top), {~low[top], low[top]}),
                resized(slice(high, 0, top), top + 2));
  }

  Bits scaled_product() {
    const size_t width = a_.size();
    const Bits count = c_.empty() ? constant_bits(width / 2, 8) : c_;
    if (!std::ranges::all_of(count, &Bit::is_constant))
      return arithmetic::shift(circuit_, Op::Sar, arithmetic::multiply(circuit_, a_, b_, 2 * width, true),
                               count);
    uint64_t dropped = 0;
    for (size_t i = 0; i < count.size(); ++i) dropped |= uint64_t{count[i].is_inverted} << i;
    const Bits product =
        arithmetic::multiply(circuit_, a_, b_, width + std::min<uint64_t>(dropped, width), true);
    return resized(slice(product, dropped), width, product.back());
  }

  Bits saturated() {
    const size_t width = a_.size();
    const bool is_signed = signature_.op == Op::Saddsat || signature_.op == Op::Ssubsat;
    const bool adds = signature_.op == Op::Addsat || signature_.op == Op::Saddsat;
    const Bits a = resized(a_, width + 1, is_signed ? a_.back() : Bit{});
    const Bits b = resized(b_, width + 1, is_signed ? b_.back() : Bit{});
    const Bits exact = adds ? arithmetic::add(circuit_, a, b) : arithmetic::subtract(circuit_, a, b);
    const Bits wrapped = slice(exact, 0, width);
    if (!is_signed) return pick(exact.back(), constant_bits(adds ? UINT64_MAX : 0, width), wrapped);
    const Bits lowest = biased(Bits(width));
    return arithmetic::choose(circuit_, slice(exact, width - 1),
                              {wrapped, inverted(lowest), lowest, wrapped});
  }

  Bits unsigned_division() {
    const Op op = signature_.op;
    const Bits divisor = op == Op::Div4 || op == Op::Mod4 ? slice(b_, 0, 4) : b_;
    const arithmetic::Division division = arithmetic::divide(circuit_, a_, divisor);
    if (op != Op::Mod4) return op == Op::Mod ? division.remainder : division.quotient;
    return joined(division.remainder, arithmetic::choose(circuit_, {arithmetic::any(circuit_, divisor)},
                                                         {slice(a_, 4), Bits(a_.size() - 4)}));
  }

  Bits signed_division() {
    const arithmetic::Division division = arithmetic::divide(circuit_, magnitude(a_), magnitude(b_));
    if (signature_.op == Op::Smod) return arithmetic::negate_if(circuit_, a_.back(), division.remainder);
    const Bits is_negative =
        circuit_.look_up("sign", {{a_.back()}, {b_.back()}, {arithmetic::any(circuit_, b_)}}, 1,
                         [](auto v) { return (v[0] ^ v[1]) & v[2]; });
    return arithmetic::negate_if(circuit_, is_negative[0], division.quotient);
  }

  Bits tree() {
    Truth truth{a_, std::vector<uint16_t>(size_t{1} << a_.size())};
    for (size_t x = 0; x < truth.values.size(); ++x) truth.values[x] = evaluate(signature_, {x});
    return arithmetic::table_tree(circuit_, mnemonic_of(signature_.op), std::move(truth), signature_.width);
  }

  Circuit& circuit_;
  const Signature& signature_;
  const Bits& a_;
  const Bits& b_;
  const Bits& c_;
};

/// Lowers each `slice_width` bits of the results as a tree of their own.
Recipe sliced_recipe(const std::vector<uint16_t>& values, unsigned output_bits, unsigned limb,
                     unsigned slice_width) {
  Circuit circuit(limb);
  Bits result;
  for (unsigned first = 0; first < output_bits; first += slice_width) {
    const unsigned width = std::min(slice_width, output_bits - first);
    Truth truth{source_bits(0, std::countr_zero(values.size())), values};
    for (uint16_t& value : truth.values) value = value >> first & ((1U << width) - 1);
    result = joined(result, arithmetic::table_tree(circuit, "lut", std::move(truth), width));
  }
  return circuit.finish(result);
}

void check_limb(unsigned limb) {
  if (limb != 4 && limb != 8) throw std::invalid_argument("a limb has 4 or 8 bits");
}

}  // namespace

Recipe specialised_recipe(const Signature& signature, const KnownOperands& known, unsigned limb) {
  check_limb(limb);
  if (!has_meaning(signature.op)) throw std::invalid_argument("the instruction has no recipe");
  std::vector<Bits> operands;
  for (size_t i = 0; i < known.size(); ++i) {
    const unsigned width = signature.operands[i];
    operands.push_back(known[i] ? constant_bits(*known[i], width) : source_bits(i, width));
  }
  Circuit circuit(limb);
  return circuit.finish(resized(Lowering(circuit, signature, operands).run(), signature.width));
}

const Recipe& recipe_of(const Signature& signature, unsigned limb) {
  static std::mutex mutex;
  static std::map<std::pair<Signature, unsigned>, Recipe> recipes;
  const std::lock_guard lock(mutex);
  const auto found = recipes.find({signature, limb});
  if (found != recipes.end()) return found->second;
  return recipes.emplace(std::pair(signature, limb), specialised_recipe(signature, {}, limb)).first->second;
}

Recipe recipe_of(const std::vector<uint16_t>& values, unsigned output_bits, unsigned limb) {
  check_limb(limb);
  if (!std::has_single_bit(values.size())) throw std::invalid_argument("a table has 2^k results");
  Recipe whole = sliced_recipe(values, output_bits, limb, output_bits);
  if (values.size() <= size_t{1} << 2 * limb || output_bits <= limb) return whole;
  // One tree shares its choices among the limbs, but a limb alone may depend on few of the inputs.
  Recipe by_limb = sliced_recipe(values, output_bits, limb, limb);
  return by_limb.steps.size() < whole.steps.size() ? by_limb : whole;
}

uint64_t evaluate(const Recipe& recipe, const Arguments& arguments) {
  std::vector<uint64_t> sources(arguments.begin(), arguments.end());
  const auto gather = [&](const std::vector<Wire>& wires) {
    uint64_t value = 0;
    for (size_t i = 0; i < wires.size(); ++i) {
      const Wire wire = wires[i];
      value |= (wire.source == Wire::kConstant ? wire.bit : sources[wire.source] >> wire.bit & 1) << i;
    }
    return value;
  };
  for (const Recipe::Step& step : recipe.steps) sources.push_back(step.table->entries[gather(step.inputs)]);
  return gather(recipe.result);
}

}  // namespace lutra::isa
