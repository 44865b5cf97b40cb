#include <barrier>
#include <thread>

#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using Words = std::vector<uint64_t>;

template <class Check>
void on_every_target(const Check& check) {
  std::vector<Kernels> targets(supported_kernels().begin(), supported_kernels().end());
  targets.push_back(eight_lane_kernels());
  for (const Kernels& target : targets) {
    INFO(std::string(target.name));
    check(target);
  }
}

/// sum += left * right, exactly, modulo 2^64 and X^N + 1. Quick when `left` is sparse.
void add_exact_product(std::span<const uint64_t> left, const uint64_t* right, uint64_t* sum) {
  const size_t degree = left.size();
  for (size_t i = 0; i < degree; ++i) {
    if (left[i] == 0) continue;
    for (size_t j = 0; j < degree - i; ++j) sum[i + j] += left[i] * right[j];
    for (size_t j = degree - i; j < degree; ++j) sum[i + j - degree] -= left[i] * right[j];
  }
}

Words random_words(size_t count, std::mt19937_64& generator) {
  Words words(count);
  for (uint64_t& word : words) word = generator();
  return words;
}

Buffer<double> reals_of(const Words& words) {
  Buffer<double> reals(words.size());
  for (size_t i = 0; i < words.size(); ++i) reals[i] = to_real(words[i]);
  return reals;
}

double largest_error(const double* values, const Words& exact) {
  double largest = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    const double error = std::abs(centred(values[i] - to_real(exact[i])));
    if (!(error <= largest)) largest = error;
  }
  return largest;
}

/// `entries` is [matrix][row][output][degree].
Buffer<double> prepare(const Kernels& target, const Shape& shape, const Words& entries) {
  const Buffer<double> reals = reals_of(entries);
  Buffer<double> matrices(entries.size());
  Buffer<double> spectrum(shape.degree);
  for (size_t i = 0; i < entries.size() / shape.degree; ++i) {
    target.forward(shape.degree, &reals[i * shape.degree], spectrum.data());
    target.set_entry(shape, i / shape.outputs % shape.rows(), i % shape.outputs, spectrum.data(),
                     2.0 / shape.degree, &matrices[i / shape.outputs / shape.rows() * shape.words()]);
  }
  return matrices;
}

/// Inputs built from known digits, and the exact product of those with `entries`.
struct KnownProduct {
  Words in, out;

  KnownProduct(const Shape& shape, unsigned first_input, const Words& entries, std::mt19937_64& generator)
      : in(size_t{shape.inputs} * shape.degree), out(size_t{shape.outputs} * shape.degree) {
    for (unsigned input = first_input; input < shape.inputs; ++input) {
      const Gadget gadget = shape.gadget_of(input);
      const uint64_t reach = (gadget.base - 2) / 2;  // short of a tie
      for (unsigned level = 0; level < gadget.levels; ++level) {
        Words digits(shape.degree);
        for (int i = 0; i < 48; ++i)
          digits[generator() % shape.degree] = generator() % (2 * reach + 1) - reach;
        for (size_t j = 0; j < shape.degree; ++j)
          in[input * shape.degree + j] += digits[j] * gadget.weight(level);
        for (size_t output = 0; output < shape.outputs; ++output) {
          add_exact_product(digits,
                            &entries[(shape.row_of(input, level) * shape.outputs + output) * shape.degree],
                            &out[output * shape.degree]);
        }
      }
    }
  }
};

/// A rotation key with no masks and no noise, under which every polynomial is rotated alike.
Words clear_rotation_key(const Shape& shape, std::span<const int> messages) {
  Words entries(messages.size() * shape.digits() * shape.outputs * shape.degree);
  for (size_t matrix = 0; matrix < messages.size(); ++matrix) {
    for (unsigned input = 0; input < shape.inputs; ++input) {
      for (unsigned level = 0; level < shape.gadget_of(input).levels; ++level) {
        const size_t row = matrix * shape.digits() + shape.row_of(input, level);
        entries[(row * shape.outputs + input) * shape.degree] =
            messages[matrix] * shape.gadget_of(input).weight(level);
      }
    }
  }
  return entries;
}

Words rotated(const Words& polynomials, size_t degree, size_t turn) {
  Words monomial(degree);
  monomial[turn % degree] = turn / degree % 2 == 0 ? 1 : -1;
  Words result(polynomials.size());
  for (size_t at = 0; at < result.size(); at += degree)
    add_exact_product(monomial, &polynomials[at], &result[at]);
  return result;
}

}  // namespace

TEST_CASE("the transform multiplies polynomials exactly at every degree") {
  std::mt19937_64 generator(1);
  for (unsigned degree = kMinDegree; degree <= kMaxDegree; degree *= 2) {
    CAPTURE(degree);
    Words left(degree), right(degree), exact(degree);
    for (int i = 0; i < 1024; ++i) left[generator() % degree] = generator() % 255 - 127;
    for (uint64_t& word : right) word = static_cast<int32_t>(generator()) / 16;
    add_exact_product(left, right.data(), exact.data());
    on_every_target([&](const Kernels& target) {
      Buffer<double> values(degree), first(degree), second(degree), sum(degree);
      std::ranges::transform(left, values.begin(), [](int64_t word) { return static_cast<double>(word); });
      target.forward(degree, values.data(), first.data());
      std::ranges::transform(right, values.begin(), [](int64_t word) { return static_cast<double>(word); });
      target.forward(degree, values.data(), second.data());
      std::ranges::fill(sum, 0.0);
      target.multiply_add(degree, first.data(), second.data(), sum.data());
      target.inverse(degree, sum.data(), values.data());
      Words rounded(degree);
      std::ranges::transform(values, rounded.begin(),
                             [&](double value) { return std::llrint(value * 2 / degree); });
      CHECK(rounded == exact);
    });
  }
}

TEST_CASE("a gadget product matches exact multiplication") {
  std::mt19937_64 generator(2);
  const std::vector<std::pair<Shape, unsigned>> cases = {
      {{1024, 3, 3, {45001, 2}, Gadget::bits(13, 2)}, 0},
      {{1024, 3, 3, Gadget::bits(4, 4), Gadget::bits(8, 2)}, 0},
      {{1024, 3, 3, Gadget::bits(4, 4), {256, 2}}, 2},
      {{1024, 2, 6, Gadget::bits(17, 2), Gadget::bits(17, 2)}, 0},
      {{512, 4, 4, Gadget::bits(7, 3), Gadget::bits(9, 1)}, 0},
      {{2048, 2, 2, Gadget::bits(15, 1), {1000, 2}}, 0},
      {{8192, 1, 2, Gadget::bits(10, 1), Gadget::bits(10, 1)}, 0}};
  for (const auto& entry : cases) {
    const Shape& shape = entry.first;
    CAPTURE(shape.degree);
    CAPTURE(shape.outputs);
    const Words entries = random_words(shape.words(), generator);
    const KnownProduct known(shape, entry.second, entries, generator);
    const Buffer<double> in = reals_of(known.in);
    on_every_target([&](const Kernels& target) {
      const Buffer<double> matrix = prepare(target, shape, entries);
      Buffer<double> out = reals_of(Words(known.out.size()));
      target.product_add(shape, matrix.data(), in.data(), entry.second, 1, out.data());
      CHECK(largest_error(out.data(), known.out) < 0x1p-28);
      if (entry.second != 0) return;
      Buffer<double> spectra(out.size());
      target.product_spectra(shape, matrix.data(), in.data(), spectra.data());
      for (size_t at = 0; at < out.size(); at += shape.degree)
        target.inverse(shape.degree, &spectra[at], &out[at]);
      CHECK(largest_error(out.data(), known.out) < 0x1p-28);
    });
  }
}

TEST_CASE("a blind rotation turns by the sum at the set bits, whole or in halves") {
  std::mt19937_64 generator(3);
  constexpr unsigned kBits = 12, kBatch = 2;
  const std::vector<int> bits = {0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0};  // at most one in each three
  const std::vector<int> pairs = {1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0};
  const std::vector<int> patterns = {1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0};
  for (const Shape& shape :
       {ggsw_shape({2, 1024}, {45000, 2}, {40000, 2}, 2), ggsw_shape({2, 1024}, {45000, 2}, {40000, 2}, 3),
        ggsw_shape({2, 1024}, {65536, 2}, {65536, 2}), ggsw_shape({3, 512}, {1024, 3}, {32768, 2}, 2),
        ggsw_shape({1, 2048}, {32768, 2}, {32768, 2})}) {
    CAPTURE(shape.degree);
    CAPTURE(shape.step_bits);
    const Words key = clear_rotation_key(shape, shape.step_bits == 2 ? patterns : bits);
    const Words start = random_words(size_t{shape.outputs} * shape.degree, generator);
    std::vector<uint32_t> turns(kBatch * kBits);
    std::array<size_t, kBatch> total{};
    for (size_t i = 0; i < turns.size(); ++i) {
      turns[i] = generator() % (2 * shape.degree) & (shape.is_unrolled() ? ~3U : ~0U);
      total[i / kBits] += (shape.step_bits == 2 ? pairs : bits)[i % kBits] * turns[i];
    }
    on_every_target([&](const Kernels& target) {
      const Buffer<double> matrices = prepare(target, shape, key);
      Words both = start;
      both.insert(both.end(), start.begin(), start.end());
      Buffer<double> accumulators = reals_of(both);
      target.blind_rotate({shape, matrices.data(), kBits, turns.data(), accumulators.data(), kBatch});
      for (size_t i = 0; i < kBatch; ++i) {
        CHECK(largest_error(&accumulators[i * start.size()], rotated(start, shape.degree, total[i])) <
              0x1p-26);
      }
      std::array<Buffer<double>, 2> copies = {reals_of(both), reals_of(both)};
      Buffer<double> exchange(2 * both.size());
      std::barrier meeting(2);
      const auto run_half = [&](unsigned half) {
        const Rotation rotation = {shape, matrices.data(), kBits, turns.data(), copies[half].data(), kBatch};
        target.rotate_half(rotation, {0, rotation.steps()}, {half, exchange.data(), [&](unsigned) {
                                                               meeting.arrive_and_wait();
                                                               return true;
                                                             }});
      };
      std::thread other(run_half, 1);
      run_half(0);
      other.join();
      CHECK(std::ranges::equal(copies[0], accumulators));
      CHECK(std::ranges::equal(copies[1], accumulators));
    });
  }
}

TEST_CASE("rotation by a monomial is right at every alignment") {
  std::mt19937_64 generator(4);
  const Words words = random_words(2 * 512, generator);
  const Buffer<double> in = reals_of(words);
  on_every_target([&](const Kernels& target) {
    for (const unsigned turn : {0, 1, 7, 8, 255, 511, 512, 513, 1017, 1023}) {
      Buffer<double> out(words.size());
      target.add_rotated(512, 2, nullptr, 1, in.data(), turn, out.data());
      target.add_rotated(512, 2, out.data(), -2, in.data(), turn, out.data());
      CHECK(largest_error(out.data(), rotated(words, 512, turn + 512)) == 0);
    }
  });
}

TEST_CASE_TEMPLATE("sums of rows are exact", T, uint32_t, float) {
  constexpr size_t kCount = 70, kWidth = 48, kBatch = 7;
  std::mt19937 generator(5);
  Buffer<T> rows(kCount * kWidth);
  std::vector<T> factors(kBatch * kCount);
  std::ranges::generate(rows,
                        [&] { return static_cast<T>(generator() >> (std::is_integral_v<T> ? 0 : 20)); });
  std::ranges::generate(factors, [&] { return static_cast<T>(static_cast<int>(generator() % 9) - 4); });
  std::vector<T> exact(kBatch * kWidth, 7);
  for (size_t i = 0; i < exact.size(); ++i) {
    for (size_t row = 0; row < kCount; ++row)
      exact[i] += factors[i / kWidth * kCount + row] * rows[row * kWidth + i % kWidth];
  }
  for (const Kernels& target : supported_kernels()) {
    Buffer<T> out(exact.size());
    std::ranges::fill(out, 7);
    std::get<void (*)(const RowSum<T>&)>(std::tuple(target.sum_word_rows, target.sum_float_rows))(
        {rows.data(), kCount, kWidth, factors.data(), out.data(), kBatch});
    CHECK(std::ranges::equal(out, exact));
  }
}

TEST_CASE("mask times key is exact, even for the largest masks under a key of ones") {
  std::mt19937_64 generator(6);
  for (const bool extreme : {false, true}) {
    const Ring ring = {2, 2048};
    Guarded<int8_t> coefficients(ring.dimension());
    for (int8_t& value : coefficients) value = static_cast<int8_t>(extreme ? 1 : generator() % 3 - 1);
    const GlweKey key(ring, std::move(coefficients));
    const Words masks =
        extreme ? Words(ring.dimension(), 0x7fffffff7fffffff) : random_words(ring.dimension(), generator);
    Words body(ring.degree), exact(ring.degree);
    key.add_product(masks, body);
    for (unsigned i = 0; i < ring.rank; ++i) {
      add_exact_product(Words(key.polynomial(i).begin(), key.polynomial(i).end()), &masks[i * ring.degree],
                        exact.data());
    }
    CHECK(body == exact);
  }
}

}  // namespace lutra::runtime::test
