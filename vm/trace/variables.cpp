#include "vm/trace/variables.h"

#include <algorithm>

namespace lutra::vm {
namespace {

using isa::Op;
using isa::Storage;

/// An array of at most this many elements is read and written at a secret index element by element.
constexpr int64_t kFewElements = 16;

/// With no graph, the packed value of a page that a store has made all secret, so that the next can skip it.
constexpr Value kAllSecret = Page::kPacked;

bool look_alike(Value x, Value y) { return x == y || (is_secret(x) && is_secret(y)); }

}  // namespace

Pages::List& Pages::own_list() {
  if (pages_.use_count() > 1) pages_ = std::make_shared<List>(*pages_);
  return *pages_;
}

Page& Pages::own(size_t index) {
  std::shared_ptr<Page>& page = own_list()[index];
  if (page.use_count() > 1) page = std::make_shared<Page>(*page);
  return *page;
}

void Pages::merge(const Pages& other, Value condition, bool mine_if, Graph& graph) {
  if (pages_ == other.pages_) return;
  for (size_t index = 0; index < size(); ++index) {
    const Page& mine = (*this)[index];
    const Page& theirs = other[index];
    if (&mine == &theirs) continue;
    Page merged = Page::merge(condition, mine_if ? mine : theirs, mine_if ? theirs : mine, graph);
    own_list()[index] = std::make_shared<Page>(std::move(merged));
  }
}

bool Pages::looks_like(const Pages& other) const {
  return std::ranges::equal(*pages_, *other.pages_, [](const auto& mine, const auto& theirs) {
    return mine == theirs || std::ranges::equal(mine->cells, theirs->cells, look_alike);
  });
}

Variables::Variables(const isa::Object& object, const Memory& publics) : object_(object) {
  uint32_t pages = 0;
  for (uint32_t index = 0; index < object.variables.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    first_page_.push_back(pages);
    if (variable.storage == Storage::Const || variable.storage == Storage::Public) {
      read_only_.push_back(variable.storage == Storage::Const ? &variable.values : &publics.at(index));
    } else {
      read_only_.push_back(nullptr);
      pages += (variable.length + cells_per_page(index) - 1) / cells_per_page(index);
    }
  }
  first_page_.push_back(pages);
}

uint8_t Variables::width_of(const Address& address) const {
  return isa::width_of(object_.variables[address.variable].type);
}

uint32_t Variables::cells_per_page(uint32_t variable) const {
  return 8 * Page::kBytes / width_of({variable});
}

Pages Variables::initial(const std::vector<Layout>& sources, Graph& graph) const {
  Pages pages;
  for (uint32_t index = 0; index < object_.variables.size(); ++index) {
    if (read_only_[index]) continue;
    const isa::Variable& variable = object_.variables[index];
    const bool given = variable.storage == Storage::Input || variable.storage == Storage::State;
    for (uint32_t first = 0; first < variable.length; first += cells_per_page(index)) {
      const uint32_t count = std::min(cells_per_page(index), variable.length - first);
      pages.push_back({width_of({index}), std::vector<Value>(count, given ? kFirstNode : 0)});
    }
  }
  for (uint32_t source = 0; source < sources.size(); ++source) {
    for (const Placement& placement : sources[source].placements) {
      const uint32_t per_page = cells_per_page(placement.variable);
      for (uint32_t done = 0; done < placement.count;) {
        const uint32_t element = placement.element + done;
        Page& page = pages.own(first_page_[placement.variable] + element / per_page);
        const uint32_t byte = placement.byte + done * page.width / 8;
        const bool whole = element % per_page == 0 && page.cells.size() <= placement.count - done &&
                           byte % Page::kBytes + page.bytes() <= Page::kBytes;
        const uint32_t bytes = whole ? page.bytes() : page.width / 8;
        const Value packed = graph.source(source, byte, bytes);
        if (whole) {
          page.adopt(packed);
          std::ranges::fill(page.cells, Page::kPacked);
        } else {
          page.set(element % per_page, graph.element(packed, 0, page.width));
        }
        done += whole ? page.cells.size() : 1;
      }
    }
  }
  return pages;
}

Variables::Reach Variables::reach_of(const Address& address) const {
  const int64_t length = object_.variables[address.variable].length;
  return {std::max<int64_t>(0, -int64_t{address.offset}),
          std::min<int64_t>(int64_t{1} << address.width, length - address.offset) - 1};
}

bool Variables::in_range(const Address& address) const {
  const Reach reach = reach_of(address);
  return reach.first <= address.index && address.index <= reach.last;
}

/// The first and last page that a secret index can fall in, counted within the variable.
std::pair<uint32_t, uint32_t> Variables::pages_reached(const Address& address) const {
  const Reach reach = reach_of(address);
  const uint32_t per_page = cells_per_page(address.variable);
  return {(reach.first + address.offset) / per_page, (reach.last + address.offset) / per_page};
}

Value Variables::cell(const Pages& pages, uint32_t variable, uint32_t element, Graph& graph) const {
  if (read_only_[variable]) return (*read_only_[variable])[element];
  const uint32_t per_page = cells_per_page(variable);
  return pages[first_page_[variable] + element / per_page].get(element % per_page, graph);
}

Value Variables::load(const Pages& pages, const Address& address, Graph& graph) {
  if (!is_secret(address.index)) {
    return in_range(address) ? cell(pages, address.variable, address.index + address.offset, graph) : 0;
  }
  if (!graph.recording()) return kFirstNode;
  const Reach reach = reach_of(address);
  bool any_secret = false;
  bool all_packed = true;
  if (reach.first <= reach.last && !read_only_[address.variable]) {
    const auto [first, last] = pages_reached(address);
    for (uint32_t number = first; number <= last; ++number) {
      const Page& page = pages[first_page_[address.variable] + number];
      any_secret = any_secret || page.has_secret();
      all_packed = all_packed && page.packed != 0;
    }
  }
  if (!any_secret) return load_from_table(pages, address, graph);
  if (reach.last - reach.first < (all_packed ? kFewElements : 4 * kFewElements)) {
    return load_by_selection(pages, address, 0, address.width, graph);
  }
  Graph::Access node{position_of(address, graph), 16, width_of(address)};
  append_packed(pages, address, node, graph);
  const Value inside = test_range(address, graph);
  const Value loaded = graph.load(node);
  return is_secret(inside) ? graph.select(inside, width_of(address), loaded, 0) : loaded;
}

Value Variables::load_from_table(const Pages& pages, const Address& address, Graph& graph) {
  TableValues passing;
  TableValues& table =
      read_only_[address.variable] ? tables_[{address.variable, address.width, address.offset}] : passing;
  if (!table) {
    isa::Elements values(size_t{1} << address.width);
    const Reach reach = reach_of(address);
    for (int64_t index = reach.first; index <= reach.last; ++index) {
      values[index] = cell(pages, address.variable, index + address.offset, graph);
    }
    table = std::make_shared<const isa::Elements>(std::move(values));
  }
  return graph.look_up(table, {Op::Lut, width_of(address), {address.width}}, address.index);
}

/// The element for an index that is `from` but for its low `bits`.
Value Variables::load_by_selection(const Pages& pages, const Address& address, int64_t from, unsigned bits,
                                   Graph& graph) const {
  const Reach reach = reach_of(address);
  if (from > reach.last || from + (int64_t{1} << bits) <= reach.first) return 0;
  if (bits == 0) return cell(pages, address.variable, from + address.offset, graph);
  const Value half = 1U << (bits - 1);
  const Value low = load_by_selection(pages, address, from, bits - 1, graph);
  const Value high = load_by_selection(pages, address, from + half, bits - 1, graph);
  const uint8_t width = width_of(address);
  return graph.apply({Op::Csel, width, {address.width, width, width}},
                     graph.apply(Op::And, address.width, address.index, half), high, low);
}

/// The element's number as a word, which is right whenever it is in range.
Value Variables::position_of(const Address& address, Graph& graph) const {
  const Value wide = address.width == 8 ? graph.apply({Op::Zext, 16, {8}}, address.index) : address.index;
  return address.offset == 0 ? wide : graph.apply(Op::Add, 16, wide, static_cast<uint16_t>(address.offset));
}

/// 1 if the index is in range; public if it always is.
Value Variables::test_range(const Address& address, Graph& graph) const {
  const auto compare = [&](Op op, int64_t limit) {
    return graph.apply({op, 8, {address.width, address.width}}, address.index, limit);
  };
  const Reach reach = reach_of(address);
  const Value above = reach.first == 0 ? 1 : compare(Op::Gte, reach.first);
  const Value below = reach.last + 1 == int64_t{1} << address.width ? 1 : compare(Op::Lte, reach.last);
  return graph.apply(Op::And, 8, above, below);
}

void Variables::append_packed(const Pages& pages, const Address& address, Graph::Access& node,
                              Graph& graph) const {
  const auto [first, last] = pages_reached(address);
  node.first_page = first;
  for (uint32_t number = first; number <= last; ++number) {
    Page& page = pages.shared(first_page_[address.variable] + number);
    page.adopt(page.pack(graph));
    node.pages.push_back(page.packed);
  }
}

void Variables::store(Pages& pages, const Address& address, Value value, Graph& graph) const {
  const uint32_t per_page = cells_per_page(address.variable);
  const auto set = [&](uint32_t element, Value to) {
    pages.own(first_page_[address.variable] + element / per_page).set(element % per_page, to);
  };
  if (!is_secret(address.index)) {
    if (in_range(address)) set(address.index + address.offset, value);
    return;
  }
  const Reach reach = reach_of(address);
  if (reach.last - reach.first >= kFewElements) return store_in_pages(pages, address, value, graph);
  const uint8_t width = width_of(address);
  for (int64_t index = reach.first; index <= reach.last; ++index) {
    const Value hit = graph.apply({Op::Eq, 8, {address.width, address.width}}, address.index, index);
    const Value old = cell(pages, address.variable, index + address.offset, graph);
    set(index + address.offset, graph.apply({Op::Csel, width, {8, width, width}}, hit, value, old));
  }
}

void Variables::store_in_pages(Pages& pages, const Address& address, Value value, Graph& graph) const {
  Graph::Access node{position_of(address, graph), 16, width_of(address)};
  const Value inside = test_range(address, graph);
  if (graph.recording()) append_packed(pages, address, node, graph);
  const std::vector<Value> stored = graph.store(node, inside, value);
  const Reach reach = reach_of(address);
  const auto [first, last] = pages_reached(address);
  const uint32_t first_page = first_page_[address.variable];
  for (uint32_t number = first; number <= last; ++number) {
    if (const Page& page = pages[first_page + number]; page.packed == kAllSecret && page.stale.none())
      continue;
    Page& page = pages.own(first_page + number);
    const int64_t start = int64_t{number} * cells_per_page(address.variable) - address.offset;
    const int64_t from = std::max<int64_t>(0, reach.first - start);
    const int64_t to = std::min<int64_t>(std::ssize(page.cells), reach.last + 1 - start);
    std::fill(page.cells.begin() + from, page.cells.begin() + to, Page::kPacked);
    if (graph.recording()) {
      page.adopt(stored[number - first]);
    } else {
      page.adopt(to - from == std::ssize(page.cells) ? kAllSecret : kFirstNode);
    }
  }
}

std::vector<Placement> Variables::put_results(const Pages& pages, Packer& packer) const {
  std::vector<Placement> placements;
  for (uint32_t index = 0; index < object_.variables.size(); ++index) {
    const isa::Variable& variable = object_.variables[index];
    if (variable.storage != Storage::Output && variable.storage != Storage::State) continue;
    const uint32_t byte = packer.reserve(variable.length * width_of({index}) / 8);
    for (uint32_t page = first_page_[index]; page < first_page_[index + 1]; ++page) {
      packer.put(byte + (page - first_page_[index]) * Page::kBytes, pages[page]);
    }
    placements.push_back({index, 0, variable.length, byte});
  }
  return placements;
}

}  // namespace lutra::vm
