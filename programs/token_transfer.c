// Moves tokens between two of four accounts. Nobody learns which, how many, or whether it went through.
#include <stdbool.h>
#include <stdint.h>

enum { ACCOUNTS = 4 };

bool transfer(uint64_t balances[ACCOUNTS], uint8_t from, uint8_t to, uint64_t amount) {
  if (from >= ACCOUNTS || to >= ACCOUNTS || balances[from] < amount) return false;
  balances[from] -= amount;
  balances[to] += amount;
  return true;
}

// in: balances=5000000000000,70,0,12 from=0 to=2 amount=1234567890123
// out: balances = 3765432109877, 70, 1234567890123, 12
// out: result = true

// in: balances=5000000000000,70,0,12 from=1 to=0 amount=71
// out: balances = 5000000000000, 70, 0, 12
// out: result = false
