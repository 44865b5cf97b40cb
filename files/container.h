#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

/// Every Lutra file is a header, a payload and a checksum; docs/formats.md gives the bytes.
namespace lutra::files {

static_assert(std::endian::native == std::endian::little, "numbers are copied to and from files as they are");

/// What a file holds. The numbers are stored: add at the end.
enum class Kind : uint16_t {
  SecretKey = 1,
  PublicKey,
  ServerKey,
  Object,
  Inputs,
  Result,
  Checkpoint,
  SealedProgram,
  TrusteeKey,
  Release,
  Part,
};

struct KindInfo {
  std::string_view name;
  std::string_view phrase;  ///< As it stands in a sentence.
  uint16_t version;         ///< The format that is written; every earlier one is still read.
};

/// Null for a kind that this release does not know.
const KindInfo* info_of(Kind kind);

/// Such a file is for its owner alone, and is wiped from memory.
constexpr bool is_secret(Kind kind) { return kind == Kind::SecretKey || kind == Kind::TrusteeKey; }

constexpr bool is_key(Kind kind) {
  return is_secret(kind) || kind == Kind::PublicKey || kind == Kind::ServerKey;
}

/// Random bytes that a set of keys and all that is encrypted under it share; zeros for an object.
using KeyId = std::array<uint8_t, 16>;
using Digest = std::array<uint8_t, 32>;

inline constexpr std::array<uint8_t, 8> kMagic = {0x89, 'L', 'U', 'T', 'R', 'A', '\r', '\n'};

/// The payload is hashed in chunks of this size, so that all cores can check it.
inline constexpr size_t kChunkBytes = size_t{1} << 18;

struct Header {
  std::array<uint8_t, 8> magic = kMagic;
  Kind kind = Kind::Object;
  uint16_t version = 0;
  uint32_t reserved = 0;
  KeyId key = {};
  uint64_t payload_bytes = 0;
};
static_assert(sizeof(Header) == 40 && std::has_unique_object_representations_v<Header>);

template <class T>
concept Number = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>;

template <class T>
std::span<const uint8_t> bytes_of(const T* first, size_t count = 1) {
  return {reinterpret_cast<const uint8_t*>(first), count * sizeof(T)};
}

/// BLAKE2b-256.
Digest digest_of(std::span<const uint8_t> bytes);

/// What a file ends with.
Digest checksum_of(const Header& header, std::span<const Digest> chunks);

std::string to_hex(std::span<const uint8_t> bytes);

/// The kind that a regular file claims, unchecked; nothing if it is not a Lutra file or cannot be read.
std::optional<Kind> peek_kind(const std::string& path);

/// Throws `FileError` with "NAME: WHAT: " and the reason that `errno` gives.
[[noreturn]] void throw_system_error(std::string_view name, std::string_view what);

}  // namespace lutra::files
