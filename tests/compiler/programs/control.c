#include <stdarg.h>

#include "test.h"

static int depth(unsigned n) { return n == 0 ? 0 : 1 + depth(n >> 1); }
static bool is_odd(unsigned n);
static bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
static bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int plus(int a, int b) { return a + b; }
static int minus(int a, int b) { return a - b; }
static int both(int a, int b) { return a & b; }
static int (*const kOperations[])(int, int) = {plus, minus, both, plus};

static long total(int count, ...) {
  va_list list, again;
  va_start(list, count);
  va_copy(again, list);
  long sum = va_arg(again, int);
  while (count-- > 0) sum += va_arg(list, int);
  return sum + va_arg(list, long);
}

static int next_ticket(void) {
  static int ticket = 40;
  return ticket++ % 2;
}

static int classify(int c) {
  int score = 0;
  switch (c) {
    case -1:
      return 9;
    case 0:
    case 1:
    case 2:
      score += 3;
    case 127:
      score += 4;
      break;
    case 10 ... 90:
      if (c & 1) goto odd;
      score = c;
      break;
    default:
      score = -5;
  }
  return score;
odd:
  return -c;
}

void test(const uint8_t in[16], uint64_t out[32]) {
  *out++ = depth(in[0]) + 16 * is_even(in[1] & 7) + 32 * fibonacci(9);
  *out++ = kOperations[in[2] & 3](in[3], in[4]);
  *out++ = total(2, in[5], -in[6], 1L << 40);
  *out++ = classify((int8_t)in[7]) + 1000 * classify((int8_t)in[8]);
  *out++ = next_ticket() + 2 * next_ticket();

  int a = in[9], b = in[10], c = 7, turns = 0;
  for (unsigned bits = in[11]; bits != 0 && turns < 6; bits >>= 1, turns++) {
    if (bits & 1) continue;
    const int first = a;
    a = b, b = c, c = first;
  }
  *out++ = a | b << 8 | c << 16 | turns << 24;

  int left = in[12] & 7, steps = 0;
  if (in[13] & 1) goto middle;
  do {
    steps += 3;
  middle:
    steps++;
  } while (left-- > 0 || steps == 4);
  *out++ = steps;

  static void* const labels[] = {&&one, &&two};
  goto* labels[in[14] & 1];
one:
  *out += 1;
two:
  *out++ += 2;

  uint8_t x = in[15];
  LUTRA_BOUND(8) while (x != 0) x &= x - 1, ++*out;
}
