#include "runtime/tree_bml/evaluator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/core/modulus_switch.h"
#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/two_cores.h"

namespace lutra::runtime::tree_bml {
namespace {

/// How many blind rotations share a pass over the key.
constexpr size_t kRotationsPerPass = 4;

/// Adds an entry to the test polynomial in `ciphertext`.
void add_entry(const Parameters& parameters, const Entry& entry, unsigned first_tooth, double* ciphertext) {
  const Ring ring = parameters.bootstrap.ring;
  add_to_teeth(parameters, first_tooth, entry.constant * kDigitScale, ciphertext + ring.dimension());
  for (const auto [comb, factor] : entry.terms) {
    if (factor == 0) continue;
    kernels().add_rotated(ring.degree, ring.polynomials(), ciphertext, factor, comb, first_tooth, ciphertext);
  }
}

/// One evaluation of a tree.
class TreeWalk {
 public:
  TreeWalk(const Evaluator& evaluator, const Tree& tree)
      : evaluator_(evaluator),
        tree_(tree),
        ring_(evaluator.parameters().bootstrap.ring),
        packed_(tree.packed_values()),
        results_(tree.results.size(), Lwe(ring_.dimension() + 1)) {
    for (unsigned value = 0; value < kBase; ++value) {
      if (Lwe* result = result_of(value)) result->back() = value * kDigitScale;
      entries_.push_back({static_cast<int>(value)});
    }
  }

  void add_public_layer(const Tree::Layer& layer, const SwitchedDigit& digit) {
    const std::vector<Lwe> steps = evaluator_.steps_of(digit);
    const auto packed = packed_.begin() + static_cast<ptrdiff_t>(entries_.size());
    const bool has_combs = std::count(packed, packed + std::ssize(layer.nodes), true) > 0;
    const double* combs = has_combs ? keep_combs(steps) : nullptr;
    for (const Tree::Node& node : layer.nodes) {
      Lwe* result = result_of(entries_.size());
      Entry& entry = entries_.emplace_back(Entry{static_cast<int>(node[0])});
      if (result) result->back() = node[0] * kDigitScale;
      for (size_t i = 0; i < steps.size(); ++i) {
        const int height = static_cast<int>(node[i + 1] - node[i]);
        if (combs) entry.terms[i] = {combs + i * ring_.words(), height};
        if (result) add_multiple(*result, height, steps[i]);
      }
    }
  }

  void add_encrypted_layer(const Tree::Layer& layer, const SwitchedDigit& digit) {
    std::vector<Row> rows(layer.nodes.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      std::ranges::transform(layer.nodes[i], rows[i].begin(),
                             [&](Tree::Value value) { return entries_[value]; });
    }
    std::vector<Lwe> chosen = evaluator_.choose(digit, rows);
    std::vector<Lwe> to_pack;
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (Lwe* result = result_of(entries_.size() + i)) *result = chosen[i];
      if (packed_[entries_.size() + i]) to_pack.push_back(std::move(chosen[i]));
    }
    const double* comb = keep_combs(to_pack);
    for (size_t i = 0; i < rows.size(); ++i) {
      Entry entry;
      if (packed_[entries_.size()]) entry.terms[0] = {std::exchange(comb, comb + ring_.words()), 1};
      entries_.push_back(entry);
    }
  }

  std::vector<Lwe> finish() {
    for (size_t i = 0; i < results_.size(); ++i) results_[i] = *result_of(tree_.results[i]);
    return std::move(results_);
  }

 private:
  /// The first result that is this value, or null.
  Lwe* result_of(size_t value) {
    const auto found = std::ranges::find(tree_.results, value);
    return found == tree_.results.end() ? nullptr : &results_[found - tree_.results.begin()];
  }

  const double* keep_combs(std::span<const Lwe> ciphertexts) {
    return combs_.emplace_back(evaluator_.packing().to_combs(ciphertexts)).data();
  }

  const Evaluator& evaluator_;
  const Tree& tree_;
  const Ring ring_;
  const std::vector<bool> packed_;
  std::vector<Lwe> results_;
  std::vector<Entry> entries_;  ///< For each value so far.
  std::vector<Buffer<double>> combs_;
};

}  // namespace

void Evaluator::write(files::Writer& writer, const Parameters& parameters, const GlweKey& ring,
                      std::span<const int8_t> small) {
  BootstrapKey::write(writer, parameters.bootstrap, ring, small);
  PackingKey::write(writer, parameters, ring);
}

Evaluator::Evaluator(files::Reader& reader, const Parameters& parameters)
    : parameters_(parameters), bootstrap_(reader, parameters.bootstrap), packing_(reader, parameters) {}

std::vector<Lwe> Evaluator::evaluate(const Tree& tree, std::span<const Lwe> digits,
                                     uint64_t* rotations) const {
  const std::vector<SwitchedDigit> switched = switch_digits(digits);
  TreeWalk walk(*this, tree);
  for (const Tree::Layer& layer : tree.layers) {
    const SwitchedDigit& digit = switched[layer.digit];
    layer.is_public() ? walk.add_public_layer(layer, digit) : walk.add_encrypted_layer(layer, digit);
  }
  for (const SwitchedDigit& digit : switched) {
    if (rotations) *rotations += digit.rotations;
  }
  return walk.finish();
}

std::vector<SwitchedDigit> Evaluator::switch_digits(std::span<const Lwe> digits) const {
  constexpr auto kHalfBox = static_cast<uint32_t>(kDigitScale / 2 * 0x1p32);
  std::vector<SwitchedDigit> switched;
  for (std::vector<uint32_t>& small : bootstrap_.to_small_key(digits)) {
    small.back() += kHalfBox;
    std::vector<uint32_t> turns(small.size() - 1);
    const uint32_t body =
        switch_modulus(small, parameters_.bootstrap.ring.degree, parameters_.rows(), turns.data());
    switched.push_back({std::move(turns), body});
  }
  return switched;
}

// The test polynomial is constant. A coefficient changes its sign once the rotation carries it past the end.
std::vector<Lwe> Evaluator::steps_of(const SwitchedDigit& digit) const {
  const Ring ring = parameters_.bootstrap.ring;
  std::array<unsigned, kBase - 1> edges;
  for (unsigned i = 0; i < edges.size(); ++i) edges[i] = ring.degree - (i + 1) * parameters_.box();
  const auto fill = [&](size_t /*index*/, double* ciphertext) {
    std::fill_n(ciphertext + ring.dimension(), ring.degree, -kDigitScale / 2);
  };
  std::vector<Lwe> steps = rotate(digit, 1, fill, edges);
  for (Lwe& step : steps) step.back() += kDigitScale / 2;
  return steps;
}

// A partial group leaves its other rows zero, since the parameters allow the full stride at any time.
std::vector<Lwe> Evaluator::choose(const SwitchedDigit& digit, std::span<const Row> rows) const {
  const size_t group = parameters_.rows();
  const auto fill = [&](size_t index, double* ciphertext) {
    for (size_t row = index * group; row < std::min(rows.size(), (index + 1) * group); ++row) {
      for (unsigned box = 0; box < kBase; ++box) {
        add_entry(parameters_, rows[row][box], box * parameters_.box() + row % group, ciphertext);
      }
    }
  };
  std::vector<unsigned> coefficients(group);
  std::iota(coefficients.begin(), coefficients.end(), 0);
  std::vector<Lwe> chosen = rotate(digit, (rows.size() + group - 1) / group, fill, coefficients);
  chosen.resize(rows.size());
  return chosen;
}

std::vector<Lwe> Evaluator::rotate(const SwitchedDigit& digit, size_t count, const Fill& fill,
                                   std::span<const unsigned> coefficients) const {
  const Ring ring = parameters_.bootstrap.ring;
  std::vector<uint32_t> turns;
  for (size_t i = 0; i < kRotationsPerPass; ++i)
    turns.insert(turns.end(), digit.turns.begin(), digit.turns.end());
  std::vector<Lwe> extracted(count * coefficients.size(), Lwe(ring.dimension() + 1));

  const auto run_pass = [&](size_t first, size_t last) {
    thread_local Scratch<double> scratch;
    double* polynomial = scratch.get((kRotationsPerPass + 1) * ring.words());
    double* accumulators = polynomial + ring.words();
    for (size_t index = first; index < last; ++index) {
      std::fill_n(polynomial, ring.words(), 0.0);
      fill(index, polynomial);
      kernels().add_rotated(ring.degree, ring.polynomials(), nullptr, 1, polynomial,
                            (2 * ring.degree - digit.body) % (2 * ring.degree),
                            accumulators + (index - first) * ring.words());
    }
    const Rotation rotation = {bootstrap_.rotation().shape(),
                               bootstrap_.rotation()[0],
                               parameters_.bootstrap.small_dimension(),
                               turns.data(),
                               accumulators,
                               static_cast<unsigned>(last - first)};
    count == 1 ? blind_rotate_on_two_cores(rotation) : kernels().blind_rotate(rotation);
    for (size_t i = 0; i < (last - first) * coefficients.size(); ++i) {
      extract(ring, accumulators + i / coefficients.size() * ring.words(),
              coefficients[i % coefficients.size()], extracted[first * coefficients.size() + i].data());
    }
  };
  digit.rotations += count;
  // Two passes at least, for two cores.
  const size_t passes =
      std::min(count, std::max<size_t>(2, (count + kRotationsPerPass - 1) / kRotationsPerPass));
  parallel_ranges(passes, [&](size_t first, size_t last) {
    for (size_t pass = first; pass < last; ++pass)
      run_pass(count * pass / passes, count * (pass + 1) / passes);
  });
  return extracted;
}

}  // namespace lutra::runtime::tree_bml
