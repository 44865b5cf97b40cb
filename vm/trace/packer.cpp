#include "vm/trace/packer.h"

#include <algorithm>

namespace lutra::vm {

uint32_t Packer::reserve(uint32_t bytes) {
  const uint32_t first = next_place(used_, bytes);
  used_ = first + bytes;
  pages_.resize((used_ + Page::kBytes - 1) / Page::kBytes);
  return first;
}

void Packer::put(uint32_t byte, uint8_t width, const Datum& value) {
  pages_[byte / Page::kBytes].words.push_back({byte % Page::kBytes, width, recorder_.node_of(value)});
}

void Packer::put(uint32_t byte, Page page) {
  Content& content = pages_[byte / Page::kBytes];
  if (page.bytes() == Page::kBytes) {
    content.whole = page.pack(recorder_);
    return;
  }
  for (Graph::Placed word : page.words(recorder_)) {
    word.byte += byte % Page::kBytes;
    content.words.push_back(word);
  }
}

void Packer::blank_if(const Datum& condition) {
  Graph& graph = recorder_.graph();
  const Value blank = recorder_.node_of(condition);
  Page zeros(Page::kBytes, 1, 0);
  for (Content& content : pages_) {
    if (content.whole != 0) {
      const Value none = zeros.pack(recorder_);
      content.whole = is_secret(blank) ? graph.select_page(blank, none, content.whole)
                      : blank != 0     ? none
                                       : content.whole;
    }
    for (Graph::Placed& word : content.words) {
      if (word.value != 0)
        word.value = graph.apply({isa::Op::Ncdup, word.width, {8, word.width}}, blank, word.value);
    }
  }
}

std::vector<Value> Packer::finish() {
  std::vector<Value> pages;
  for (const Content& content : pages_) {
    const uint32_t bytes = std::min<uint32_t>(Page::kBytes, used_ - pages.size() * Page::kBytes);
    pages.push_back(recorder_.graph().patch(content.whole, bytes, content.words));
  }
  return pages;
}

}  // namespace lutra::vm
