#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace lutra {

namespace runtime {
class SecretKey;
class PublicKey;
namespace trustees {
class Share;
}
}  // namespace runtime

namespace api {
struct StoredServerKey;
}

/// A handle on a key, which never changes. Copies share it, so a secret exists once, in guarded memory.
template <class Material>
class Key {
 public:
  /// Throws `FileError` for a file that is damaged or of another kind.
  static Key load(const std::string& path);
  /// Takes the bytes of such a file; `name` stands for it in messages.
  static Key from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<key>");
  /// Only `force` lets a key replace a file. Only its owner can read a secret or a trustee's key.
  void save(const std::string& path, bool force = false) const;
  /// Those of a secret key are in ordinary memory, and are the caller's to wipe.
  std::vector<uint8_t> to_bytes() const;

  /// Hexadecimal; alike for the keys of a set and all that is encrypted under them.
  std::string identity() const;
  /// What messages call it: its path, if it was loaded.
  const std::string& name() const { return name_; }

  /// For the library's own use.
  Key(std::shared_ptr<const Material> material, std::string name)
      : material_(std::move(material)), name_(std::move(name)) {}
  const Material& material() const { return *material_; }

 private:
  std::shared_ptr<const Material> material_;
  std::string name_;
};

using SecretKey = Key<runtime::SecretKey>;    ///< Encrypts and decrypts. It stays with the client.
using PublicKey = Key<runtime::PublicKey>;    ///< Only encrypts.
using ServerKey = Key<api::StoredServerKey>;  ///< Only runs programs.
/// Only approves releases. It stays with its trustee.
using TrusteeKey = Key<runtime::trustees::Share>;

/// Any `needed` of the `trustees` can open a release together.
struct Quorum {
  static constexpr unsigned kMostTrustees = 9;

  unsigned trustees = 0;
  unsigned needed = 0;

  constexpr bool is_valid() const { return needed >= 2 && needed <= trustees && trustees <= kMostTrustees; }
  bool operator==(const Quorum&) const = default;
};

using EncryptionKey = std::variant<SecretKey, PublicKey>;

/// Reads a secret or a public key, whichever the file holds.
EncryptionKey load_encryption_key(const std::string& path);

struct Keys {
  SecretKey secret_key;
  PublicKey public_key;
  ServerKey server_key;

  /// Writes the three files as `Machine::write_keys` does, so that the folder never holds keys of two sets.
  void save(const std::string& folder, bool force = false) const;
};

}  // namespace lutra
