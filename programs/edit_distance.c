// Levenshtein's distance between two secret words, whose lengths are secret too.
#include <string.h>

enum { LONGEST = 7 };

static int min(int a, int b) { return a < b ? a : b; }

int edit_distance(const char a[LONGEST], const char b[LONGEST]) {
  int cost[LONGEST + 1][LONGEST + 1];
  for (int i = 0; i <= LONGEST; i++) cost[i][0] = cost[0][i] = i;
  for (int i = 1; i <= LONGEST; i++) {
    for (int j = 1; j <= LONGEST; j++) {
      const int replace = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
      cost[i][j] = min(replace, min(cost[i - 1][j], cost[i][j - 1]) + 1);
    }
  }
  return cost[strnlen(a, LONGEST)][strnlen(b, LONGEST)];
}

// slow
// in: a=kitten b=sitting
// out: result = 3

// in: a=flaw b=lawn
// out: result = 2
