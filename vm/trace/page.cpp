#include "vm/trace/page.h"

#include <algorithm>
#include <stdexcept>

#include "vm/trace/pointees.h"

namespace lutra::vm {
namespace {

Knowledge known_everywhere(const Datum& datum, uint8_t size) {
  return Calculator::kNoAssumptions.knowledge_of(datum, 8 * size);
}

}  // namespace

Datum half_of(const Datum& whole, uint8_t size, bool high, const Calculator& calculator) {
  if (whole.is_unset()) return whole;
  return calculator.apply(
      {high ? isa::Op::Hi : isa::Op::Lo, static_cast<uint8_t>(4 * size), {static_cast<uint8_t>(8 * size)}},
      whole);
}

Datum joined_halves(const Datum& low, const Datum& high, uint8_t size, const Calculator& calculator) {
  if (low.is_unset() && high.is_unset()) return low;
  const uint8_t bits = 4 * size;
  return calculator.apply({isa::Op::Pack, static_cast<uint8_t>(2 * bits), {bits, bits}}, high, low);
}

void Summary::add(const Summary& more, bool addresses) {
  if (more.known) known = known ? join(*known, *more.known, addresses) : more.known;
  has_secret = has_secret || more.has_secret;
  if (!unset) unset = more.unset;
}

Page::Cell Page::cell(uint32_t byte) const {
  if (!is_uniform()) return cells_[byte];
  if (byte % first_.size != 0) return {};
  const Datum& first = first_.value;
  return {first.is_secret() ? first.sibling(first.identity() + byte) : first, first_.size};
}

uint32_t Page::start_of(uint32_t byte) const {
  if (is_uniform()) return byte - byte % first_.size;
  while (cells_[byte].size == 0) --byte;
  return byte;
}

bool Page::has_secret() const {
  const auto is_secret_cell = [](const Cell& cell) { return cell.value.is_secret(); };
  return is_uniform() ? is_secret_cell(first_) : std::ranges::any_of(cells_, is_secret_cell);
}

bool Page::needs_packed(const Recorder& recorder) const {
  const auto lacks_node = [&](const Cell& cell) { return !recorder.has_node(cell.value); };
  return is_uniform() ? lacks_node(first_) : std::ranges::any_of(cells_, lacks_node);
}

size_t Page::loose_cells(const Recorder& recorder) const {
  return std::ranges::count_if(cells_, [&](const Cell& cell) { return recorder.needs_carrying(cell.value); });
}

Datum Page::read(uint32_t byte, uint8_t size, const Calculator& calculator) const {
  if (!is_uniform() && cells_[byte].size == size && !calculator.records()) return cells_[byte].value;
  const uint32_t start = start_of(byte);
  Cell found = cell(start);
  if (found.size < size) {
    const Datum low = read(byte, size / 2, calculator);
    return joined_halves(low, read(byte + size / 2, size / 2, calculator), size, calculator);
  }
  Recorder& recorder = calculator.recorder();
  if (calculator.records() && !recorder.has_node(found.value)) {
    if (packed_ == 0 || stale_[start]) throw std::logic_error("a cell is nowhere in the graph");
    const Facts& facts = found.value.secret().known.facts;
    found.value =
        recorder.with_node(found.value, recorder.graph().element(packed_, start, 8 * found.size, facts));
  }
  for (; found.size > size; found.size /= 2)
    found.value = half_of(found.value, found.size, byte & found.size / 2, calculator);
  return std::move(found.value);
}

void Page::spread() {
  if (!is_uniform()) return;
  std::vector<Cell> cells(bytes_);
  for (uint32_t byte = 0; byte < bytes_; byte += first_.size) cells[byte] = cell(byte);
  cells_ = std::move(cells);
}

/// Replaces whole cells.
void Page::put(uint32_t byte, uint8_t size, Datum value) {
  spread();
  cells_[byte] = {std::move(value), size};
  std::fill_n(cells_.begin() + byte + 1, size - 1, Cell());
  summary_size_ = 0;
}

void Page::write(uint32_t byte, uint8_t size, Datum value, const Calculator& calculator) {
  for (uint32_t start = start_of(byte); size_at(start) > size; start = start_of(byte)) {
    const uint8_t whole_size = size_at(start);
    const Datum whole = read(start, whole_size, calculator);
    for (const bool high : {false, true})
      put(start + high * whole_size / 2, whole_size / 2, half_of(whole, whole_size, high, calculator));
  }
  put(byte, size, std::move(value));
  for (uint32_t at = byte; at < byte + size; ++at) stale_[at] = true;
}

Summary Page::summary(uint32_t byte, uint8_t size, Recorder& recorder) const {
  const Datum value = read(byte, size, Calculator(recorder).silent());
  Summary one{known_everywhere(value, size), value.is_secret() && !value.is_unset()};
  for (uint32_t at = start_of(byte); at < byte + size; at += size_at(at)) {
    if (const Datum part = cell(at).value; part.is_unset()) one.unset = origin_of<Unset>(part)->variable;
  }
  return one;
}

const Summary& Page::summary(uint8_t size, Recorder& recorder) const {
  if (std::exchange(summary_size_, size) == size) return summary_;
  summary_ = {};
  const uint32_t end = is_uniform() ? std::min<uint32_t>(bytes_, std::max(size, first_.size)) : bytes_;
  for (uint32_t byte = 0; byte + size <= end; byte += size)
    summary_.add(summary(byte, size, recorder), recorder.may_be_address(8 * size));
  return summary_;
}

std::vector<Graph::Placed> Page::words(Recorder& recorder) const {
  std::vector<Graph::Placed> words;
  for (uint32_t byte = 0; byte < bytes_; byte += size_at(byte)) {
    const uint8_t size = size_at(byte);
    words.push_back(
        {byte, static_cast<uint8_t>(8 * size), recorder.node_of(read(byte, size, Calculator(recorder)))});
  }
  return words;
}

Value Page::pack(Recorder& recorder) {
  if (packed_ != 0 && stale_.none()) return packed_;
  // Replacing an element costs twice as much as placing one.
  if (packed_ == 0 || (2 * stale_.count() >= bytes_ && !needs_packed(recorder))) {
    adopt(recorder.graph().patch(0, bytes_, words(recorder)));
    return packed_;
  }
  std::vector<Graph::Placed> changes;
  for (uint32_t byte = 0; byte < bytes_; byte += cells_[byte].size) {
    if (stale_[byte])
      changes.push_back(
          {byte, static_cast<uint8_t>(8 * cells_[byte].size), recorder.node_of(cells_[byte].value)});
  }
  adopt(recorder.graph().patch(packed_, bytes_, changes));
  return packed_;
}

void Page::carry(Window& window, Recorder& recorder, bool cells) {
  if (packed_ != 0) recorder.carry(window, packed_);
  if (!cells) return;
  for (const Cell& cell : cells_) recorder.carry(window, cell.value);
}

void Page::fill(uint8_t size, const Knowledge& known, Recorder& recorder) {
  const Datum like = recorder.make(8 * size, known);
  first_ = {like.is_secret() ? like.sibling(recorder.reserve(kBytes)) : like, size};
  cells_ = {};
  summary_size_ = 0;
}

void Page::store_somewhere(const std::vector<uint32_t>* places, uint8_t size, const Knowledge& value,
                           Value packed, Recorder& recorder) {
  const auto widened = [&](const Summary& old) {
    return join(*old.known, value, recorder.may_be_address(8 * size));
  };
  if (places == nullptr) {
    fill(size, widened(summary(size, recorder)), recorder);
    return adopt(packed);
  }
  // Where another path is the real one, the store may hit any cell. So the others, too, are no longer the
  // secrets that the other path has.
  const Calculator calculator(recorder);
  for (uint32_t byte = 0; byte < bytes_; byte += size_at(byte)) {
    const Cell old = cell(byte);
    const bool is_reached = old.size == size && std::ranges::binary_search(*places, byte);
    if (!old.value.is_secret() || old.value.is_unset() || is_reached) continue;
    const auto node =
        recorder.records() ? std::optional(recorder.node_of(read(byte, old.size, calculator))) : std::nullopt;
    put(byte, old.size, recorder.make(8 * old.size, old.value.secret().known, node));
  }
  for (const uint32_t byte : *places)
    write(byte, size, recorder.make(8 * size, widened(summary(byte, size, recorder))), calculator);
  adopt(packed);
}

bool Page::has_same_cells(const Page& other, uint32_t byte, uint8_t size) const {
  if (!is_uniform() && !other.is_uniform())
    return std::equal(&cells_[byte], &cells_[byte] + size, &other.cells_[byte]);
  for (uint32_t at = byte; at < byte + size; ++at) {
    if (!(cell(at) == other.cell(at))) return false;
  }
  return true;
}

void Page::merge(Page& theirs, const Page* earlier, const Junction& junction) {
  Recorder& recorder = junction.calculator.recorder();
  // A packed page is right only on the paths that have it, so one that differs is selected whole, or given
  // up.
  const bool differs = recorder.records() && packed_ != theirs.packed_;
  const bool whole = differs && (needs_packed(recorder) || theirs.needs_packed(recorder));
  Value selected = 0;
  Junction by_cells = junction;
  if (whole) {
    std::array pages = {pack(recorder), theirs.pack(recorder)};
    selected = recorder.graph().select_page(recorder.node_of(junction.condition),
                                            pages[!junction.mine_if_set], pages[junction.mine_if_set]);
    by_cells.calculator = junction.calculator.silent();
  }
  const bool are_uniform = is_uniform() && theirs.is_uniform() && first_.size == theirs.first_.size;
  const bool are_secret = are_uniform && first_.value.is_secret() && theirs.first_.value.is_secret() &&
                          !first_.value.is_unset() && !theirs.first_.value.is_unset();
  if (are_secret && !(first_ == theirs.first_)) {
    fill(first_.size,
         join(first_.value.secret().known, theirs.first_.value.secret().known,
              recorder.may_be_address(8 * first_.size)),
         recorder);
  } else if (!are_secret) {
    for (uint32_t byte = 0; byte < bytes_;) {
      if (!is_uniform() && !theirs.is_uniform()) {
        const auto differing =
            std::mismatch(cells_.begin() + byte, cells_.end(), theirs.cells_.begin() + byte);
        byte = differing.first - cells_.begin();
        if (byte == bytes_) break;
      }
      const uint8_t size = std::max(size_at(byte), theirs.size_at(byte));
      if (!has_same_cells(theirs, byte, size) &&
          (earlier == nullptr || !theirs.has_same_cells(*earlier, byte, size))) {
        const Calculator& calculator = by_cells.calculator;
        const Datum mine = read(byte, size, calculator);
        write(byte, size, by_cells.choose(8 * size, mine, theirs.read(byte, size, calculator)), calculator);
      }
      byte += size;
    }
  }
  if (differs) adopt(selected);
}

}  // namespace lutra::vm
