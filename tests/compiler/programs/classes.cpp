#include <algorithm>
#include <array>
#include <bit>
#include <iostream>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "test.h"

namespace {

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
  int twice() const { return 2 * area(); }
};

struct Square final : Shape {
  explicit Square(int length) : side(length) {}
  int area() const override { return side * side; }
  int side;
};

struct Strip final : Shape {
  int area() const override { return 7; }
};

struct Counted {
  explicit Counted(uint64_t& total) : count(total) {}
  ~Counted() { ++count; }
  uint64_t& count;
};

template <int N>
int power(int x) {
  if constexpr (N == 0)
    return 1;
  else
    return x * power<N - 1>(x);
}

std::optional<int> half(int n) { return n % 2 == 0 ? std::optional(n / 2) : std::nullopt; }

const std::vector<int> kPrimes = {2, 3, 5, 7};

}  // namespace

void test(const uint8_t in[16], uint64_t out[32]) {
  const Square square(in[0] & 15);
  const auto strip = std::make_unique<Strip>();
  const Shape& shape = in[1] & 1 ? static_cast<const Shape&>(square) : *strip;
  int (Shape::*member)() const = in[2] & 1 ? &Shape::area : &Shape::twice;
  *out++ = (shape.*member)();

  for (int k = 0; k < 3; ++k) {
    const Counted counted(*out);
    if (in[k] > 200) break;
  }
  ++out;

  std::array<uint8_t, 4> bytes;
  std::copy_n(in + 3, 4, bytes.begin());
  *out++ =
      *std::max_element(bytes.begin(), bytes.end()) + 256 * (std::ranges::find(bytes, 0) - bytes.begin());
  std::ranges::sort(bytes, std::greater<>());
  std::reverse(bytes.begin(), bytes.begin() + 3);
  *out++ = std::bit_cast<uint32_t>(bytes);
  *out++ = std::clamp<int>(in[7], 10, 100) + 256 * std::min({in[8], in[9], in[10]});

  std::vector<int> scaled;
  for (const uint8_t byte : std::span(in + 11, 3))
    scaled.push_back([factor = kPrimes[2]](int n) { return factor * n; }(byte));
  *out++ = std::accumulate(scaled.begin(), scaled.end(), kPrimes.at(in[14] & 3));

  const auto [low, high] = std::minmax(in[14], in[15]);
  *out++ = (std::tuple(low, in[0]) < std::tuple(high, in[1])) + 2 * half(in[15]).value_or(-1) +
           power<3>(in[0] & 3);
  *out++ = std::rotl(in[0], 3) + 256 * std::popcount(in[1]) + 4096 * std::bit_width(in[2]);
}
