#include "api/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "api/key_folder.h"
#include "api/parameters.h"
#include "files/reader.h"
#include "files/writer.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "runtime/registry.h"
#include "runtime/trustees/sharing.h"

namespace lutra {
namespace {

using api::KeyFolder;
using files::Kind;

template <class Material>
constexpr Kind kKindOf = std::is_same_v<Material, runtime::SecretKey>   ? Kind::SecretKey
                         : std::is_same_v<Material, runtime::PublicKey> ? Kind::PublicKey
                                                                        : Kind::TrusteeKey;

template <class Material>
Key<Material> read_key(files::Reader& reader) {
  return {std::make_shared<const Material>(Material::read(reader)), reader.name()};
}

void write_new_keys(const KeyFolder& paths, const runtime::lhe::Parameters& parameters,
                    const std::vector<Backend>& backends, bool force) {
  const auto secret = runtime::SecretKey::generate(parameters);
  // Opening refuses a file that is in the way, and none appears until all three are whole.
  files::Writer secret_file(paths.secret_key, Kind::SecretKey, secret.id(), force);
  files::Writer public_file(paths.public_key, Kind::PublicKey, secret.id(), force);
  files::Writer server_file(paths.server_key, Kind::ServerKey, secret.id(), force);
  secret.write(secret_file);
  runtime::PublicKey::generate(secret).write(public_file);
  runtime::ServerKey::write(secret, server_file, backends);
  files::OutputFile::commit_together({&secret_file.finish(), &public_file.finish(), &server_file.finish()});
}

/// The server key is replaced only by one of the same secret that has all its backends and more.
void add_backends(const KeyFolder& paths, const std::vector<Backend>& backends) {
  const SecretKey secret = SecretKey::load(paths.secret_key);
  std::set<Backend> all;
  const bool has_server_key = std::filesystem::exists(paths.server_key);
  if (has_server_key) {
    const files::Reader reader(paths.server_key, {Kind::ServerKey});
    reader.expect_key(secret.material().id(), paths.secret_key);
    for (const auto& section : runtime::ServerKey::sections(reader)) all.insert(section.backend);
  }
  const size_t before = all.size();
  for (const runtime::BackendEntry& entry : runtime::registered_backends()) {
    if (std::ranges::count(backends, entry.backend) + std::ranges::count(backends, Backend::Auto) > 0) {
      all.insert(entry.backend);
    }
  }
  if (all.size() == before) {
    throw FileError(paths.server_key + ": already exists, with those backends; --force makes new keys");
  }
  files::Writer writer(paths.server_key, Kind::ServerKey, secret.material().id(), has_server_key);
  runtime::ServerKey::write(secret.material(), writer, std::vector(all.begin(), all.end()));
  writer.commit();
}

template <class Material>
Key<Material> key_in(std::shared_ptr<const files::Contents> file) {
  if constexpr (std::is_same_v<Material, api::StoredServerKey>) {
    return api::read_server_key(std::move(file));
  } else {
    files::Reader reader(std::move(file), {kKindOf<Material>});
    return read_key<Material>(reader);
  }
}

}  // namespace

template <class Material>
Key<Material> Key<Material>::load(const std::string& path) {
  return key_in<Material>(std::make_shared<const files::Contents>(path));
}

template <class Material>
Key<Material> Key<Material>::from_bytes(std::vector<uint8_t> bytes, const std::string& name) {
  return key_in<Material>(std::make_shared<const files::Contents>(std::move(bytes), name));
}

template <class Material>
std::vector<uint8_t> Key<Material>::to_bytes() const {
  if constexpr (std::is_same_v<Material, api::StoredServerKey>) {
    return material_->file->bytes();
  } else {
    std::vector<uint8_t> bytes;
    files::Writer writer(bytes, kKindOf<Material>, material_->id());
    material_->write(writer);
    writer.commit();
    return bytes;
  }
}

template <class Material>
void Key<Material>::save(const std::string& path, bool force) const {
  if constexpr (std::is_same_v<Material, api::StoredServerKey>) {
    files::OutputFile file(path, force ? files::Replace::Anything : files::Replace::Nothing);
    file.copy(*material_->file);
    file.commit();
  } else {
    files::Writer writer(path, kKindOf<Material>, material_->id(), force);
    material_->write(writer);
    writer.commit();
  }
}

template <class Material>
std::string Key<Material>::identity() const {
  if constexpr (std::is_same_v<Material, api::StoredServerKey>) {
    return files::to_hex(material_->key.id());
  } else {
    return files::to_hex(material_->id());
  }
}

template class Key<runtime::SecretKey>;
template class Key<runtime::PublicKey>;
template class Key<api::StoredServerKey>;
template class Key<runtime::trustees::Share>;

void Keys::save(const std::string& folder, bool force) const {
  const KeyFolder paths(folder);
  files::Writer secret_file(paths.secret_key, Kind::SecretKey, secret_key.material().id(), force);
  files::Writer public_file(paths.public_key, Kind::PublicKey, public_key.material().id(), force);
  files::OutputFile server_file(paths.server_key, force ? files::Replace::Anything : files::Replace::Nothing);
  secret_key.material().write(secret_file);
  public_key.material().write(public_file);
  server_file.copy(*server_key.material().file);
  files::OutputFile::commit_together({&secret_file.finish(), &public_file.finish(), &server_file});
}

EncryptionKey load_encryption_key(const std::string& path) {
  files::Reader reader(path, {Kind::SecretKey, Kind::PublicKey});
  if (reader.kind() == Kind::SecretKey) return read_key<runtime::SecretKey>(reader);
  return read_key<runtime::PublicKey>(reader);
}

Keys Machine::generate_keys(const std::vector<Backend>& backends) const {
  api::check_new_backends(backends, options_.warn);
  return in_arena([&] {
    const auto secret = std::make_shared<const runtime::SecretKey>(
        runtime::SecretKey::generate(api::chosen_parameters(options_)));
    return Keys{
        {secret, "the secret key"}, api::make_public_key(*secret), api::make_server_key(*secret, backends)};
  });
}

void Machine::write_keys(const std::string& folder, const std::vector<Backend>& backends, bool force) const {
  api::check_new_backends(backends, options_.warn);
  const runtime::lhe::Parameters parameters = api::chosen_parameters(options_);
  const KeyFolder paths(folder);
  std::error_code error;
  const bool adds = !force && !backends.empty() && std::filesystem::exists(paths.secret_key, error);
  if (adds && !options_.parameters_file.empty() &&
      SecretKey::load(paths.secret_key).material().parameters() != parameters) {
    throw FileError(paths.secret_key + ": already exists, with other parameters; --force makes new keys");
  }
  execute([&] { adds ? add_backends(paths, backends) : write_new_keys(paths, parameters, backends, force); });
}

ServerKey Machine::load_server_key(const std::string& path) const {
  return in_arena([&] { return api::read_server_key(std::make_shared<const files::Contents>(path)); });
}

namespace api {

ServerKey read_server_key(std::shared_ptr<const files::Contents> file) {
  files::Reader reader(file, {Kind::ServerKey});
  std::vector<Backend> backends;
  for (const auto& section : runtime::ServerKey::sections(reader)) backends.push_back(section.backend);
  StoredServerKey stored{runtime::ServerKey::read(reader), std::move(file), std::move(backends)};
  return {std::make_shared<const StoredServerKey>(std::move(stored)), reader.name()};
}

PublicKey make_public_key(const runtime::SecretKey& secret) {
  return {std::make_shared<const runtime::PublicKey>(runtime::PublicKey::generate(secret)), "the public key"};
}

ServerKey make_server_key(const runtime::SecretKey& secret, const std::vector<Backend>& backends,
                          const Quorum* quorum) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, Kind::ServerKey, secret.id());
  runtime::ServerKey::write(secret, writer, backends, quorum);
  writer.commit();
  return read_server_key(std::make_shared<const files::Contents>(std::move(bytes), "the server key"));
}

void check_new_backends(const std::vector<Backend>& backends, const MessageSink& warn) {
  std::ranges::for_each(backends, require_available);
  if (!warn || std::ranges::count(backends, Backend::Auto) == 0) return;
  warn(
      "warning: --backend auto includes every backend, among them amortized, whose sparse key the security "
      "of every ciphertext then depends on (see SECURITY.md); name only those that you need");
}

bool is_available(Backend backend) {
  return backend == Backend::Auto ||
         std::ranges::count(runtime::registered_backends(), backend, &runtime::BackendEntry::backend) > 0;
}

void require_available(Backend backend) {
  if (is_available(backend)) return;
  std::vector<std::string_view> names;
  for (const runtime::BackendEntry& entry : runtime::registered_backends())
    names.push_back(name_of(entry.backend));
  throw Error(
      fmt::format("this release has no backend {}; it has {}", name_of(backend), fmt::join(names, ", ")));
}

}  // namespace api
}  // namespace lutra
