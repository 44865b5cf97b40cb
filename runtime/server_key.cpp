// The payload is the parameters of `lhe`, the sections, an entry for each section, and their count.
// The entries come last so that a section can be streamed out before its size is known.

#include <fmt/format.h>

#include <algorithm>

#include "lutra/error.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/prepared_keys.h"
#include "runtime/registry.h"
#include "runtime/table_backend.h"
#include "runtime/trustees/wide_key.h"

namespace lutra::runtime {
namespace {

constexpr uint64_t kEntryBytes = sizeof(Backend) + sizeof(uint64_t);

/// The number of the wide bootstrap's section, which no backend will have.
constexpr auto kWideSection = static_cast<Backend>(255);

bool lists(std::span<const Backend> backends, Backend backend) {
  return std::ranges::find(backends, backend) != backends.end();
}

bool is_asked_for(Backend backend, std::span<const Backend> backends) {
  return backend == Backend::Lhe || lists(backends, backend) || lists(backends, Backend::Auto);
}

/// Null if this release has no such backend.
const BackendEntry* entry_of(Backend backend) {
  const auto entries = registered_backends();
  const auto entry = std::ranges::find(entries, backend, &BackendEntry::backend);
  return entry == entries.end() ? nullptr : &*entry;
}

void expect_available(std::span<const Backend> backends) {
  for (const Backend backend : backends) {
    if (backend != Backend::Auto && entry_of(backend) == nullptr) {
      throw Error(fmt::format("this release of Lutra has no {} backend", name_of(backend)));
    }
  }
}

/// A table backend's limbs are sums of a blind rotation's levels, which must keep what kEntryNoise promises.
void expect_entry(const lhe::Parameters& parameters, Backend backend) {
  const Gadget gadget = parameters.selector;
  const double noise =
      gadget.levels * (gadget.base * gadget.base / 4.0) * lhe::stage_noise(parameters).rotation;
  if (backend == Backend::Lhe ||
      (noise <= kEntryNoise && gadget.weight(gadget.levels - 1) <= uint64_t{1} << 48))
    return;
  throw Error(fmt::format("the selectors of these parameters are too coarse or too noisy for the {} backend",
                          name_of(backend)));
}

/// `reader` stands at the first section.
std::vector<ServerKey::Section> read_entries(const files::Reader& reader) {
  reader.expect_room(1);
  files::Reader last = reader;
  last.take(reader.remaining() - 1);
  const uint64_t count = last.read<uint8_t>();
  reader.expect_room(count * kEntryBytes + 1);
  uint64_t unclaimed = reader.remaining() - count * kEntryBytes - 1;
  files::Reader entries = reader;
  entries.take(unclaimed);
  std::vector<ServerKey::Section> sections;
  for (uint64_t i = 0; i < count; ++i) {
    const ServerKey::Section section = {entries.read<Backend>(), entries.read<uint64_t>()};
    reader.require(section.bytes <= unclaimed, "a section is longer than the key");
    reader.require(std::ranges::count(sections, section.backend, &ServerKey::Section::backend) == 0,
                   "a backend has two sections");
    unclaimed -= section.bytes;
    sections.push_back(section);
  }
  reader.require(unclaimed == 0, "the sections do not fill the key");
  reader.require(count > 0 && sections.front().backend == Backend::Lhe,
                 "the first section is not that of lhe");
  return sections;
}

/// `reader` stands at the first section.
std::shared_ptr<const trustees::WideKey> read_wide_key(files::Reader reader,
                                                       const lhe::Parameters& parameters,
                                                       std::span<const ServerKey::Section> sections) {
  for (const ServerKey::Section& section : sections) {
    if (section.backend == kWideSection) {
      const uint64_t before = reader.remaining();
      auto key = std::make_shared<const trustees::WideKey>(reader, parameters);
      reader.require(before - reader.remaining() == section.bytes, "a section does not match its parameters");
      return key;
    }
    reader.take(section.bytes);
  }
  return nullptr;
}

}  // namespace

ServerKey::ServerKey(const files::KeyId& id, Keys keys)
    : id_(id),
      keys_(std::move(keys)),
      lhe_(std::static_pointer_cast<const lhe::PreparedKeys>(keys_[static_cast<size_t>(Backend::Lhe)])) {}

void ServerKey::write(const SecretKey& secret, files::Writer& writer, std::span<const Backend> backends,
                      const Quorum* quorum) {
  expect_available(backends);
  write_parameters(writer, secret.parameters());
  std::vector<Section> sections;
  for (const BackendEntry& entry : registered_backends()) {
    if (!is_asked_for(entry.backend, backends)) continue;
    expect_entry(secret.parameters(), entry.backend);
    const uint64_t start = writer.size();
    entry.write_key(secret, writer);
    sections.push_back({entry.backend, writer.size() - start});
  }
  if (quorum != nullptr) {
    const uint64_t start = writer.size();
    trustees::WideKey::write(secret, *quorum, writer);
    sections.push_back({kWideSection, writer.size() - start});
  }
  for (const Section& section : sections) {
    writer.write<Backend>(section.backend);
    writer.write<uint64_t>(section.bytes);
  }
  writer.write<uint8_t>(sections.size());
}

ServerKey ServerKey::generate(const SecretKey& secret, std::span<const Backend> backends) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::ServerKey, secret.id());
  write(secret, writer, backends);
  writer.commit();
  files::Reader reader(std::move(bytes), "a new server key");
  return read(reader, backends);
}

ServerKey ServerKey::read(files::Reader& reader, std::span<const Backend> backends,
                          const ServerKey* earlier) {
  reader.expect_kind({files::Kind::ServerKey});
  expect_available(backends);
  const lhe::Parameters parameters = lhe::read_parameters(reader);
  const std::vector<Section> sections = read_entries(reader);
  for (const Backend backend : backends) {
    if (backend == Backend::Auto || std::ranges::count(sections, backend, &Section::backend) > 0) continue;
    throw FileError(
        fmt::format("{0}: this key was made without the {1} backend; make one with keygen --backend {1}",
                    reader.name(), name_of(backend)));
  }
  auto wide = read_wide_key(reader, parameters, sections);
  Keys keys = earlier ? earlier->keys_ : Keys{};
  for (const Section& section : sections) {
    const BackendEntry* entry = entry_of(section.backend);
    if (entry == nullptr || !is_asked_for(section.backend, backends) ||
        (earlier && earlier->has(section.backend))) {
      reader.take(section.bytes);
      continue;
    }
    const uint64_t before = reader.remaining();
    keys[static_cast<size_t>(section.backend)] = entry->read_key(reader, parameters);
    reader.require(before - reader.remaining() == section.bytes, "a section does not match its parameters");
  }
  reader.take(reader.remaining());
  ServerKey key(reader.key(), std::move(keys));
  key.wide_ = std::move(wide);
  return key;
}

std::vector<ServerKey::Section> ServerKey::sections(const files::Reader& reader) {
  reader.expect_kind({files::Kind::ServerKey});
  files::Reader copy = reader;
  lhe::read_parameters(copy);
  std::vector<Section> known = read_entries(copy);
  std::erase_if(known, [](const Section& section) {
    return static_cast<size_t>(section.backend) >= kBackendNames.size();
  });
  return known;
}

std::optional<Quorum> ServerKey::quorum(const files::Reader& reader) {
  reader.expect_kind({files::Kind::ServerKey});
  files::Reader copy = reader;
  const lhe::Parameters parameters = lhe::read_parameters(copy);
  const auto wide = read_wide_key(copy, parameters, read_entries(copy));
  return wide ? std::optional(wide->quorum()) : std::nullopt;
}

}  // namespace lutra::runtime
