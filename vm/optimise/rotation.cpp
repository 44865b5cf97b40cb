#include "vm/optimise/rotation.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace lutra::vm {

Rotation::Rotation(Words& words, const Sum& sum, unsigned first, unsigned width)
    : words_(words), first_(first), columns_(first + width + (first + width) % 2), constant_(sum.constant) {
  std::vector<Edge> factors;
  for (const Sum::Term& term : sum.terms) {
    const uint32_t size = size_of_weight(term.weight, columns_);
    const bool falls = size != (term.weight & mask_of(columns_));
    if (falls) constant_ += term.weight;
    pieces_.push_back({term.a.edge, term.b.edge, size, falls});
    factors.insert(factors.end(), {term.a.edge, term.b.edge});
  }
  Circuit& circuit = words.circuit();
  for (unsigned deepest = 256; !choose_chunks(); deepest /= 2) {
    if (deepest == 0) throw std::logic_error("a sum has outgrown the noise");
    for (const Edge factor : factors) circuit.flatten(std::array{factor}, deepest);
    loads_ = {};
  }
}

const Rotation::Load& Rotation::load_of(unsigned from, unsigned to) {
  std::optional<Load>& load = loads_[from / 2][to / 2];
  if (load) return *load;
  const Diagrams& diagrams = words_.circuit().diagrams;
  load = Load();
  Edge row = kFalse;
  for (const Piece& piece : pieces_) {
    const uint32_t size = piece.size >> from & mask_of(to - from);
    if (size == 0) continue;
    load->most += size;
    if (load->most >= kDegree) break;
    const bool starts_row = std::exchange(row, piece.a) != piece.a;
    load->depth += diagrams.depth(piece.b) + (starts_row ? diagrams.depth(piece.a) : 0);
  }
  return *load;
}

std::optional<Rotation::Chunk> Rotation::shape_chunk(unsigned from, unsigned to, uint64_t carry_in) {
  const uint64_t most = (constant_ >> from & mask_of(to - from)) + load_of(from, to).most + carry_in;
  Chunk chunk{from, to, std::min<unsigned>(std::bit_width(most), columns_ - from)};
  if (chunk.bits > 16 || load_of(from, to).most >= kDegree) return std::nullopt;
  chunk.carry = to == columns_ ? 0 : most >> (to - from);
  const unsigned lowest = (std::clamp(first_, from, to) - from) / 2;
  // The high digits need the whole total; lower ones need less of it, and so more of them share a table.
  for (unsigned top = (chunk.bits + 1) / 2; top > lowest;) {
    const Load& load = load_of(from, std::min(to, from + 2 * top));
    const uint64_t index = load.most + std::min<uint64_t>(carry_in, mask_of(2 * top));
    const unsigned fit = std::min<uint64_t>(top - lowest, kDegree / (index + 1));
    if (fit == 0 || load.depth + std::bit_width(carry_in) > words_.circuit().budget()) return std::nullopt;
    chunk.groups.push_back({top - fit, top, index});
    chunk.cost += static_cast<size_t>(load.depth);
    top -= fit;
  }
  // The next chunk waits for the carries, which costs about one refresh more.
  if (chunk.carry > 0) chunk.cost += kRefreshCost * ((chunk.bits - (to - from) + 1) / 2 + 1);
  return chunk;
}

bool Rotation::choose_chunks() {
  std::array<std::optional<Chunk>, 17>
      best;  // The last chunk of the cheapest way to each boundary, and its total.
  best[0] = Chunk{};
  for (unsigned from = 0; from < columns_; from += 2) {
    for (unsigned to = from + 2; best[from / 2] && to <= columns_; to += 2) {
      std::optional<Chunk> chunk = shape_chunk(from, to, best[from / 2]->carry);
      if (!chunk) break;
      chunk->cost += best[from / 2]->cost;
      if (!best[to / 2] || chunk->cost < best[to / 2]->cost) best[to / 2] = std::move(chunk);
    }
  }
  if (!best[columns_ / 2]) return false;
  cost_ = best[columns_ / 2]->cost;
  for (unsigned to = columns_; to > 0; to = chunks_.front().from)
    chunks_.insert(chunks_.begin(), *best[to / 2]);
  return true;
}

/// Returns the group's digits at their own numbers.
Digits Rotation::turn_table(const Chunk& chunk, const Group& group, std::span<const Bit> carry) const {
  Circuit& circuit = words_.circuit();
  const unsigned count = group.to - group.from;
  const unsigned stride = group.most < kDegree / 4 && count <= 4 ? kDegree / 4 : kDegree / count;
  Plain table = {};
  for (unsigned digit = group.from; digit < group.to; ++digit) {
    for (unsigned index = 0; index <= group.most; ++index) {
      const unsigned bits = ((constant_ >> chunk.from & mask_of(chunk.to - chunk.from)) + index) >> 2 * digit;
      table[(digit - group.from) * stride + index] = runtime::lhe::digit_eighths(bits >> 1 & 1, bits & 1);
    }
  }

  const auto size_of = [&](const Piece& piece) -> int {
    return piece.size >> chunk.from & mask_of(std::min(chunk.to - chunk.from, 2 * group.to));
  };
  Operand leaf = circuit.plain(table);
  // Products that share a factor share its CMux: it chooses between the table with their row and without.
  for (auto piece = pieces_.begin(); piece != pieces_.end();) {
    const Edge a = piece->a;
    Operand with = leaf;
    int offset = 0;
    for (; piece != pieces_.end() && piece->a == a; ++piece) {
      const int size = size_of(*piece);
      if (size == 0) continue;
      with = circuit.branch(piece->b, turned(with, piece->falls ? size : -size), with);
      if (piece->falls) offset += size;
    }
    leaf = turned(circuit.branch(a, with, leaf), -offset);
  }
  // The carry comes last, so that all else is done while it is being refreshed.
  for (unsigned bit = 0; bit < carry.size() && bit < 2 * group.to; ++bit) {
    leaf = circuit.branch(carry[bit].edge, turned(leaf, -(1 << bit)), leaf);
  }
  Digits digits;
  for (unsigned digit = group.from; digit < group.to; ++digit)
    digits[digit] = turned(leaf, -(digit - group.from) * stride);
  return digits;
}

Word Rotation::build() const {
  Word result{columns_ - first_};
  Word carry;
  for (const Chunk& chunk : chunks_) {
    Word total{chunk.bits};
    for (const Group& group : chunk.groups) {
      const Digits digits = turn_table(chunk, group, carry.used());
      for (unsigned bit = 2 * group.from; bit < std::min(2 * group.to, chunk.bits); ++bit) {
        total.bits[bit].edge = Circuit::kUndefined;
      }
      for (unsigned digit = group.from; digit < group.to; ++digit)
        words_.bind(total, digit, {.digit = digits[digit]});
    }
    for (unsigned column = std::max(chunk.from, first_); column < std::min(chunk.to, chunk.from + chunk.bits);
         ++column) {
      result.bits[column - first_] = total.bits[column - chunk.from];
    }
    const unsigned columns = chunk.to - chunk.from;
    carry = total.slice(columns, chunk.bits > columns ? chunk.bits - columns : 0);
  }
  result.dormant = true;
  return result;
}

}  // namespace lutra::vm
