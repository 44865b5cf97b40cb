#include "isa/arithmetic.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"

namespace lutra::isa::arithmetic {
namespace {

/// The bits that one table of a sum adds up: a field for each column from `first` on.
struct Heap {
  std::vector<Bits> fields;
  unsigned highest = 0;  ///< What they can add up to.
};

/// Moves as many bits out of `columns` as one table can read and can write the sum of.
Heap take_heap(const Circuit& circuit, std::vector<Bits>& columns, size_t first) {
  const bool wraps = columns.size() - first <= circuit.limb();
  Heap heap;
  for (size_t offset = 0; offset < circuit.limb() && first + offset < columns.size(); ++offset) {
    Heap larger = heap;
    larger.fields.emplace_back();
    Bits& column = columns[first + offset];
    for (const Bit bit : column) {
      larger.fields.back().push_back(bit);
      if (!circuit.fits(larger.fields) ||
          (!wraps && (larger.highest + (1U << offset)) >> circuit.limb() != 0)) {
        larger.fields.back().pop_back();
        break;
      }
      larger.highest += 1U << offset;
    }
    const size_t taken = larger.fields.back().size();
    if (taken < std::min<size_t>(2, column.size())) break;  // Swapping one bit for another gains nothing.
    column = slice(column, taken);
    heap = std::move(larger);
  }
  return heap;
}

void add_to_columns(std::vector<Bits>& columns, const Bits& bits, size_t first) {
  for (size_t i = 0; i < bits.size() && first + i < columns.size(); ++i) {
    if (bits[i] != Bit{}) columns[first + i].push_back(bits[i]);
  }
}

/// The divisor as a dividend of `width` bits sees it: its higher bits matter only by being there.
Bits narrowed_divisor(Circuit& circuit, const Bits& b, size_t width) {
  return b.size() <= width + 1 ? b : joined(slice(b, 0, width), {any(circuit, slice(b, width))});
}

Bits moved(Op op, const Bits& a, size_t amount) {
  const size_t width = a.size();
  if (op == Op::Rol || op == Op::Ror)
    return slice(joined(a, a), op == Op::Ror ? amount : width - amount, width);
  if (op == Op::Shl) return resized(joined(Bits(amount), a), width);
  return resized(slice(a, amount), width, op == Op::Sar ? a.back() : Bit{});
}

/// The same function, with its `window` highest inputs replaced by the number of the sub-table that they
/// pick, if that number is shorter.
bool merge_equal_subtables(Circuit& circuit, std::string_view name, Truth& truth, size_t window) {
  const size_t low = truth.inputs.size() - window;
  const size_t size = size_t{1} << low;
  std::map<std::vector<uint16_t>, unsigned> numbers;
  std::vector<unsigned> number_of;
  std::vector<uint16_t> values;
  for (const uint16_t* first = truth.values.data(); number_of.size() >> window == 0; first += size) {
    const auto [entry, is_new] = numbers.emplace(std::vector(first, first + size), numbers.size());
    if (is_new) values.insert(values.end(), first, first + size);
    number_of.push_back(entry->second);
  }
  const size_t bits = std::bit_width(numbers.size() - 1);
  if (bits == window) return false;
  // Numbers that never occur repeat those half the range below, where no table is needed to choose.
  while (values.size() < size << bits) values.push_back(values[values.size() - (size << bits) / 2]);
  const Bits number =
      circuit.look_up_once(name, {slice(truth.inputs, low)}, bits, [&](auto v) { return number_of[v[0]]; });
  truth = {joined(slice(truth.inputs, 0, low), number), std::move(values)};
  return true;
}

/// The same function, with its `count` lowest inputs made the highest.
Truth rotated(const Truth& truth, size_t count) {
  Truth result{moved(Op::Ror, truth.inputs, count), truth.values};
  for (size_t index = 0; index < truth.values.size(); ++index) {
    const size_t low = index & ((size_t{1} << count) - 1);
    result.values[index >> count | low << (truth.inputs.size() - count)] = truth.values[index];
  }
  return result;
}

}  // namespace

Bits choose(Circuit& circuit, const Bits& control, const std::vector<Bits>& options) {
  const auto fields_of = [&](size_t first, size_t count) {
    std::vector<Bits> fields = {control};
    for (const Bits& option : options) fields.push_back(slice(option, first, count));
    return fields;
  };
  Bits result;
  while (result.size() < options[0].size()) {
    size_t count = std::min<size_t>(circuit.limb(), options[0].size() - result.size());
    while (count > 1 && !circuit.fits(fields_of(result.size(), count))) --count;
    const std::vector<Bits> fields = fields_of(result.size(), count);
    result = joined(result, circuit.look_up("select", fields, count, [](auto v) { return v[1 + v[0]]; }));
  }
  return result;
}

Bit any(Circuit& circuit, Bits bits) {
  const size_t group = 2 * circuit.limb();
  while (bits.size() > 1) {
    // From the top, so that the longer ends of one number share the work of the shorter.
    const size_t rest = bits.size() - std::min(group, bits.size());
    bits = joined(slice(bits, 0, rest),
                  circuit.look_up("any", {slice(bits, rest)}, 1, [](auto v) { return v[0] != 0; }));
  }
  return bits.at(0);
}

Bit compare(Circuit& circuit, Op op, const Bits& a, const Bits& b) {
  const auto verdict = [op](auto v) -> unsigned {
    if (v[0] == v[1]) return v[2];
    return op == Op::Ne || (op != Op::Eq && v[0] < v[1]);
  };
  Bits so_far = constant_bits(op == Op::Eq || op == Op::Lte ? 1 : 0, 1);
  const size_t step = circuit.limb() - 1;
  // The first table reads no verdict, so it has room for a bit that would otherwise need its own table.
  size_t count = a.size() % step == 1 ? step + 1 : step;
  for (size_t first = 0; first < a.size(); first += count, count = step) {
    so_far = circuit.look_up(mnemonic_of(op), {slice(a, first, count), slice(b, first, count), so_far}, 1,
                             verdict);
  }
  return so_far[0];
}

Bits sum(Circuit& circuit, std::vector<Bits> columns) {
  const auto total = [](std::span<const uint64_t> fields) {
    unsigned value = 0;
    for (size_t offset = 0; offset < fields.size(); ++offset)
      value += std::popcount(fields[offset]) << offset;
    return value;
  };
  Bits result;
  for (size_t first = 0; first < columns.size(); ++first) {
    while (columns[first].size() > 1) {
      const Heap heap = take_heap(circuit, columns, first);
      const size_t width = std::min<size_t>(std::bit_width(heap.highest), columns.size() - first);
      add_to_columns(columns, circuit.look_up("sum", heap.fields, width, total), first);
    }
    result.push_back(columns[first].empty() ? Bit{} : columns[first][0]);
  }
  return result;
}

Bits add(Circuit& circuit, const Bits& a, const Bits& b, Bit carry) {
  std::vector<Bits> columns(a.size());
  for (const Bits& term : {a, b, Bits{carry}}) add_to_columns(columns, term, 0);
  return sum(circuit, std::move(columns));
}

Bits subtract(Circuit& circuit, const Bits& a, const Bits& b) { return add(circuit, a, inverted(b), ~Bit{}); }

Bits negate_if(Circuit& circuit, Bit condition, const Bits& a) {
  Bits result;
  Bit carry = condition;
  while (result.size() < a.size()) {
    const size_t left = a.size() - result.size();
    const Bits part = slice(a, result.size(), left <= circuit.limb() ? left : circuit.limb() - 1);
    const unsigned ones = (1U << part.size()) - 1;
    const Bits negated = circuit.look_up("negate", {part, {condition}, {carry}}, part.size() + 1,
                                         [&](auto v) { return (v[0] ^ v[1] * ones) + v[2]; });
    result = joined(result, slice(negated, 0, part.size()));
    carry = negated.back();
  }
  return result;
}

Bits multiply(Circuit& circuit, const Bits& a, const Bits& b, size_t width, bool is_signed) {
  const size_t limb = circuit.limb();
  std::vector<Bits> columns(width);
  unsigned __int128 correction = 0;
  for (size_t i = 0; i < a.size(); i += limb) {
    for (size_t j = 0; j < b.size() && i + j < width; j += limb) {
      // The top limb of a signed number is signed: flipping and subtracting its top bit extends it.
      const bool is_signed_a = is_signed && i + limb == a.size();
      const bool is_signed_b = is_signed && j + limb == b.size();
      const auto sign_of = [&](bool has_sign) {
        return constant_bits(has_sign ? 1U << (limb - 1) : 0, limb);
      };
      Bits product = circuit.look_up(
          "product", {slice(a, i, limb), slice(b, j, limb), sign_of(is_signed_a), sign_of(is_signed_b)},
          2 * limb, [](auto v) { return ((v[0] ^ v[2]) - v[2]) * ((v[1] ^ v[3]) - v[3]); });
      if (is_signed_a || is_signed_b) {  // A sign bit x weighs -x, which is (not x) - 1.
        product.back() = ~product.back();
        correction -= static_cast<unsigned __int128>(1) << (i + j + 2 * limb - 1);
      }
      add_to_columns(columns, product, i + j);
    }
  }
  for (const unsigned first : {0, 64}) add_to_columns(columns, constant_bits(correction >> first, 64), first);
  return sum(circuit, std::move(columns));
}

/// Long division. While the numbers are short, one table does several steps.
Division divide(Circuit& circuit, const Bits& a, const Bits& b) {
  Division result;
  const auto one_table_takes = [&](size_t count) {
    const size_t width = result.remainder.size() + count;
    return width + std::min(b.size(), width + 1) <= 2 * circuit.limb();
  };
  for (size_t left = a.size(); left > 0; left = a.size() - result.quotient.size()) {
    size_t count = std::min<size_t>(left, circuit.limb());
    while (count > 1 && !one_table_takes(count)) --count;
    const Bits dividend = joined(slice(a, left - count, count), result.remainder);
    const Bits divisor = narrowed_divisor(circuit, b, dividend.size());
    const size_t kept = std::min(dividend.size(), b.size());
    Bits digit;
    if (one_table_takes(count)) {
      digit = circuit.look_up("div", {dividend, divisor}, count,
                              [](auto v) { return v[1] == 0 ? ~0U : v[0] / v[1]; });
      result.remainder = circuit.look_up("mod", {dividend, divisor}, kept,
                                         [](auto v) { return v[1] == 0 ? v[0] : v[0] % v[1]; });
    } else {
      const size_t width = std::max(dividend.size(), divisor.size());
      const Bits difference = add(circuit, resized(dividend, width + 1),
                                  resized(inverted(resized(divisor, width)), width + 1), ~Bit{});
      digit = {difference.back()};
      result.remainder = choose(circuit, digit, {slice(dividend, 0, kept), slice(difference, 0, kept)});
    }
    result.quotient = joined(digit, result.quotient);
  }
  return result;
}

/// A barrel shifter, a few bits of the count to a stage.
Bits shift(Circuit& circuit, Op op, Bits a, const Bits& count) {
  const size_t useful = std::countr_zero(a.size());
  Bits control = slice(count, 0, useful);
  if (op != Op::Rol && op != Op::Ror) control.push_back(any(circuit, slice(count, useful)));
  const size_t step = circuit.fits({a, control}) ? control.size() : std::countr_zero(circuit.limb());
  for (size_t first = 0; first < control.size(); first += step) {
    const Bits stage = slice(control, first, step);
    std::vector<Bits> options;
    for (size_t value = 0; value >> stage.size() == 0; ++value)
      options.push_back(moved(op, a, value << first));
    a = choose(circuit, stage, options);
  }
  return a;
}

Bits table_tree(Circuit& circuit, std::string_view name, Truth truth, size_t width) {
  const size_t window = 2 * circuit.limb();
  for (truth.drop_unused_inputs(); truth.inputs.size() > window; truth.drop_unused_inputs()) {
    if (merge_equal_subtables(circuit, name, truth, window)) continue;
    if (Truth turned = rotated(truth, window); merge_equal_subtables(circuit, name, turned, window)) {
      truth = rotated(turned, truth.inputs.size() - window);
      continue;
    }
    const Bits low = slice(truth.inputs, 0, truth.inputs.size() - 1);
    const auto middle = truth.values.begin() + std::ssize(truth.values) / 2;
    return choose(circuit, {truth.inputs.back()},
                  {table_tree(circuit, name, {low, {truth.values.begin(), middle}}, width),
                   table_tree(circuit, name, {low, {middle, truth.values.end()}}, width)});
  }
  return circuit.look_up_once(name, {truth.inputs}, width, [&](auto v) { return truth.values[v[0]]; });
}

}  // namespace lutra::isa::arithmetic
