// Formulas as pages of the program's own tables. Equal pages are kept once, so a 16-bit table that is mostly
// flat, like a sigmoid or a short array with a word for an index, takes few.
#include <algorithm>
#include <ranges>

#include "sealed/builder.h"

namespace lutra::sealed {

std::pair<uint8_t, std::vector<uint8_t>> Builder::place(const std::vector<Page>& pages) {
  const size_t room = limits_.pages / limits_.banks();
  for (size_t index = 0; index < bytecode_.banks.size(); ++index) {
    std::vector<Page>& bank = bytecode_.banks[index];
    const size_t before = bank.size();
    std::vector<uint8_t> numbers;
    for (const Page& page : pages) {
      const size_t number = std::ranges::find(bank, page) - bank.begin();
      if (number == bank.size()) bank.push_back(page);
      numbers.push_back(number);
    }
    if (bank.size() <= room) return {index, numbers};
    bank.resize(before);
  }
  throw TooLarge(limits_.pages, "table pages of 256 bytes");
}

std::function<void(Cell)> Builder::prepare_byte(const Cells& index, const Formula& formula, unsigned byte) {
  const Cell low = index[0];
  const Cell high = index.size() > 1 ? index[1] : Cell::constant(0);
  const auto entry = [&](unsigned row, unsigned column) -> uint8_t {
    return formula((high.is_constant ? high.value : row) << 8 | (low.is_constant ? low.value : column)) >>
           8 * byte;
  };
  if (low.is_constant && !high.is_constant)
    return prepare_byte({high}, [&](uint32_t row) { return entry(row, 0); }, 0);

  std::vector<Page> pages(high.is_constant ? 1 : kBankPages);
  bool varies = false;
  for (unsigned row = 0; row < pages.size(); ++row) {
    for (unsigned column = 0; column < sizeof(Page); ++column) {
      pages[row][column] = entry(row, column);
      varies = varies || pages[row][column] != pages[0][0];
    }
  }
  if (!varies) return [this, y = Cell::constant(pages[0][0])](Cell d) { add(Operation::Or, d, zero(), y); };

  const auto placed = place(pages);
  Cell page = Cell::constant(placed.second[0]);
  const bool is_in_order = std::ranges::equal(placed.second, std::views::iota(0U, kBankPages));
  if (is_in_order) page = high;
  if (!high.is_constant && !is_in_order) {
    page = scratch(1)[0];
    look_up({page}, {high}, [&](uint32_t row) { return placed.second[row]; });
  }
  return [=, this, bank = placed.first](Cell d) {
    add(Operation::Table, d, low, page).instruction->bank = bank;
  };
}

void Builder::look_up(const Cells& d, const Cells& index, const Formula& formula) {
  for (unsigned byte = 0; byte < d.size(); ++byte) prepare_byte(index, formula, byte)(d[byte]);
}

void Builder::point(const Cells& index, const Formula& formula) {
  const auto low = prepare_byte(index, formula, 0);
  if (address_bytes() > 1) prepare_byte(index, formula, 1)(sink());
  low(sink());
}

}  // namespace lutra::sealed
