// The tracer's state as a whole: started for a record, compared, carried from one graph to the next, saved,
// restored, and turned into a result.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "isa/address.h"
#include "vm/trace/packer.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// Past this many secret cells, arrays are carried as pages: a cell on its own takes as much memory.
constexpr size_t kMostLooseCells = 1024;

/// The input files of a record: from `first` to before `end`.
std::pair<uint32_t, uint32_t> sources_of(const Job& job, size_t record) {
  return {record == 0 ? 0 : job.later[record - 1].first_source,
          record < job.later.size() ? job.later[record].first_source : job.sources.size()};
}

}  // namespace

MemoryMap Tracer::memory_of(size_t record) {
  const auto [first, end] = sources_of(job_, record);
  return {object_, record == 0 ? job_.publics : job_.later[record - 1].publics,
          std::span(job_.sources).subspan(first, end - first), first, recorder_};
}

void Tracer::start_record() {
  // With no facts, a snapshot holds the inputs too, as those of version 1 do.
  for (uint32_t index = 0; index < object_.variables.size() && !recorder_.keeps_facts(); ++index) {
    const MemoryMap::Region& region = memory_[index + 1];
    for (uint32_t page = 0; page < region.pages() && isa::is_secret_input(object_.variables[index].storage);
         ++page)
      memory_.own(current_.memory.pages, region.first_page + page);
  }
  const auto [first, end] = sources_of(job_, record_);
  for (uint32_t source = first; source < end; ++source) {
    const std::optional<uint32_t>& byte = job_.sources[source].fault;
    if (!byte) continue;
    const Calculator calculator(recorder_);
    const Page fault(kFaultBytes, 2, Datum(recorder_.reserve(kFaultBytes), {16, {no_facts(16)}}),
                     recorder_.records() ? recorder_.graph().source(source, *byte, kFaultBytes) : 0);
    const Datum happened = calculator.apply(isa::Op::And, 8, fault.read(0, 1, calculator), 1);
    const Datum low = fault.read(2, 2, calculator);
    current_.fault.raise(happened, {low, fault.read(4, 2, calculator)}, recorder_);
  }
  current_.place = {0};
  go_to(current_, 0);
}

void Tracer::start_next_record() {
  Path next{.tip = current_.tip, .fault = current_.fault};
  for (uint32_t index = 0; index < object_.variables.size(); ++index) {
    const MemoryMap::Region& region = memory_[index + 1];
    if (!isa::is_state(object_.variables[index].storage)) continue;
    for (uint64_t number = region.first_page; number < region.first_page + region.pages(); ++number) {
      const std::shared_ptr<Page>& written = current_.memory.pages[number];
      next.memory.pages.own(number) = written ? written : std::make_shared<Page>(memory_.page({}, number));
    }
  }
  current_ = std::move(next);
  has_unset_ = false;
  memory_ = memory_of(++record_);
  start_record();
}

Datum Tracer::peek(uint64_t address, uint8_t size) {
  const uint32_t object = isa::object_of(address);
  const int64_t offset = isa::offset_of(address);
  if (offset < 0 || offset + size > memory_[object].bytes) return 0;
  return memory_.read(current_.memory.pages, object, offset, size, calculator().silent());
}

bool Tracer::look_alike(const Path& a, const Path& b, bool facts) {
  const auto alike = [&](const Datum& x, const Datum& y) {
    if (!x.is_secret() || !y.is_secret()) return x == y;
    return !facts || a.assumptions.facts_of(x, 0) == b.assumptions.facts_of(y, 0);
  };
  const auto counts_alike = [](const Count& x, const Count& y) {
    return x.head == y.head && x.least == y.least &&
           (x.extra == y.extra || (x.extra.is_secret() && y.extra.is_secret()));
  };
  const auto register_alike = [&](uint64_t reg) {
    telling_register_ = reg;
    return alike(a.registers[reg], b.registers[reg]) || !is_live(a, reg);
  };
  const auto page_alike = [&](uint64_t number) {
    return memory_.page(a.memory.pages, number).matches(memory_.page(b.memory.pages, number), alike);
  };
  return a.place == b.place && register_alike(telling_register_) &&
         std::ranges::equal(a.counts, b.counts, counts_alike) &&
         a.registers.visit_differences(b.registers, false, register_alike) &&
         a.memory.pages.visit_differences(b.memory.pages, false, page_alike);
}

/// Snapshots are laid out in this order.
void Tracer::visit_state(const std::function<void(Datum&, uint8_t)>& word,
                         const std::function<void(Pages&, uint64_t)>& page) {
  const auto is_held = [](const Datum& datum) { return datum.is_secret() && !datum.is_unset(); };
  const auto if_held = [&](Datum& datum, uint8_t width) {
    if (is_held(datum)) word(datum, width);
  };
  const auto visit = [&](Path& path) {
    for (const uint32_t reg : path.registers.indexes()) {
      if (is_held(path.registers[reg]) && is_live(path, reg))
        word(path.registers.own(reg), object_.register_at(reg).width);
    }
    if_held(path.fault.happened, 8);
    for (Datum& half : path.fault.line) if_held(half, 16);
    for (Count& count : path.counts) if_held(count.extra, 16);
    for (size_t depth = 0; depth < path.frames.size(); ++depth) {
      if (!path.frames[depth]) continue;
      for (auto& [reg, value] : path.frames[depth]->saved) {
        if (is_saved_live(path, depth, reg)) if_held(value, object_.register_at(reg).width);
      }
    }
    for (const uint64_t object : path.memory.living.indexes()) if_held(path.memory.living.own(object), 8);
    for (const uint64_t number : path.memory.pages.indexes()) page(path.memory.pages, number);
  };
  visit(current_);
  for (auto& [place, path] : pending_) visit(path);
  forks_.visit_conditions([&](Datum& condition) { word(condition, 8); });
}

Window Tracer::cut() {
  std::vector<std::pair<Page*, bool>> pages;  // With whether its cells are carried one by one.
  std::unordered_set<Page*> seen;
  std::vector<Datum> words;
  size_t loose = 0;
  visit_state([&](Datum& datum, uint8_t) { words.push_back(datum); },
              [&](Pages& all, uint64_t number) {
                if (!seen.insert(all[number].get()).second) return;
                pages.emplace_back(all[number].get(), true);
                loose += all[number]->loose_cells(recorder_);
              });
  for (auto& [page, cells] : pages) {
    if (loose <= kMostLooseCells || page->loose_cells(recorder_) <= 16) continue;
    loose -= page->loose_cells(recorder_);
    page->pack(recorder_);
    cells = false;
  }
  Window window{recorder_.turn_over()};
  memory_.forget_nodes();
  for (const Datum& datum : words) recorder_.carry(window, datum);
  for (const auto& [page, cells] : pages) page->carry(window, recorder_, cells);
  return window;
}

Window Tracer::finish(Layout& layout) {
  recorder_.graph().set_origin(0, Backend::Auto);
  Packer packer(recorder_);
  layout = {.fresh = false};
  for (uint32_t index = 0; index < object_.variables.size(); ++index) {
    if (!isa::is_output(object_.variables[index].storage)) continue;
    const MemoryMap::Region& region = memory_[index + 1];
    const uint32_t byte = packer.reserve(region.bytes);
    for (uint32_t page = 0; page < region.pages(); ++page)
      packer.put(byte + page * Page::kBytes, memory_.page(current_.memory.pages, region.first_page + page));
    layout.placements.push_back({index, 0, object_.variables[index].length, byte});
  }
  if (const FirstFault& fault = current_.fault; !(fault.happened == 0)) {
    const Calculator calculator(recorder_);
    packer.blank_if(fault.happened);
    layout.fault = packer.reserve(kFaultBytes);
    packer.put(*layout.fault, 16, calculator.resize(fault.happened, 8, 16));
    for (unsigned half = 0; half < fault.line.size(); ++half) {
      // With no fault the line is that of the last check, which would tell the client the path taken.
      const Datum& line = fault.line[half];
      packer.put(*layout.fault + 2 + 2 * half, 16,
                 can_fault_ ? calculator.select(fault.happened, 16, line, 0) : line);
    }
  }
  layout.bytes = packer.bytes();
  std::vector<Value> pages = packer.finish();
  return {std::move(recorder_.graph()), {}, std::move(pages)};
}

Window Tracer::snapshot(uint32_t& bytes) {
  Recorder aside = recorder_;
  Packer packer(aside);
  visit_state([&](Datum& datum, uint8_t width) { packer.put(packer.reserve(width / 8), width, datum); },
              [&](Pages& pages, uint64_t number) {
                if (pages[number]->has_secret())
                  packer.put(packer.reserve(pages[number]->bytes()), *pages[number]);
              });
  bytes = packer.bytes();
  std::vector<Value> pages = packer.finish();
  return {std::move(aside.graph()), {}, std::move(pages)};
}

uint32_t Tracer::restore(uint32_t source) {
  recorder_.turn_over();
  recorder_.start_recording();
  memory_.forget_nodes();
  Graph& graph = recorder_.graph();
  Packer packer(recorder_);
  const auto next = [&](uint32_t bytes) { return graph.source(source, packer.reserve(bytes), bytes); };
  visit_state(
      [&](Datum& datum, uint8_t width) {
        datum =
            recorder_.with_node(datum, graph.element(next(width / 8), 0, width, datum.secret().known.facts));
      },
      [&](Pages& pages, uint64_t number) {
        pages[number]->adopt(pages[number]->has_secret() ? next(pages[number]->bytes()) : 0);
      });
  return packer.bytes();
}

}  // namespace lutra::vm
