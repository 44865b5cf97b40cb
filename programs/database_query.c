// SELECT count(*), sum(salary), max(salary) FROM staff WHERE team = wanted AND age BETWEEN low AND high,
// with both the table and the query secret.
#include <stdint.h>

enum { ROWS = 6 };
enum team { SALES, DESIGN, SUPPORT };

struct employee {
  uint8_t age;
  enum team team;
  uint32_t salary;
};

struct answer {
  int count;
  uint32_t total, highest;
};

struct answer query(const struct employee staff[ROWS], enum team wanted, uint8_t low, uint8_t high) {
  struct answer answer = {0};
  for (const struct employee* row = staff; row < staff + ROWS; row++) {
    if (row->team != wanted || row->age < low || row->age > high) continue;
    answer.count++;
    answer.total += row->salary;
    if (row->salary > answer.highest) answer.highest = row->salary;
  }
  return answer;
}

// slow
// in: staff.age=25,41,38,59,33,45 staff.team=sales,design,design,design,support,design
// in: staff.salary=41000,72000,66500,90000,38000,70250 wanted=design low=30 high=50
// out: result.count = 3
// out: result.total = 208750
// out: result.highest = 72000
