#include <stdlib.h>

#include "test.h"

void test(const uint8_t in[16], uint64_t out[32]) {
  const uint8_t a = in[0], b = in[1];
  const int8_t c = in[2], d = in[3];
  const int16_t h = INPUT(int16_t, 4);
  const uint32_t x = INPUT(uint32_t, 8), y = INPUT(uint32_t, 12);
  const int64_t wide = INPUT(int64_t, 0);
  *out++ = (uint8_t)(a + b * 3 - c) | (uint16_t)(h * c + ~a) << 8;
  *out++ = (int8_t)(c / (d | 1)) ^ (uint8_t)(a % (b | 1)) << 8 ^ (int8_t)(c % (d | 1)) << 16;
  *out++ = (uint8_t)(a / (b | 1)) + (h / 7) + (h % 4) * 256 + (c / (b | 1));
  *out++ = (uint8_t)(a >> (b & 15)) | (uint8_t)(c >> (b & 15)) << 8 | (uint8_t)(a << (b & 15)) << 16;
  *out++ = (uint8_t)(a << 3 | a >> 5) + (x << 9 | x >> 23) + (x >> (b & 31) | x << (-b & 31));
  *out++ =
      (a < c) | (a > h) << 1 | (c <= d) << 2 | (x >= c) << 3 | (wide < x) << 4 | (c == 200) << 5 | !a << 6;
  *out++ = (a < b ? a : b) | (uint8_t)(c > d ? c : d) << 8 | (uint8_t)(a > c ? a : c) << 16;
  *out++ = (h < 0 ? -h : h) + (int8_t)(c >= 0 ? c : -c) + abs(d) + (h > 0 ? h : 0);
  *out++ =
      (uint8_t)(a > b ? a - b : 0) | (uint8_t)(a + b > 255 ? 255 : a + b) << 8 | (c > d ? c - d : 0) << 16;
  const uint32_t sum = x + y;
  *out++ = sum < x ? UINT32_MAX : sum;
  *out++ = (x <= y ? 0 : x - y) ^ (h > 100 ? 100 : h < -100 ? -100 : h);
  *out++ = (int32_t)x + INT32_MAX - (wide >> 40) + ((uint64_t)wide >> (a & 63));
  *out++ = __builtin_popcount(x) | __builtin_clz(x | 1) << 8 | __builtin_ctzll(wide | 1LL << 60) << 16 |
           __builtin_parity(y) << 24 | (uint64_t)__builtin_ffs(h) << 32 | (uint64_t)__builtin_clrsb(h) << 40;
  *out++ = __builtin_bswap64(wide) ^ __builtin_bswap32(x) ^ __builtin_bswap16(h);
  int8_t small;
  uint32_t medium;
  int64_t large;
  *out++ = __builtin_mul_overflow(c, d, &small) | __builtin_add_overflow(x, h, &medium) << 1 |
           __builtin_sub_overflow(wide, INPUT(int64_t, 8), &large) << 2;
  *out++ = small + medium + large;
  const unsigned __int128 product = (unsigned __int128)wide * 0x100000003 + x;
  *out++ = product >> 70;
  *out++ = (__int128)(product - y) >> 100 ^ ((__int128)product < wide) ^ (product << 3 > y) << 1;
}
