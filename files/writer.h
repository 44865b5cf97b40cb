#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "files/container.h"
#include "files/output.h"

namespace lutra::files {

/// Streams a payload into a container, in constant memory when that is a file. Nothing is left behind,
/// on disk or in its buffer, unless `commit` is reached.
class Writer {
 public:
  /// To a file. Without `force` a key replaces nothing, and nothing replaces a key.
  Writer(const std::string& path, Kind kind, const KeyId& key, bool force = false);
  /// To memory, which must outlive this. It holds the whole container after `commit`.
  Writer(std::vector<uint8_t>& memory, Kind kind, const KeyId& key);
  ~Writer();

  /// Name the type, so that the format does not follow a variable's: `write<uint32_t>(size)`.
  template <Number T>
  void write(std::type_identity_t<T> value) {
    write_bytes(bytes_of(&value));
  }
  void write_flag(bool value) { write<uint8_t>(value); }
  /// The elements alone, with no count.
  template <std::ranges::contiguous_range Range>
    requires Number<std::ranges::range_value_t<Range>>
  void write_span(const Range& values) {
    write_bytes(bytes_of(std::data(values), std::size(values)));
  }
  /// A 32-bit count, then the elements.
  template <class Range>
  void write_vector(const Range& values) {
    write<uint32_t>(std::size(values));
    write_span(values);
  }
  void write_string(std::string_view text) { write_vector(text); }
  void write_bytes(std::span<const uint8_t> bytes);

  /// The payload's size so far.
  uint64_t size() const { return header_.payload_bytes + pending_.size(); }
  /// Appends the payload so far, from `offset` on, to another writer's.
  void copy_to(Writer& other, uint64_t offset) const;

  /// Ends the container and makes it appear. Returns its checksum.
  Digest commit();
  /// Ends a container on disk, and leaves it to the caller to commit.
  OutputFile& finish();

 private:
  Digest close();
  void flush();
  void store(uint64_t offset, std::span<const uint8_t> bytes);

  Header header_;  ///< Its size counts the chunks that have been stored.
  std::optional<OutputFile> file_;
  std::vector<uint8_t>* memory_ = nullptr;
  std::vector<uint8_t> pending_;  ///< Never reallocated, so that wiping it leaves no copy of a secret.
  std::vector<Digest> chunks_;
};

}  // namespace lutra::files
