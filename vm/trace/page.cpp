#include "vm/trace/page.h"

#include <algorithm>

#include "vm/job.h"

namespace lutra::vm {
namespace {

/// `operands` are a page, and then the byte, width and value of each word.
Value patch_of(Graph& graph, const std::vector<Value>& operands, uint32_t bytes) {
  std::vector<Graph::Placed> words;
  for (size_t place = 1; place < operands.size(); place += 3)
    words.push_back({operands[place], static_cast<uint8_t>(operands[place + 1]), operands[place + 2]});
  return graph.patch(operands[0], bytes, words);
}

}  // namespace

bool Page::has_secret() const { return std::ranges::any_of(cells, is_secret); }

bool Page::needs_packed() const { return std::ranges::find(cells, kPacked) != cells.end(); }

Value Page::get(uint32_t cell, Graph& graph) const {
  return cells[cell] == kPacked ? graph.element(packed, cell * width / 8, width) : cells[cell];
}

void Page::set(uint32_t cell, Value value) {
  cells[cell] = value;
  stale[cell] = true;
}

Value Page::pack(Graph& graph) const {
  if (!graph.recording()) return kFirstNode;
  if (packed != 0 && stale.none()) return packed;
  // Replacing an element costs twice as much as placing one.
  const bool afresh = packed == 0 || (2 * stale.count() >= cells.size() && !needs_packed());
  std::vector<Value> operands = {afresh ? 0 : packed};
  for (uint32_t cell = 0; cell < cells.size(); ++cell) {
    if (afresh || stale[cell]) operands.insert(operands.end(), {cell * width / 8, width, cells[cell]});
  }
  return patch_of(graph, operands, bytes());
}

Page Page::merge(Value condition, const Page& yes, const Page& no, Graph& graph) {
  Page merged = yes;
  const bool whole = yes.packed != no.packed && (yes.needs_packed() || no.needs_packed());
  if (whole) {
    merged.adopt(graph.select_page(condition, yes.pack(graph), no.pack(graph)));
  } else if (yes.packed == no.packed) {
    merged.stale |= no.stale;
  } else {
    merged.packed = 0;
  }
  for (uint32_t cell = 0; cell < merged.cells.size(); ++cell) {
    if (yes.cells[cell] == no.cells[cell]) continue;
    if (whole) {
      merged.cells[cell] = kPacked;
    } else {
      merged.set(cell, graph.select(condition, yes.width, yes.get(cell, graph), no.get(cell, graph)));
    }
  }
  return merged;
}

uint32_t Packer::reserve(uint32_t bytes) {
  const uint32_t first = next_place(used_, bytes);
  used_ = first + bytes;
  patches_.resize((used_ + Page::kBytes - 1) / Page::kBytes, {0});
  return first;
}

void Packer::put(uint32_t byte, uint8_t width, Value value) {
  std::vector<Value>& patch = patches_[byte / Page::kBytes];
  patch.insert(patch.end(), {byte % Page::kBytes, width, value});
}

void Packer::put(uint32_t byte, const Page& page) {
  if (page.bytes() == Page::kBytes) {
    patches_[byte / Page::kBytes][0] = page.pack(graph_);
    return;
  }
  for (uint32_t cell = 0; cell < page.cells.size(); ++cell) {
    put(byte + cell * page.width / 8, page.width, page.get(cell, graph_));
  }
}

std::vector<Value> Packer::finish() {
  std::vector<Value> pages;
  for (std::vector<Value>& patch : patches_) {
    const uint32_t bytes = std::min<uint32_t>(Page::kBytes, used_ - pages.size() * Page::kBytes);
    pages.push_back(patch_of(graph_, patch, bytes));
  }
  return pages;
}

}  // namespace lutra::vm
