// Five judges' secret marks: the median, the total without the best and the worst, and how many passed.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

struct Score {
  uint8_t median;
  int total;
  int passes;
};

Score score(std::array<uint8_t, 5> marks, uint8_t pass_mark) {
  const int passes = std::count_if(marks.begin(), marks.end(), [&](int mark) { return mark >= pass_mark; });
  std::sort(marks.begin(), marks.end());
  return {marks[marks.size() / 2], std::accumulate(marks.begin() + 1, marks.end() - 1, 0), passes};
}

// in: marks=72,95,60,88,81 pass_mark=80
// out: result.median = 81
// out: result.total = 241
// out: result.passes = 3
