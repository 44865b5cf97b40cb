// One block of ChaCha20's key stream (RFC 8439) under a secret key. The nonce and the counter are public.
#include <lutra.h>
#include <stdint.h>
#include <string.h>

#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

static void quarter_round(uint32_t x[16], int a, int b, int c, int d) {
  x[a] += x[b], x[d] = ROTATE(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = ROTATE(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = ROTATE(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = ROTATE(x[b] ^ x[c], 7);
}

void chacha20(const uint8_t key[32], LUTRA_PUBLIC const uint8_t nonce[12], LUTRA_PUBLIC uint32_t counter,
              uint8_t stream[64]) {
  uint32_t start[16], x[16];
  memcpy(start, "expand 32-byte k", 16);
  memcpy(start + 4, key, 32);
  start[12] = counter;
  memcpy(start + 13, nonce, 12);

  memcpy(x, start, sizeof x);
  for (int round = 0; round < 20; round += 2) {
    for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; i++) x[i] += start[i];
  memcpy(stream, x, sizeof x);
}

// clang-format off
// slow
// The RFC's section 2.3.2, which starts 10f1e7e4d13b5915
// in: key=hex:000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
// in: nonce=hex:000000090000004a00000000 counter=1
// out: stream = 16, 241, 231, 228, 209, 59, 89, 21, 80, 15, 221, 31, 163, 32, 113, 196, 199, 209, 244, 199, 51, 192, 104, 3, 4, 34, 170, 154, 195, 212, 108, 78, 210, 130, 100, 70, 7, 159, 170, 9, 20, 194, 215, 5, 217, 139, 2, 162, 181, 18, 156, 209, 222, 22, 78, 185, 203, 208, 131, 232, 162, 80, 60, 78
