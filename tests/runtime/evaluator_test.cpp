#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "runtime/pool.h"
#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using namespace lhe;

std::array<Selector*, 8> pointers_to(Buffer<Selector>& selectors) {
  std::array<Selector*, 8> pointers;
  for (size_t i = 0; i < 8; ++i) pointers[i] = &selectors[i];
  return pointers;
}

unsigned byte_of(const Buffer<Selector>& selectors) {
  unsigned byte = 0;
  for (unsigned i = 0; i < 8; ++i) byte |= unsigned{bit_of(selectors[i])} << i;
  return byte;
}

/// The refreshes of the four digits of a byte of a page.
std::vector<Refresh> refreshes_of(const Leaf& page, unsigned byte, Buffer<Selector>& bits) {
  std::vector<Refresh> batch;
  for (unsigned digit = 0; digit < 4; ++digit) {
    const unsigned turn = (2 * kDegree - byte - digit * kPageBytes) % (2 * kDegree);
    batch.push_back({{&page, nullptr, turn}, &bits[2 * digit], &bits[2 * digit + 1]});
  }
  return batch;
}

/// The message of a term, in eighths.
Plain message_of(const Term& term) {
  Plain plain{};
  if (term.plain) plain = *term.plain;
  if (term.leaf) {
    std::ranges::transform(phase_of(*term.leaf), plain.begin(),
                           [](double x) { return std::lrint(8 * x) & 7; });
  }
  Plain turned;
  for (unsigned j = 0; j < kDegree; ++j) {
    turned[(j + term.turn) % kDegree] = ((j + term.turn) & kDegree ? -plain[j] : plain[j]) & 7;
  }
  return turned;
}

struct Operands {
  Buffer<Leaf> leaves{3};
  Plain plain;
  std::vector<Term> terms;

  Operands() {
    const Bundle bundle = Bundle::encrypt(keys().secret, random_bytes(512, 1));
    bundle.page(0, leaves[0]);
    bundle.page(1, leaves[1]);
    std::ranges::transform(random_bytes(kDegree, 2), plain.begin(), [](uint8_t byte) { return byte % 8; });
    terms = {{&leaves[0]},
             {&leaves[1], nullptr, 5},
             {&leaves[0], nullptr, kDegree + 333},
             {nullptr, &plain},
             {nullptr, &plain, 2047}};
  }
  Leaf& out() { return leaves[2]; }
};

}  // namespace

TEST_CASE("a byte expands into its bits, under either key") {
  const auto bytes = random_bytes(300, 3);
  Buffer<Selector> bits(8);
  for (const Bundle& bundle :
       {Bundle::encrypt(keys().secret, bytes), Bundle::encrypt(keys().public_key, bytes)}) {
    for (const size_t index : {0, 1, 22, 31, 32, 255, 256, 299}) {
      keys().lhe().expand(bundle, index, pointers_to(bits));
      CHECK(byte_of(bits) == bytes[index]);
    }
    keys().lhe().expand(bundle, 77,
                        {nullptr, &bits[0], nullptr, nullptr, nullptr, nullptr, &bits[1], nullptr});
    CHECK(bit_of(bits[0]) == bool(bytes[77] & 2));
    CHECK(bit_of(bits[1]) == bool(bytes[77] & 64));
  }
}

TEST_CASE("a CMux selects between any two kinds of term") {
  Buffer<Selector> bits(2);
  keys().lhe().expand(Bundle::encrypt(keys().secret, std::vector<uint8_t>{2}), 0, {&bits[0], &bits[1]});
  Operands operands;
  for (const Term& zero : operands.terms) {
    for (const Term& one : operands.terms) {
      for (const unsigned bit : {0, 1}) {
        keys().lhe().cmux(operands.out(), bits[bit], zero, one);
        CHECK(message_of({&operands.out()}) == message_of(bit ? one : zero));
      }
    }
  }
}

TEST_CASE("terms add up, and a trace keeps only its coefficients") {
  Operands operands;
  std::ranges::reverse(operands.terms);
  Plain sum{};
  for (size_t count = 0; count <= operands.terms.size(); ++count) {
    add(operands.out(), std::span(operands.terms).first(count));
    CHECK(message_of({&operands.out()}) == sum);
    if (count == operands.terms.size()) break;
    std::ranges::transform(sum, message_of(operands.terms[count]), sum.begin(),
                           [](int a, int b) { return (a + b) % 8; });
  }
  for (const Term& term : operands.terms) {
    for (const unsigned keep : {1, 2, 4, 256}) {
      Plain kept = message_of(term);
      for (unsigned j = 0; j < kDegree; ++j) kept[j] *= j % (kDegree / keep) == 0;
      keys().lhe().trace(operands.out(), term, keep);
      CHECK(message_of({&operands.out()}) == kept);
    }
  }
}

TEST_CASE("a refresh gives a digit's two bits, in batches of any size") {
  const std::vector<uint8_t> bytes = {0b11100100, 0b00011011, 0b01110010};
  Buffer<Leaf> page(1);
  Bundle::encrypt(keys().public_key, bytes).page(0, page[0]);
  Buffer<Selector> first(8), second(8);
  const auto batch = refreshes_of(page[0], 0, first);
  keys().lhe().refresh(std::span(batch).first(1));
  keys().lhe().refresh(std::span(batch).last(3));
  CHECK(byte_of(first) == bytes[0]);

  auto longer = refreshes_of(page[0], 1, first);
  std::ranges::copy(refreshes_of(page[0], 2, second), std::back_inserter(longer));
  longer[0].low = nullptr;
  longer[3].high = nullptr;
  keys().lhe().refresh(longer);
  CHECK(byte_of(first) == ((bytes[1] & 0x7e) | (bytes[0] & 0x81)));
  CHECK(byte_of(second) == bytes[2]);
}

TEST_CASE("a digit is read correctly close to the edges of its quarter") {
  Buffer<Leaf> digit(1);
  Buffer<Selector> bits(2);
  for (unsigned value = 0; value < 4; ++value) {
    for (const double error : {-0.065, 0.065}) {  // leaves over seven deviations of the switches' noise
      encrypt_zero(digit[0]);
      digit[0].coefficients[kRing.dimension()] += digit_eighths(value >> 1, value & 1) / 8.0 + error;
      keys().lhe().refresh(std::array{Refresh{{&digit[0]}, &bits[0], &bits[1]}});
      CHECK(bit_of(bits[0]) + 2 * bit_of(bits[1]) == value);
    }
  }
}

TEST_CASE("a refresh on two cores is right with no helper, with one, and with too many threads") {
  const std::vector<uint8_t> bytes = {0b11100100};
  Buffer<Leaf> page(1);
  Bundle::encrypt(keys().secret, bytes).page(0, page[0]);
  for (const int threads : {1, 2, 16}) {
    Buffer<Selector> bits(8);
    const auto batch = refreshes_of(page[0], 0, bits);
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute([&] {
      keys().lhe().refresh_on_two_cores(std::span(batch).first(2));
      tbb::parallel_for(2, 4, [&](int i) { keys().lhe().refresh_on_two_cores(batch[i]); });
    });
    CHECK(byte_of(bits) == bytes[0]);
  }
}

TEST_CASE("keys of other parameters work") {
  Parameters parameters = default_parameters();
  parameters.step_bits = 1;
  parameters.small_dimension = 768;
  parameters.small_log2_sigma = -16.4;
  parameters.key_switch = Gadget::bits(2, 7);
  parameters.selector.base = 15;
  SUBCASE("one key bit a step") {}
  SUBCASE("a binary key in pairs") { parameters = binary_key_parameters(); }
  const SecretKey secret = SecretKey::generate(parameters);
  const ServerKey server = ServerKey::generate(secret);
  CHECK(server.parameters() == parameters);

  const Bundle input = Bundle::encrypt(secret, std::vector<uint8_t>{0b10, 0x5a, 0xc3});
  Buffer<Leaf> leaves(3);
  Buffer<Selector> bits(2);
  input.page(0, leaves[0]);
  server.lhe().expand(input, 0, {&bits[0]});
  server.lhe().refresh_on_two_cores(Refresh{{&leaves[0]}, nullptr, &bits[1]});
  server.lhe().cmux(leaves[1], bits[0], {&leaves[0]}, {&leaves[0], nullptr, 2 * kDegree - 1});
  server.lhe().cmux(leaves[2], bits[1], {&leaves[1]}, {&leaves[1], nullptr, 2 * kDegree - 2});
  CHECK(Bundle::of_pages({&leaves[2], 1}, 1, 0).decrypt(secret) == std::vector<uint8_t>{0xc3});
}

TEST_CASE("a pool hands out distinct objects and reuses the last one given back") {
  Pool<Selector> pool;
  std::vector<Selector*> taken(40);
  for (Selector*& selector : taken) selector = pool.take();
  std::ranges::sort(taken);
  CHECK(std::ranges::adjacent_find(taken) == taken.end());
  pool.give(taken[3]);
  CHECK(pool.take() == taken[3]);
}

}  // namespace lutra::runtime::test
