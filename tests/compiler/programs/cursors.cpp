// Pointers and indexes that start at a secret place, or remember one.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "test.h"

namespace {

struct Bid {
  uint8_t price;
  bool is_valid;
};

/// The spaces of `in` are its small bytes.
uint64_t number_after_spaces(const uint8_t* in) {
  const uint8_t* const end = in + 16;
  while (in < end && *in < 100) ++in;
  uint16_t number = 0;
  for (; in < end && *in >= 100; ++in) number += *in & 7;
  return number;
}

}  // namespace

extern "C" void test(const uint8_t in[16], uint64_t out[32]) {
  uint8_t row[24];
  for (int i = 0; i < 24; i++) row[i] = in[i % 16] ^ (i & 16);
  const int start = in[0] % 16;
  *out++ = *std::min_element(row, row + 24) | (std::max_element(in, in + 16) - in) << 8;
  *out++ = std::accumulate(in + start, in + 16, 0) | number_after_spaces(in) << 16;

  Bid bids[8];
  for (int i = 0; i < 8; i++) bids[i] = {in[i], in[i + 8] > 90};
  const Bid* best = nullptr;
  for (const Bid& bid : bids) {
    if (bid.is_valid && (best == nullptr || bid.price > best->price)) best = &bid;
  }
  *out++ = best != nullptr ? best->price : 256;

  // A public weight stays public, or its exponential would be refused.
  double weight = 0;
  for (int i = start; i < 16; i++, weight += 0.25)
    *out += in[i] > 200 ? static_cast<int>(__builtin_exp(weight)) : 0;
  ++out;

  for (int i = start; i < 15; i++) row[i] = row[i + 1];
  int place = in[1] % 8 + 16;
  for (; place > 16 && row[place - 1] > in[2]; place--) row[place] = row[place - 1];
  row[place] = in[2];
  std::memcpy(out, row, sizeof row);
  out += 3;

  uint8_t kept[16];
  std::memcpy(kept, in, sizeof kept);
  int count = 0;
  for (int i = 0; i < 16; i++) {
    if (kept[i] % 4 != 0) kept[count++] = kept[i];
  }
  std::memcpy(out, kept, sizeof kept);
  out[2] = count;
}
