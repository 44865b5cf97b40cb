#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "files/container.h"
#include "lutra/backend.h"
#include "lutra/keys.h"
#include "runtime/core/random.h"
#include "runtime/lhe/evaluator.h"
#include "runtime/lhe/parameters.h"

/// Each `write` fills a writer that the caller has opened with the key's kind and identity, and commits.
/// Each `read` checks the reader's kind and takes its whole payload, which starts with lhe::Parameters.
namespace lutra::runtime {

class GlweKey;

namespace trustees {
class WideKey;
}

/// A master seed, from which the ring key and every backend's own secrets are derived.
/// All of it is in guarded memory.
class SecretKey {
 public:
  static SecretKey generate(const lhe::Parameters& parameters = lhe::default_parameters());
  static SecretKey read(files::Reader& reader);
  void write(files::Writer& writer) const;

  SecretKey(SecretKey&&) noexcept;
  SecretKey& operator=(SecretKey&&) noexcept;
  ~SecretKey();

  const files::KeyId& id() const { return id_; }
  const lhe::Parameters& parameters() const { return parameters_; }

  /// The key of all inputs and results.
  const GlweKey& ring_key() const { return *ring_key_; }

  /// Always the same key for the same arguments, and an independent one if any differs.
  /// `label` has at most eight characters.
  Guarded<int8_t> derive(std::string_view label, size_t dimension, Distribution distribution) const;

  /// The same for a secret of any other form.
  Sampler sampler(std::string_view label, uint64_t variant) const;

 private:
  SecretKey(const files::KeyId& id, const lhe::Parameters& parameters, Guarded<uint8_t> master);

  files::KeyId id_;
  lhe::Parameters parameters_;
  Guarded<uint8_t> master_;
  std::unique_ptr<const GlweKey> ring_key_;
};

/// As many seeded encryptions of zero as the ring key has polynomials.
class PublicKey {
 public:
  static PublicKey generate(const SecretKey& secret);
  static PublicKey read(files::Reader& reader);
  void write(files::Writer& writer) const;

  const files::KeyId& id() const { return id_; }
  const lhe::Parameters& parameters() const { return parameters_; }

  /// The encryptions, unseeded, one after another.
  std::vector<uint64_t> rows() const;

 private:
  files::KeyId id_{};
  lhe::Parameters parameters_;
  Seed seed_{};
  std::vector<uint64_t> bodies_;
};

/// What a backend evaluates with, once loaded. runtime/registry.h says how to add one.
class BackendKey {
 public:
  virtual ~BackendKey() = default;
};

/// The evaluation keys of `lhe` and of any other backends. It holds no secret, and copies share the keys.
/// In a list of backends, Backend::Auto stands for all that there are, and `lhe` is always implied.
class ServerKey {
 public:
  /// One backend's part of the file.
  struct Section {
    Backend backend;
    uint64_t bytes;
  };

  /// Makes the keys and streams them out, which takes far less memory than holding them ready. With a
  /// `quorum`, the key of the wide bootstrap follows them.
  static void write(const SecretKey& secret, files::Writer& writer, std::span<const Backend> backends = {},
                    const Quorum* quorum = nullptr);

  /// Makes the keys ready for use, with no file.
  static ServerKey generate(const SecretKey& secret, std::span<const Backend> backends = {});

  /// Expands only `backends`, and refuses a file that lacks one of them.
  /// What `earlier` has loaded from the same file is shared, and not read again.
  static ServerKey read(files::Reader& reader, std::span<const Backend> backends = {},
                        const ServerKey* earlier = nullptr);

  /// What the file of an unread `reader` holds.
  static std::vector<Section> sections(const files::Reader& reader);
  /// The same for its trustees, if it has any.
  static std::optional<Quorum> quorum(const files::Reader& reader);

  const files::KeyId& id() const { return id_; }
  const lhe::Parameters& parameters() const { return lhe_.parameters(); }
  const lhe::Evaluator& lhe() const { return lhe_; }
  /// Null for a key that was made without trustees.
  const trustees::WideKey* wide() const { return wide_.get(); }

  bool has(Backend backend) const { return keys_.at(static_cast<size_t>(backend)) != nullptr; }

  /// The key of a backend that `has` been loaded; `Key::kBackend` says which.
  template <class Key>
  const Key& get(Backend backend = Key::kBackend) const {
    return dynamic_cast<const Key&>(*keys_.at(static_cast<size_t>(backend)));
  }

 private:
  using Keys = std::array<std::shared_ptr<const BackendKey>, kBackendNames.size()>;

  ServerKey(const files::KeyId& id, Keys keys);

  files::KeyId id_;
  Keys keys_;
  lhe::Evaluator lhe_;
  std::shared_ptr<const trustees::WideKey> wide_;
};

}  // namespace lutra::runtime
