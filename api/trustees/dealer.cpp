// The dealer's step. The secret key exists only in guarded memory, and only during the call.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "api/key_folder.h"
#include "api/keys.h"
#include "api/parameters.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "runtime/trustees/sharing.h"
#include "runtime/trustees/wide_key.h"

namespace lutra {
namespace api {
namespace {

std::string trustee_path(const std::filesystem::path& folder, size_t trustee) {
  return folder / fmt::format("trustee-{}.key", trustee);
}

void check_deal(const Quorum& quorum, const std::vector<Backend>& backends, const MessageSink& warn) {
  if (!quorum.is_valid()) {
    throw ValueError(
        fmt::format("a quorum of {} among {} trustees: there must be 2 <= quorum <= trustees <= {}",
                    quorum.needed, quorum.trustees, Quorum::kMostTrustees));
  }
  check_new_backends(backends, warn);
}

std::vector<TrusteeKey> deal_keys(const runtime::SecretKey& secret, const Quorum& quorum) {
  using runtime::trustees::Share;
  std::vector<TrusteeKey> keys;
  for (Share& share : Share::deal(secret.id(), quorum, runtime::trustees::wide_secret(secret))) {
    std::string name = fmt::format("the key of trustee {}", share.trustee());
    keys.emplace_back(std::make_shared<const Share>(std::move(share)), std::move(name));
  }
  return keys;
}

/// The drafts of all of a set's keys but the server's. No key of an earlier set may stay beside them.
class TrusteeDrafts {
 public:
  TrusteeDrafts(const std::string& folder, const runtime::PublicKey& public_key,
                const std::vector<TrusteeKey>& trustees, bool force)
      : paths_(folder), earlier_{paths_.secret_key} {
    for (unsigned trustee = 1; trustee <= Quorum::kMostTrustees; ++trustee)
      earlier_.push_back(trustee_path(folder, trustee));
    std::erase_if(earlier_, [](const std::string& path) { return !files::is_regular_file(path); });
    if (!force && !earlier_.empty())
      throw FileError(earlier_.front() + ": already exists; --force removes it and makes new keys");
    for (const TrusteeKey& key : trustees) {
      const std::string path = trustee_path(folder, key.material().trustee());
      std::erase(earlier_, path);
      key.material().write(writers_.emplace_back(path, files::Kind::TrusteeKey, key.material().id(), force));
    }
    public_key.write(
        writers_.emplace_back(paths_.public_key, files::Kind::PublicKey, public_key.id(), force));
  }

  const std::string& server_path() const { return paths_.server_key; }

  void commit_with(files::OutputFile& server_key) {
    std::vector<files::OutputFile*> outputs;
    outputs.reserve(writers_.size() + 1);
    for (files::Writer& writer : writers_) outputs.push_back(&writer.finish());
    outputs.push_back(&server_key);
    files::OutputFile::commit_together(outputs, earlier_);
  }

 private:
  KeyFolder paths_;
  std::vector<std::string> earlier_;  ///< Keys that no new one takes the place of.
  std::deque<files::Writer> writers_;
};

}  // namespace
}  // namespace api

TrusteeKeys TrusteeKeys::load(const std::string& folder) {
  const std::filesystem::path path = folder;
  TrusteeKeys keys = {PublicKey::load(path / "public.key"), ServerKey::load(path / "server.key")};
  const std::optional<Quorum> quorum = quorum_of(keys.server_key);
  if (!quorum) throw FileError(keys.server_key.name() + ": this key was made without trustees");
  for (unsigned trustee = 1; trustee <= quorum->trustees; ++trustee)
    keys.trustees.push_back(TrusteeKey::load(api::trustee_path(path, trustee)));
  return keys;
}

void TrusteeKeys::save(const std::string& folder, bool force) const {
  api::TrusteeDrafts drafts(folder, public_key.material(), trustees, force);
  files::OutputFile server_file(drafts.server_path(),
                                force ? files::Replace::Anything : files::Replace::Nothing);
  server_file.copy(*server_key.material().file);
  drafts.commit_with(server_file);
}

TrusteeKeys Machine::generate_trustee_keys(const Quorum& quorum, const std::vector<Backend>& backends) const {
  api::check_deal(quorum, backends, options_.warn);
  return in_arena([&] {
    const auto secret = runtime::SecretKey::generate(api::chosen_parameters(options_));
    return TrusteeKeys{api::make_public_key(secret), api::make_server_key(secret, backends, &quorum),
                       api::deal_keys(secret, quorum)};
  });
}

void Machine::write_trustee_keys(const std::string& folder, const Quorum& quorum,
                                 const std::vector<Backend>& backends, bool force) const {
  api::check_deal(quorum, backends, options_.warn);
  execute([&] {
    const auto secret = runtime::SecretKey::generate(api::chosen_parameters(options_));
    api::TrusteeDrafts drafts(folder, runtime::PublicKey::generate(secret), api::deal_keys(secret, quorum),
                              force);
    files::Writer server_file(drafts.server_path(), files::Kind::ServerKey, secret.id(), force);
    runtime::ServerKey::write(secret, server_file, backends, &quorum);
    drafts.commit_with(server_file.finish());
  });
}

}  // namespace lutra
