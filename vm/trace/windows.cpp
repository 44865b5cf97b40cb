// The tracer's state as a whole: carried from one graph to the next, saved, restored, and turned into a
// result.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// Past this many secret elements, arrays are carried as pages: an element on its own takes as much memory.
constexpr size_t kMostLooseCells = 1024;

/// Moves values into a new graph. Inputs are named again; the rest is carried.
class Carrier {
 public:
  Carrier(Window& window, Graph& next) : window_(window), next_(next) {}

  void carry(Value& value) {
    if (!is_secret(value) || value == Page::kPacked) return;
    if (!moved_.contains(value)) {
      const std::optional<Value> input = window_.graph.input_in(next_, value);
      moved_[value] = input ? *input : next_.carried(window_.live.size(), window_.graph.width_of(value));
      if (!input) window_.live.push_back(value);
    }
    value = moved_[value];
  }

 private:
  Window& window_;
  Graph& next_;
  std::unordered_map<Value, Value> moved_;
};

size_t loose_cells(const Page& page) {
  return std::ranges::count_if(page.cells,
                               [](Value cell) { return is_secret(cell) && cell != Page::kPacked; });
}

}  // namespace

/// Snapshots are laid out in this order.
void Tracer::visit_state(const std::function<void(Value&, uint8_t)>& word,
                         const std::function<void(Pages&)>& pages) {
  const auto visit = [&](Path& path) {
    for (unsigned cell = 0; cell < Path::kCells; ++cell) {
      if (is_secret(path.cells[cell])) word(path.cells[cell], Path::width_of(cell));
    }
    for (Count& count : path.counts) {
      if (is_secret(count.extra)) word(count.extra, 16);
    }
    pages(path.pages);
  };
  visit(current_);
  for (auto& [place, path] : pending_) visit(path);
  forks_.visit_conditions([&](Value& condition) { word(condition, 8); });
}

Window Tracer::cut() {
  std::vector<Page*> pages;
  std::unordered_set<Page*> seen;
  size_t loose = 0;
  visit_state([](Value&, uint8_t) {},
              [&](Pages& all) {
                for (size_t index = 0; index < all.size(); ++index) {
                  if (!seen.insert(&all.shared(index)).second) continue;
                  pages.push_back(&all.shared(index));
                  loose += loose_cells(all[index]);
                }
              });
  for (Page* page : pages) {
    if (loose <= kMostLooseCells || loose_cells(*page) <= 16) continue;
    loose -= loose_cells(*page);
    page->adopt(page->pack(graph_));
    std::ranges::replace_if(page->cells, is_secret, Page::kPacked);
  }

  Window window{std::exchange(graph_, Graph())};
  Carrier carrier(window, graph_);
  visit_state([&](Value& value, uint8_t) { carrier.carry(value); }, [](Pages&) {});
  for (Page* page : pages) {
    carrier.carry(page->packed);
    for (Value& cell : page->cells) carrier.carry(cell);
  }
  return window;
}

Window Tracer::finish(Layout& layout) {
  graph_.set_origin(0, Backend::Auto);
  Packer packer(graph_);
  layout = {.placements = variables_.put_results(current_.pages, packer), .fresh = false};
  if (const Value faulted = current_.cells[Path::kFaulted]; faulted != 0) {
    layout.fault = packer.reserve(kFaultBytes);
    packer.put(*layout.fault, 16, graph_.apply({isa::Op::Zext, 16, {8}}, faulted));
    for (unsigned half = 1; half <= 2; ++half) {
      // With no fault the line is that of the last check, which would tell the client the path taken.
      const Value line = current_.cells[Path::kFaulted + half];
      const bool mask = can_fault_ && is_secret(faulted);
      packer.put(*layout.fault + 2 * half, 16, mask ? graph_.select(faulted, 16, line, 0) : line);
    }
  }
  layout.bytes = packer.bytes();
  std::vector<Value> pages = packer.finish();
  return {std::move(graph_), {}, std::move(pages)};
}

Window Tracer::snapshot(uint32_t& bytes) {
  Window window{graph_};
  Packer packer(window.graph);
  visit_state([&](Value& value, uint8_t width) { packer.put(packer.reserve(width / 8), width, value); },
              [&](Pages& pages) {
                for (size_t index = 0; index < pages.size(); ++index) {
                  if (pages[index].has_secret())
                    packer.put(packer.reserve(pages[index].bytes()), pages[index]);
                }
              });
  bytes = packer.bytes();
  window.pages = packer.finish();
  return window;
}

uint32_t Tracer::restore(uint32_t source) {
  graph_ = Graph();
  Packer packer(graph_);
  const auto next = [&](uint32_t bytes) { return graph_.source(source, packer.reserve(bytes), bytes); };
  visit_state([&](Value& value, uint8_t width) { value = graph_.element(next(width / 8), 0, width); },
              [&](Pages& pages) {
                for (size_t index = 0; index < pages.size(); ++index) {
                  Page& page = pages.own(index);
                  page.adopt(page.has_secret() ? next(page.bytes()) : 0);
                  std::ranges::replace_if(page.cells, is_secret, Page::kPacked);
                }
              });
  return packer.bytes();
}

}  // namespace lutra::vm
