#include "api/values/headings.h"

#include <fmt/format.h>

#include <utility>

#include "api/fields.h"

namespace lutra::api {
namespace {

constexpr size_t kLoosest = 2;
/// Bounds what is remembered of a file whose keys are all different.
constexpr size_t kMaxKeysKept = 1 << 16;

std::string spelling_of(std::string_view name, size_t looseness) {
  if (looseness == 0) return std::string(name);
  std::string text = fold_case(name);
  if (looseness < kLoosest) return text;
  // NumPy starts its header with this.
  if (text.starts_with('#')) text.erase(0, 1);
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  for (size_t at = 0; (at = text.find(kNoBreakSpace, at)) != std::string::npos;)
    text.erase(at, kNoBreakSpace.size());
  std::erase_if(text, [](char c) { return std::string_view(" \t\r\n-_").find(c) != std::string_view::npos; });
  return text;
}

}  // namespace

Headings::Headings(const Binder& binder) : binder_(binder) {
  for (const auto& [variable, field] : binder.inputs()) {
    if (binder.reads_columns() && !field.is_array) continue;
    add(variables_, field.name, {variable});
    for (size_t dot = 0; (dot = field.name.find('.', dot + 1)) != std::string::npos;)
      structures_.insert(spelling_of(field.name.substr(0, dot), kLoosest));
    if (binder.reads_columns()) {
      add(members_, field.name.substr(field.name.rfind('.') + 1), {variable});
      continue;
    }
    for (uint32_t element = 0; const std::string& heading : field.notation.headings)
      add(elements_, trim(heading), {variable, element++});
  }
}

void Headings::add(Spellings& spellings, std::string_view name, const Named& named) {
  for (size_t looseness = 0; looseness <= kLoosest; ++looseness) {
    const auto [place, is_new] = spellings[looseness].emplace(spelling_of(name, looseness), named);
    if (!is_new) place->second.reset();
  }
}

std::optional<Headings::Match> Headings::look_up(std::string_view heading) const {
  const Reference reference(heading);
  for (size_t looseness = 0; looseness <= kLoosest; ++looseness) {
    for (const Spellings* spellings : {&elements_, &variables_, &members_}) {
      const auto& names = (*spellings)[looseness];
      if (names.empty()) continue;
      const std::string spelling =
          spelling_of(spellings == &elements_ ? trim(heading) : reference.name, looseness);
      const auto found = names.find(spelling);
      if (spelling.empty() || found == names.end() || !found->second) continue;
      return Match{*found->second, reference.indexes, looseness == kLoosest};
    }
  }
  return std::nullopt;
}

std::optional<Column> Headings::find(std::string_view heading) const {
  const std::optional<Match> match = look_up(heading);
  if (!match) return std::nullopt;
  const auto [variable, element] = match->named;
  if (!element) return Column{binder_.slice_of(variable, match->indexes), match->is_loose};
  return Column{{variable, *element, 1, 0, quote(trim(heading))}, match->is_loose};
}

bool Headings::names_structure(std::string_view heading) const {
  return structures_.contains(spelling_of(Reference(heading).name, kLoosest));
}

const Slice* RecordKeys::find(const std::string& key) {
  auto found = known_.find(key);
  if (found == known_.end()) {
    if (known_.size() == kMaxKeysKept) known_.clear();
    found = known_.emplace(key, headings_.find(key)).first;
  }
  return found->second ? &found->second->slice : nullptr;
}

void RecordKeys::pass_over(const std::string& key) {
  constexpr size_t kMaxKeysReported = 1000;
  if (passed_.size() < kMaxKeysReported && passed_.insert(key).second) unreported_.push_back(key);
}

void RecordKeys::warn(const std::string& source, const MessageSink& sink) {
  warn_of_unknown(source, std::exchange(unreported_, {}), sink);
}

void warn_of_unknown(const std::string& source, const std::vector<std::string>& headings,
                     const MessageSink& sink) {
  if (!sink || headings.empty()) return;
  std::vector<std::string> names;
  names.reserve(headings.size());
  for (const std::string& heading : headings) names.push_back(quote(trim(heading)));
  sink(fmt::format("{}: warning: passing over columns that name no input: {}", source,
                   fmt::join(names, ", ")));
}

}  // namespace lutra::api
