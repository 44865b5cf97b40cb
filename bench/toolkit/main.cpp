#include <fmt/core.h>

#include <map>

#include "bench/toolkit/benches.h"

int main(int count, char** words) try {
  using namespace lutra::runtime::toolkit;
  const std::map<std::string, void (*)()> tables = {
      {"traces", print_traces},      {"table3", print_table_3}, {"table3-ntt", print_table_3_ntt},
      {"table7", print_table_7},     {"table8", print_table_8}, {"integers", print_recommended},
      {"half", print_half_bootstrap}};
  const std::string name = count > 1 ? words[1] : "";
  if (tables.contains(name)) {
    tables.at(name)();
  } else {
    for (const auto& table : tables) fmt::print(stderr, "bench_toolkit {}\n", table.first);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
