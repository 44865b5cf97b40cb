// A Vickrey auction: the highest bidder wins, and pays the second-highest bid or else the public reserve.
#include <lutra.h>
#include <stdbool.h>
#include <stdint.h>

enum { BIDS = 4 };

typedef struct {
  uint16_t bidder;
  LUTRA_SCALE(0.01) uint32_t amount;
} Bid;

bool auction(const Bid bids[BIDS], LUTRA_PUBLIC LUTRA_SCALE(0.01) uint32_t reserve, LUTRA_OUTPUT Bid* sale) {
  Bid best = bids[0];
  uint32_t price = reserve;
  for (int i = 1; i < BIDS; i++) {
    Bid loser = bids[i];
    if (loser.amount > best.amount) {
      loser = best;
      best = bids[i];
    }
    if (loser.amount > price) price = loser.amount;
  }
  if (best.amount < reserve) return false;
  *sale = (Bid){best.bidder, price};
  return true;
}

// in: bids.bidder=501,502,503,504 bids.amount=120.50,310,275.25,99.99 reserve=100
// out: sale.bidder = 502
// out: sale.amount = 275.25
// out: result = true

// in: bids.bidder=501,502,503,504 bids.amount=120.50,310,275.25,99.99 reserve=400
// out: sale.bidder = 0
// out: result = false
