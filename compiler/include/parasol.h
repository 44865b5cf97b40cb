// The helpers that programs written for the Parasol processor expect. Here they are ordinary C.
#ifndef LUTRA_PARASOL_H
#define LUTRA_PARASOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define get_bit(x, n) ((bool)((x) >> (n) & 1))

#define PARASOL_HELPERS_(i, width, T)                                                                        \
  static inline T i##select##width(bool c, T a, T b) { return c ? a : b; }                                   \
  static inline T i##min##width(T a, T b) { return a < b ? a : b; }                                          \
  static inline T i##max##width(T a, T b) { return a > b ? a : b; }                                          \
  static inline T i##clamp##width(T x, T low, T high) { return i##min##width(i##max##width(x, low), high); } \
  static inline uint##width##_t i##absdiff##width(T a, T b) {                                                \
    return a > b ? (uint##width##_t)a - (uint##width##_t)b : (uint##width##_t)b - (uint##width##_t)a;        \
  }

PARASOL_HELPERS_(, 8, uint8_t)
PARASOL_HELPERS_(, 16, uint16_t)
PARASOL_HELPERS_(, 32, uint32_t)
PARASOL_HELPERS_(, 64, uint64_t)
PARASOL_HELPERS_(i, 8, int8_t)
PARASOL_HELPERS_(i, 16, int16_t)
PARASOL_HELPERS_(i, 32, int32_t)
PARASOL_HELPERS_(i, 64, int64_t)

#undef PARASOL_HELPERS_

#endif
