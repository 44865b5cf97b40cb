#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lutra/keys.h"
#include "lutra/values.h"

/// Results that only a quorum of trustees can open. `Machine` has the four calls.
namespace lutra {

namespace api {
class ReleaseFile;
class PartFile;
}  // namespace api

/// A set of keys with no secret key.
struct TrusteeKeys {
  PublicKey public_key;
  ServerKey server_key;
  std::vector<TrusteeKey> trustees;  ///< Trustee 1 first.

  /// Reads a folder that still has every trustee's key.
  static TrusteeKeys load(const std::string& folder);
  /// Writes the files as `Machine::write_trustee_keys` does.
  void save(const std::string& folder, bool force = false) const;
};

/// Nothing for a key that was made without trustees.
std::optional<Quorum> quorum_of(const ServerKey& key);

/// The chosen outputs of a result, and its faults, in the form that trustees can open. It never changes, and
/// copies share it.
class Release {
 public:
  /// Throws `FileError` for a file that is damaged or of another kind.
  static Release load(const std::string& path);
  /// Takes the bytes of such a file; `name` stands for it in messages.
  static Release from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<release>");

  /// Only `force` lets it replace a key.
  void save(const std::string& path, bool force = false) const;
  std::vector<uint8_t> to_bytes() const;

  uint64_t records() const;
  /// What approving it opens, besides the faults.
  std::vector<Field> outputs() const;
  /// The rows of the clear table, from 0, that were dropped as bad and so have no record.
  const std::vector<uint64_t>& skipped_rows() const;

  /// For the library's own use.
  const api::ReleaseFile& file() const { return *file_; }

 private:
  explicit Release(api::ReleaseFile file);

  std::shared_ptr<const api::ReleaseFile> file_;
};

/// One trustee's approval of a release. Whoever has the release and a quorum's parts can open it.
class Part {
 public:
  static Part load(const std::string& path);
  static Part from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<part>");

  void save(const std::string& path, bool force = false) const;
  std::vector<uint8_t> to_bytes() const;

  /// From 1.
  unsigned trustee() const;

  /// For the library's own use.
  const api::PartFile& file() const { return *file_; }

 private:
  explicit Part(api::PartFile file);

  std::shared_ptr<const api::PartFile> file_;
};

struct ReleaseOptions {
  std::vector<std::string> names;  ///< The outputs to release; with none, all.
  std::stop_token stop;
  std::function<void(double)> progress;  ///< Takes the fraction done.
};

}  // namespace lutra
