#include <stdlib.h>

#include "test.h"

struct node {
  struct node* next;
  uint8_t key;
  int16_t weight;
};

struct __attribute__((packed)) fields {
  unsigned low : 3;
  int middle : 20;
  int64_t high : 57;
  bool flag : 1;
};

struct pair {
  float x, y;
  uint8_t tag[3];
};

struct large {
  int values[40];
  char name;
};

static struct node chain[3] = {{chain + 1, 1, -100}, {chain + 2, 2, 200}, {NULL, 3, 300}};
static const char* const kWords[] = {"zero", "one", "two", "three"};

static struct pair swapped(struct pair p) { return (struct pair){p.y, p.x, {p.tag[2], p.tag[1], p.tag[0]}}; }

static struct large raised(struct large copy, int by) {
  copy.values[39] += by;
  return copy;
}

static int sum_of_prefix(int count, const uint8_t* bytes) {
  int sums[count + 1];
  sums[0] = 0;
  for (int k = 0; k < count; k++) sums[k + 1] = sums[k] + bytes[k];
  return sums[bytes[0] % (count + 1)];
}

void test(const uint8_t in[16], uint64_t out[32]) {
  const struct node* found = chain;
  while (found != NULL && found->key != (in[0] & 3)) found = found->next;
  *out++ = found != NULL ? found->weight : -1;
  *out++ = kWords[in[1] & 3][in[2] % 3];

  int a = in[3], b = 5, *chosen = in[4] & 1 ? &a : &b, **kept = &chosen;
  **kept += 1000;
  *out++ = a * 10000 + b;

  struct fields f = {in[5], -in[6], INPUT(int64_t, 8), in[7]};
  f.middle += f.low;
  f.high >>= 3;
  *out++ = f.low + f.middle * 8 + f.flag;
  *out++ = f.high;

  union {
    uint32_t word;
    uint16_t halves[2];
    uint8_t bytes[4];
  } u = {INPUT(uint32_t, 1)};
  u.bytes[in[8] & 3] ^= 0x5a;
  *out++ = u.word + u.halves[in[9] & 1];

  const struct pair p = swapped((struct pair){1.5f, -2, {in[0], in[1], in[2]}});
  memcpy(out++, &p, 8);
  *out++ = p.tag[0] - p.tag[2];

  struct large original = {.values = {[39] = in[10]}, .name = 'x'};
  const struct large copy = raised(original, in[11]);
  *out++ = original.values[39] * 1000 + copy.values[39] + copy.name;

  *out++ = sum_of_prefix(3, in + 12);

  uint16_t(*grid)[3] = calloc(2, sizeof *grid);
  grid[in[13] & 1][in[14] % 3] = 777;
  *out++ = grid[1][2] + 2 * grid[0][1] + (&grid[in[13] & 1][1] - &grid[0][0]);
  free(grid);

  int row[5] = {1, 2, 3, 4, in[15]};
  memmove(row + 1, row, (in[0] & 3) * sizeof *row);
  memset(row, in[1], in[2] & 3);
  *out++ = row[0] + row[1] * 10 + row[3] * 100 + row[4] * 1000;
}
