#include <bit>

#include "runtime/core/scratch.h"
#include "runtime/lhe/prepared_keys.h"

namespace lutra::runtime::lhe {
namespace {

constexpr unsigned kTreeDepth = std::countr_zero(kDegree);
constexpr unsigned kByteDepth = std::countr_zero(kBlockBytes);

/// A walk down the tree that splits a block by one bit of the coefficient's number at each depth, from the
/// lowest: first the byte's, then the bit's, then the level's. It enters only subtrees that are wanted.
struct Expansion {
  const PreparedKeys& keys;
  const std::array<Selector*, 8>& bits;
  unsigned byte;
  Leaf* odd_parts;  ///< One for each depth.

  /// Whether a wanted coefficient is `residue` modulo 2^depth.
  bool wanted(unsigned depth, unsigned residue) const {
    const unsigned mask = ((1U << depth) - 1) % (8 * kBlockBytes);
    for (unsigned bit = 0; bit < 8; ++bit) {
      if (bits[bit] && ((byte + (bit << kByteDepth) - residue) & mask) == 0) return true;
    }
    return false;
  }

  void descend(Leaf& node, unsigned depth, unsigned residue) const {
    if (!wanted(depth, residue)) return;
    if (depth == kTreeDepth) {
      keys.fill(*bits[residue / kBlockBytes % 8], residue / (8 * kBlockBytes), node);
      return;
    }
    Leaf& odd = odd_parts[depth];
    const unsigned stage = kTreeDepth - depth;
    (stage >= kFirstFineStage ? keys.expansion : keys.trace)
        .split(stage, node.coefficients.data(), odd.coefficients.data());
    descend(node, depth + 1, residue);
    descend(odd, depth + 1, residue + (1U << depth));
  }
};

}  // namespace

void Evaluator::expand(const Bundle& bundle, size_t byte, const std::array<Selector*, 8>& bits) const {
  thread_local Scratch<Leaf> scratch;
  Leaf* root = scratch.get(1 + kTreeDepth);
  bundle.block(byte / kBlockBytes, *root);
  // Each split doubles the message. Dividing here, over the reals, leaves multiples of 1 / N in the phase,
  // which the same doublings turn into whole numbers; so the block's own noise is not magnified.
  double* values = root->coefficients.data();
  kernels().add_rotated(kDegree, kPolynomials, nullptr, 1.0 / kDegree, values, 0, values);
  Expansion{*keys_, bits, static_cast<unsigned>(byte % kBlockBytes), root + 1}.descend(*root, 0, 0);
}

}  // namespace lutra::runtime::lhe
