// A function of a short sum, as the polynomial that the sum turns: the sum itself is never made.
#include <algorithm>
#include <map>
#include <utility>

#include "vm/optimise/accumulator.h"
#include "vm/optimise/tables.h"

namespace lutra::vm {
namespace {

/// A sum as `least` plus an index of at most `most`.
struct ShortSum {
  std::vector<Summand> summands;
  Weight least = 0;
  unsigned most = 0;
  double depth = 0;
};

std::optional<ShortSum> as_short_sum(const Diagrams& diagrams, const Sum& sum, unsigned width) {
  ShortSum found{rows_of(diagrams, sum), sum.constant};
  Edge row = kFalse;
  for (Summand& summand : found.summands) {
    summand.falls = (summand.size >> (width - 1) & 1) != 0;
    summand.size = (summand.falls ? -summand.size : summand.size) & low_columns(width);
    if (summand.size >= kDegree - found.most) return std::nullopt;
    found.most += static_cast<unsigned>(summand.size);
    if (summand.falls) found.least -= summand.size;
    found.depth +=
        summand.bit_depth + (std::exchange(row, summand.row) == summand.row ? 0 : summand.row_depth);
  }
  return found;
}

/// The two bits of a digit at each index.
using DigitColumn = std::vector<uint8_t>;

std::vector<Turned> turn_columns(Circuit& circuit, const ShortSum& sum,
                                 std::span<const DigitColumn> columns) {
  const unsigned stride = stride_of(columns.size(), sum.most);
  Plain polynomial = {};
  for (size_t digit = 0; digit < columns.size(); ++digit) {
    std::ranges::transform(columns[digit], &polynomial[digit * stride],
                           [](uint8_t bits) { return runtime::lhe::digit_eighths(bits >> 1, bits & 1); });
  }
  Accumulator accumulator(circuit, polynomial);
  for (size_t i = 0; i < sum.summands.size(); ++i) {
    const Summand& summand = sum.summands[i];
    accumulator.add(summand, static_cast<int>(summand.size));
    if (i + 1 == sum.summands.size() || sum.summands[i + 1].row != summand.row)
      accumulator.end_row(summand.row);
  }
  std::vector<Turned> digits(columns.size());
  for (size_t digit = 0; digit < columns.size(); ++digit) digits[digit] = accumulator.at(digit * stride);
  return digits;
}

}  // namespace

std::optional<Word> look_up_sum(Words& words, Sum sum, std::span<const uint64_t> table, unsigned width) {
  Circuit& circuit = words.circuit();
  const unsigned index_bits = std::countr_zero(table.size());
  sum.collect(words, index_bits);
  if (sum.terms.size() <= kMostTabulatedBits || !as_short_sum(circuit.diagrams, sum, index_bits))
    return std::nullopt;
  prepare_for_rotation(words, sum, index_bits);
  const std::optional<ShortSum> turning = as_short_sum(circuit.diagrams, sum, index_bits);
  if (!turning || turning->depth > circuit.budget()) return std::nullopt;

  std::vector<uint64_t> values(turning->most + 1);
  uint64_t varying = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = table[static_cast<size_t>(turning->least + index) & (table.size() - 1)];
    varying |= values[index] ^ values[0];
  }
  // The digits of an extended sign are all one column.
  std::vector<DigitColumn> columns;
  std::map<unsigned, size_t> column_of;
  for (unsigned digit = 0; 2 * digit < width; ++digit) {
    if ((varying >> 2 * digit & 3) == 0) continue;
    DigitColumn column(values.size());
    std::ranges::transform(values, column.begin(), [&](uint64_t value) { return value >> 2 * digit & 3; });
    column_of[digit] = std::ranges::find(columns, column) - columns.begin();
    if (column_of[digit] == columns.size()) columns.push_back(std::move(column));
  }
  const size_t fit = kDegree / values.size();
  const size_t passes = (columns.size() + fit - 1) / fit;
  const unsigned sum_digits = (std::bit_width(turning->most) + 1) / 2;
  if (static_cast<double>(passes) * turning->depth > sum_digits * (turning->depth + kRefreshCmuxes))
    return std::nullopt;

  std::vector<Turned> digits;
  for (size_t first = 0; first < columns.size(); first += fit) {
    const std::vector<Turned> more = turn_columns(
        circuit, *turning, std::span(columns).subspan(first, std::min(fit, columns.size() - first)));
    digits.insert(digits.end(), more.begin(), more.end());
  }
  Word word = Word::constant(width, values[0]);
  for (unsigned i = 0; i < width; ++i) {
    if (varying >> i & 1) word.bits[i].edge = Circuit::kUndefined;
  }
  for (const auto& [digit, column] : column_of) words.bind(word, digit, {.digit = digits[column]});
  word.unrefreshed = true;
  return word;
}

}  // namespace lutra::vm
