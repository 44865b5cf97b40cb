#include "files/container.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>
#include <unistd.h>

#include <system_error>
#include <vector>

#include "files/descriptor.h"
#include "lutra/error.h"

namespace lutra::files {
namespace {

constexpr std::array<KindInfo, 11> kKinds = {{
    {"secret key", "a secret key", 1},
    {"public key", "a public key", 1},
    {"server key", "a server key", 1},
    {"object", "an object", 2},
    {"inputs", "an input file", 2},
    {"result", "a result", 2},
    {"checkpoint", "a checkpoint", 2},
    {"sealed program", "a sealed program", 2},
    {"trustee key", "a trustee's key", 1},
    {"release", "a release", 1},
    {"part", "a trustee's part", 1},
}};

}  // namespace

const KindInfo* info_of(Kind kind) {
  const size_t index = static_cast<size_t>(kind) - 1;
  return index < kKinds.size() ? &kKinds[index] : nullptr;
}

Digest digest_of(std::span<const uint8_t> bytes) {
  // This picks the SIMD implementation; the hash is the same without it.
  [[maybe_unused]] static const int initialised = sodium_init();
  Digest digest;
  crypto_generichash(digest.data(), digest.size(), bytes.data(), bytes.size(), nullptr, 0);
  return digest;
}

Digest checksum_of(const Header& header, std::span<const Digest> chunks) {
  const auto start = bytes_of(&header);
  std::vector<uint8_t> all(start.begin(), start.end());
  for (const Digest& chunk : chunks) all.insert(all.end(), chunk.begin(), chunk.end());
  return digest_of(all);
}

std::string to_hex(std::span<const uint8_t> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::optional<Kind> peek_kind(const std::string& path) {
  // Opening a pipe would disturb its other end.
  if (!is_regular_file(path)) return std::nullopt;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Header header;
  const auto got = ::read(file.get(), &header, sizeof header);
  if (got < static_cast<ssize_t>(offsetof(Header, version)) || header.magic != kMagic) return std::nullopt;
  return header.kind;
}

void throw_system_error(std::string_view name, std::string_view what) {
  const std::string reason = std::generic_category().message(errno);
  throw FileError(fmt::format("{}: {}: {}", name, what, reason));
}

}  // namespace lutra::files
