#include "vm/trace/memory_map.h"

#include <algorithm>

namespace lutra::vm {

MemoryMap::MemoryMap(const isa::Object& object, const Memory& publics, std::span<const Layout> sources,
                     uint32_t first_source, Recorder& recorder)
    : object_(&object), publics_(&publics), recorder_(&recorder), regions_(1) {
  uint64_t pages = 0;
  for (const isa::Variable& variable : object.variables) {
    const auto kind = isa::is_writable(variable.storage) ? Region::Kind::Variable : Region::Kind::ReadOnly;
    regions_.push_back({kind, static_cast<uint32_t>(isa::size_in_bytes(variable)), pages});
    pages += regions_.back().pages();
    variable_bytes_ += regions_.back().bytes;
  }
  first_identity_ = recorder.reserve(pages * Page::kBytes);
  if (!sources.empty()) given_.resize(object.variables.size());
  for (uint32_t source = 0; source < sources.size(); ++source) {
    for (const Placement& placement : sources[source].placements)
      given_[placement.variable].push_back({first_source + source, placement});
  }
}

Datum MemoryMap::is_living(const PathMemory& memory, uint32_t object) const {
  const Region::Kind kind = (*this)[object].kind;
  return kind == Region::Kind::ReadOnly || kind == Region::Kind::Variable ? Datum(1) : memory.living[object];
}

std::optional<uint32_t> MemoryMap::allocate(PathMemory& memory, uint64_t bytes, Region::Kind kind) {
  if (bytes > isa::kMaxVariableBytes - variable_bytes_ - memory.allocated || regions_.size() == UINT32_MAX)
    return std::nullopt;
  regions_.push_back(
      {kind, static_cast<uint32_t>(bytes), regions_.back().first_page + regions_.back().pages()});
  memory.allocated += bytes;
  memory.living.own(regions_.size() - 1) = 1;
  return regions_.size() - 1;
}

void MemoryMap::release(PathMemory& memory, uint32_t object) {
  const Region& region = regions_[object];
  if (memory.living[object] == 1) memory.allocated -= region.bytes;
  memory.living.erase(object);
  for (uint64_t number = region.first_page; number < region.first_page + region.pages(); ++number) {
    memory.pages.erase(number);
    unwritten_.erase(number);
  }
}

const isa::Elements& MemoryMap::values_of(uint32_t variable) const {
  const isa::Variable& declared = object_->variables[variable];
  return declared.storage == isa::Storage::Public ? publics_->at(variable) : declared.values;
}

Page MemoryMap::first_state(uint64_t number) {
  const auto region = std::prev(std::ranges::upper_bound(regions_, number, {}, &Region::first_page));
  const uint32_t first_byte = (number - region->first_page) * Page::kBytes;
  const uint32_t bytes = std::min(Page::kBytes, region->bytes - first_byte);
  const uint32_t variable = region - regions_.begin() - 1;
  if (variable >= object_->variables.size()) return {bytes, 1, 0};
  if (isa::is_secret_input(object_->variables[variable].storage))
    return input_page(variable, first_byte, bytes, first_identity_ + number * Page::kBytes);
  const uint8_t size = width_of(object_->variables[variable].type) / 8;
  Page page(bytes, size, 0);
  const isa::Elements& values = values_of(variable);
  for (uint32_t byte = 0; byte < bytes && !values.empty(); byte += size)
    page.write(byte, size, values[(first_byte + byte) / size], Calculator(*recorder_));
  return page;
}

Page MemoryMap::input_page(uint32_t variable, uint32_t first_byte, uint32_t bytes, uint64_t identity) {
  const uint8_t width = width_of(object_->variables[variable].type);
  const uint8_t size = width / 8;
  const Datum first(identity, {width, {no_facts(width)}});
  if (given_.empty()) return {bytes, size, first};
  const bool is_optional = object_->variables[variable].storage == isa::Storage::InOut;
  Page page(bytes, size,
            is_optional ? Datum(identity, {width, {exactly(0, width)}, Unset{variable}}) : Datum(0));
  Graph& graph = recorder_->graph();
  const bool records = recorder_->records();
  for (const auto& [source, placement] : given_[variable]) {
    const uint32_t from = std::max(first_byte, placement.element * size);
    const uint32_t to = std::min(first_byte + bytes, (placement.element + placement.count) * size);
    if (from >= to) continue;
    const uint32_t in_file = placement.byte + from - placement.element * size;
    if (to - from == bytes && in_file % Page::kBytes + bytes <= Page::kBytes)
      return {bytes, size, first, records ? graph.source(source, in_file, bytes) : 0};
    for (uint32_t byte = from; byte < to; byte += size) {
      Datum value = first.sibling(identity + byte - first_byte);
      if (records)
        value = recorder_->with_node(
            value, graph.element(graph.source(source, in_file + byte - from, size), 0, width));
      page.write(byte - first_byte, size, value, Calculator(*recorder_));
    }
  }
  return page;
}

Page& MemoryMap::page(const Pages& pages, uint64_t number) {
  if (const std::shared_ptr<Page>& written = pages[number]) return *written;
  const auto found = unwritten_.find(number);
  return found != unwritten_.end() ? found->second
                                   : unwritten_.emplace(number, first_state(number)).first->second;
}

Page& MemoryMap::own(Pages& pages, uint64_t number) {
  std::shared_ptr<Page>& mine = pages.own(number);
  if (mine.use_count() != 1) mine = std::make_shared<Page>(page(pages, number));
  return *mine;
}

Datum MemoryMap::read(const Pages& pages, uint32_t object, uint32_t byte, uint8_t size,
                      const Calculator& calculator) {
  if (byte % size != 0) {
    const Datum low = read(pages, object, byte, size / 2, calculator);
    return joined_halves(low, read(pages, object, byte + size / 2, size / 2, calculator), size, calculator);
  }
  const Region& region = regions_[object];
  if (region.kind == Region::Kind::ReadOnly && width_of(object_->variables[object - 1].type) == 8U * size)
    return values_of(object - 1)[byte / size];
  return page(pages, region.first_page + byte / Page::kBytes).read(byte % Page::kBytes, size, calculator);
}

void MemoryMap::write(Pages& pages, uint32_t object, uint32_t byte, uint8_t size, const Datum& value,
                      const Calculator& calculator) {
  if (byte % size == 0) {
    const uint64_t number = regions_[object].first_page + byte / Page::kBytes;
    const bool changes_nothing = !recorder_->tells_secrets_apart() && value.is_secret() &&
                                 page(pages, number).has_secret_cell(byte % Page::kBytes);
    if (!changes_nothing) own(pages, number).write(byte % Page::kBytes, size, value, calculator);
    return;
  }
  const uint8_t half = size / 2;
  for (const bool high : {false, true})
    write(pages, object, byte + high * half, half, half_of(value, size, high, calculator), calculator);
}

Summary MemoryMap::summary(const Pages& pages, uint32_t object, uint32_t byte, uint8_t size) {
  if (byte % size == 0)
    return page(pages, regions_[object].first_page + byte / Page::kBytes)
        .summary(byte % Page::kBytes, size, *recorder_);
  Summary parts;
  for (uint32_t at = byte; at < byte + size; ++at) parts.add(summary(pages, object, at, 1), false);
  return {std::nullopt, parts.has_secret, parts.unset};
}

}  // namespace lutra::vm
